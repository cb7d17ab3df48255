import threading
import time
from datetime import date, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

import numpy as np
import pytest

from tumorlens.errors import InputError
from tumorlens.pipelines.preprocessing.nodes import Split
from tumorlens.pipelines.public.nodes import Public
from tumorlens.pipelines.rgat.nodes import RgatCorpus, read_corpus
from tumorlens.sources import pubmed
from tumorlens.sources.download import Downloader

START, END = date(2020, 1, 1), date(2020, 12, 31)
# Article n is published n days into the year. 10 answers both queries, and 3 has no abstract.
HITS = {"lung": range(1, 11), "colon": range(10, 21), "many": range(1, 301), "nothing": []}


class Eutils(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply("Abstract,Category\n" + "".join(f"Text {n},{'ab'[n % 2]}\n" for n in range(12)))

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.server.asked.append({"at": time.monotonic(), "path": self.path, **form})
        if self.server.faults:
            self.reply(*self.server.faults.pop(0))
        elif self.path == "/esearch.fcgi":
            low, high = (datetime.strptime(form[key], "%Y/%m/%d").date() for key in ("mindate", "maxdate"))
            ids = [n for n in reversed(HITS[form["term"]]) if low <= START + timedelta(n) <= high]
            listed = "".join(f"<Id>{n}</Id>" for n in ids[: min(int(form["retmax"]), pubmed.SEARCH_REACH)])
            self.reply(f"<eSearchResult><Count>{len(ids)}</Count><IdList>{listed}</IdList></eSearchResult>")
        else:
            self.reply(f"<PubmedArticleSet>{''.join(map(article, form['id'].split(',')))}</PubmedArticleSet>")

    def reply(self, body, status=200):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


def article(n):
    abstract = "" if n == "3" else f"<Abstract><AbstractText>Finding {n}.</AbstractText></Abstract>"
    return (
        f"<PubmedArticle><MedlineCitation><PMID>{n}</PMID><Article><ArticleTitle>Study {n}</ArticleTitle>"
        f"{abstract}</Article></MedlineCitation></PubmedArticle>"
    )


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("NCBI_API_KEY", "made-up-key")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Eutils) as server:
        server.asked, server.faults, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def client(server, tmp_path):
    return pubmed.PubMed(server.url, "me@example.org", Downloader(tmp_path, retries=1, backoff=0.01))


def test_builds_a_corpus_politely_and_only_once(client, server, monkeypatch):
    monkeypatch.delenv("NCBI_API_KEY")
    queries = {"Lung": "lung", "Colon": "colon"}
    table = client.corpus(queries, 50, START, END)
    expected = {str(n): "Lung" if n < 10 else "Colon" for n in range(1, 21) if n not in (3, 10)}
    assert table["label"].to_dict() == expected
    assert table.loc["7", "text"] == "Study 7\nFinding 7."
    assert np.diff([request["at"] for request in server.asked]).min() >= 1 / 3
    assert {(r["tool"], r["email"], r.get("api_key")) for r in server.asked} == {
        ("tumorlens", "me@example.org", None)
    }
    assert client.corpus(queries, 50, START, END).equals(table)
    assert len(server.asked) == 3


def test_a_long_search_is_split_by_date_and_fetched_in_batches(client, server, monkeypatch):
    monkeypatch.setattr(pubmed, "SEARCH_REACH", 150)
    table = client.corpus({"All": "many"}, 280, START, END)
    assert list(table.index) == [str(n) for n in range(300, 20, -1)]
    assert [len(r["id"].split(",")) for r in server.asked if "id" in r] == [200, 80]


def test_a_429_is_retried_and_the_key_stays_private(client, server, caplog, tmp_path):
    caplog.set_level("DEBUG")
    server.faults = [("{}", 429)]
    assert client.search("lung", 2, START, END) == ["10", "9"]
    assert [request["api_key"] for request in server.asked] == ["made-up-key"] * 2
    assert "made-up-key" not in caplog.text + "".join(f.read_text() for f in tmp_path.rglob("*.xml"))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("<eSearchResult><ERROR>Bad key made-up-key</ERROR></eSearchResult>", "Bad key <key>"),
        ("<eSearchResult><Count>1", "not whole XML"),
        ("<html></html>", "other page"),
    ],
)
def test_a_failure_with_status_200_is_reported_and_not_cached(client, server, body, message):
    server.faults = [(body,)]
    with pytest.raises(InputError, match=message):
        client.search("lung", 1, START, END)
    assert client.search("lung", 1, START, END) == ["10"]


def test_an_empty_search_is_named(client):
    with pytest.raises(InputError, match=r"found nothing .* 'Rare'"):
        client.corpus({"Rare": "nothing"}, 5, START, END)


@pytest.mark.parametrize(("source", "expected"), [("paper", {"a": 6, "b": 6}), ("pubmed", {"L": 8, "C": 10})])
def test_the_pipeline_trains_on_either_download(server, tmp_path, source, expected):
    corpus = RgatCorpus(
        source=source, paper_url=f"{server.url}/corpus.csv", pubmed_url=server.url, email=None,
        queries={"L": "lung", "C": "colon", "Dropped": None}, per_label=50, start=START, end=END,
    )  # fmt: skip
    public = Public.model_construct(cache=str(tmp_path), retries=0, backoff=0, timeout=5)
    _, split = read_corpus(None, corpus, public, Split(calibration_share=0.2, seed=0))
    assert split["label"].value_counts().to_dict() == expected
