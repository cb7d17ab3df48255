"""A loopback server that behaves as the GDC, Xena and LinkedOmics are documented to."""

import gzip
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest

from tumorlens.genes.table import gene_table


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        path = self.path.partition("?")[0]
        if path not in self.server.files:
            return self.answer(404)
        body = self.server.files[path]
        tag = f'"{hashlib.md5(body).hexdigest()}"'
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        if not start or not self.server.resumes or self.headers.get("If-Range", tag) != tag:
            return self.answer(200, body, {"ETag": tag})
        if start >= len(body):
            return self.answer(416)
        span = f"bytes {start}-{len(body) - 1}/{len(body)}"
        return self.answer(206, body[start:], {"ETag": tag, "Content-Range": span})

    def do_POST(self):
        query = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        wanted = {test["content"]["field"]: test["content"]["value"] for test in query["filters"]["content"]}
        assert wanted["analysis.workflow_type"] == ["STAR - Counts"] and query["sort"] == "file_id:asc"
        hits = [h for h in self.server.hits if h["project"] in wanted["cases.project.project_id"]]
        start, size = query["from"], min(query["size"], 4)
        page = sorted(hits, key=lambda hit: hit["file_id"])[start : start + size]
        self.answer(200, json.dumps({"data": {"hits": page, "pagination": {"total": len(hits)}}}).encode())

    def answer(self, status, body=b"", headers=()):
        """`server.faults` lists what goes wrong with the next answers, in turn."""
        fault = self.server.faults.pop(0) if self.server.faults else None
        if isinstance(fault, int):
            status, body, headers = fault, b"", {"Retry-After": "7"}
        elif fault == "corrupt":
            body = body[::-1]
        elif fault == "page":
            body = b"<!DOCTYPE html><p>Down for maintenance"
        self.server.seen.append((self.path, status))
        self.send_response(status)
        for name, value in {**dict(headers), "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.hits, server.faults, server.seen, server.resumes = {}, [], [], [], True
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def as_file(frame, **options):
    return frame.to_csv(sep="\t", **options).encode()


@pytest.fixture
def archives(server):
    """Fill the server with two small TCGA cohorts and both PDAC cohorts; `counts` has the truth."""
    genes = gene_table().query("level > 2 and ensembl != ''").iloc[::40]
    random = np.random.default_rng(0)
    rates = (2 ** genes["level"] * genes["length"] / 50).to_numpy()

    def draw(samples):
        noise = random.lognormal(0, 0.5, (len(genes), len(samples)))
        return pd.DataFrame(random.poisson(rates[:, None] * noise), genes.index, samples)

    tumours = {
        "BRCA": [f"TCGA-A7-000{n}-01A" for n in range(6)]
        + ["TCGA-A7-0000-01B", "TCGA-A7-0000-11A", "TCGA-A7-0009-06A"],
        "LAML": [f"TCGA-AB-000{n}-03A" for n in range(5)],
    }
    server.counts = pd.concat([draw(barcodes[::-1]) for barcodes in tumours.values()], axis=1)
    by_id = server.counts.set_axis(genes["ensembl"] + ".3").rename_axis("gene_id")
    for cohort, barcodes in tumours.items():
        matrix = as_file(np.log2(by_id[barcodes[::-1]] + 1), index_label="Ensembl_ID")
        server.files[f"/download/TCGA-{cohort}.star_counts.tsv.gz"] = gzip.compress(matrix)
        for barcode in barcodes:
            columns = {
                "gene_name": "x",
                "gene_type": "y",
                "unstranded": by_id[barcode],
                "tpm_unstranded": 1.5,
            }
            body = b"# gene-model: GENCODE v36\n" + as_file(pd.DataFrame(columns))
            file_id = hashlib.md5(barcode.encode()).hexdigest()
            server.files[f"/data/{file_id}"] = body
            hit = {"file_id": file_id, "md5sum": hashlib.md5(body).hexdigest(), "project": f"TCGA-{cohort}"}
            server.hits.append(hit | {"cases": [{"samples": [{"submitter_id": barcode}]}]})

    paad = np.log2(draw(["TCGA-2J-AAB1-01", "TCGA-2J-AAB1-11", "TCGA-2J-AAB4-01"]) / 1.7 + 1)
    clinical = pd.DataFrame({"histological_type": "Pancreas-Adenocarcinoma Ductal Type"}, paad.columns)
    cptac = np.log2(draw(["C3L-00017", "C3L-00102"]) / 1.7 + 1)
    server.files |= {
        "/download/TCGA.PAAD.sampleMap/HiSeqV2.gz": gzip.compress(as_file(paad, index_label="sample")),
        "/download/TCGA.PAAD.sampleMap/PAAD_clinicalMatrix": as_file(clinical, index_label="sampleID"),
        "/mRNA_RSEM_UQ_log2_Tumor.cct": as_file(cptac, index_label=""),
        "/clinical_table_140.tsv": b"case_id\tNeoplastic_cellularity\nC3L-00017\t40;NA;5\nC3L-00102\t20\n",
    }
    return server
