import json

import numpy as np
import pandas as pd
import pytest

from tumorlens.errors import InputError
from tumorlens.formats.expression import read_samples
from tumorlens.formats.labels import read_labels
from tumorlens.genes.table import gene_table


@pytest.fixture(scope="module")
def reads(counts):
    """One sample's counts of 500 genes, by versioned Ensembl id."""
    sample = counts["001"].iloc[::38]
    return sample.set_axis(gene_table()["ensembl"][sample.index] + ".7").rename_axis("gene_id")


@pytest.fixture(scope="module")
def right(tpm):
    sample = tpm["001"].iloc[::38]
    return sample / sample.sum() * 1e6


def write(path, columns, before="", after="", **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(before + pd.DataFrame(columns).to_csv(sep="\t", **options) + after)
    return path


def write_star(path, unstranded, forward, reverse):
    summary = "".join(f"N_{name}\t9000000\t9000000\t9000000\n" for name in ("unmapped", "noFeature"))
    return write(path, {1: unstranded, 2: forward, 3: reverse}, summary, header=False)


def write_gdc(path, reads):
    columns = {"gene_name": "x", "gene_type": "protein_coding", "unstranded": reads}
    columns |= {"stranded_first": reads * 0 + 7, "stranded_second": reads, "tpm_unstranded": reads * 0.5}
    return write(path, columns, "# gene-model: GENCODE v36\n")


def assert_right(samples, right, ids):
    assert samples.checks["problem"].tolist() == [""] * len(ids)
    assert samples.values.index.tolist() == ids
    np.testing.assert_allclose(samples.values[right.index], [right] * len(ids), rtol=1e-5)


def test_a_folder_of_every_tools_output(reads, right, tmp_path):
    abundance = right.to_numpy()
    write(tmp_path / "a.htseq.counts", {1: reads}, after="__no_feature\t5000000\n", header=False)
    rsem = {
        "transcript_id(s)": "t1,t2",
        "length": 9.0,
        "expected_count": reads,
        "TPM": abundance,
        "FPKM": 1.0,
    }
    write(tmp_path / "b.genes.results", rsem)
    write(tmp_path / "b.isoforms.results", rsem)
    write(tmp_path / "c.rsem.genes.results", {"raw_count": reads, "scaled_estimate": abundance / 1e6})
    write_gdc(tmp_path / "d.rna_seq.augmented_star_gene_counts.tsv", reads)
    write_star(tmp_path / "e_ReadsPerGene.out.tab", reads, reads // 2, reads // 2)
    salmon = {"Length": 9, "EffectiveLength": 8.0, "TPM": abundance, "NumReads": reads}
    for name in "fg":
        write(tmp_path / name / "salmon" / "quant.genes.sf", salmon, index_label="Name")
    for other in ("e_SJ.out.tab", "e_Log.final.out", "MANIFEST.txt", "labels.tsv", "f/logs/x.txt", "._a.txt"):
        write(tmp_path / other, {"a": ["b"]})
    samples = read_samples(tmp_path)
    assert_right(samples, right, list("abcdefg"))
    assert set(samples.checks["depth"]) == {reads.sum()}


@pytest.mark.parametrize("strand", ["unstranded", "forward", "reverse"])
def test_stars_strand_is_chosen_and_reported(strand, reads, right, tmp_path):
    noise = pd.Series(np.arange(len(reads)) % 5, reads.index)
    columns = {
        "unstranded": (reads, reads // 2 + noise, reads // 2 + noise),
        "forward": (reads + noise, reads, noise),
        "reverse": (reads + noise, noise, reads),
    }
    samples = read_samples(write_star(tmp_path / "s.ReadsPerGene.out.tab", *columns[strand]))
    assert_right(samples, right, ["s"])
    assert f"read the {strand} column" in samples.checks["action"]["s"]


def test_strand_and_units_choose_the_column(reads, right, tmp_path):
    star = write_star(tmp_path / "s.tab", reads * 9, reads, reads * 0 + 99999)
    assert_right(read_samples(star, strand="forward"), right, ["s"])
    gdc = write_gdc(tmp_path / "g.tsv", reads)
    assert "stranded_second" in read_samples(gdc, strand="reverse").checks["action"]["g"]
    assert "tpm_unstranded" in read_samples(gdc, units="tpm").checks["action"]["g"]
    with pytest.raises(InputError, match="unstranded, forward, reverse"):
        read_samples(star, strand="yes")


@pytest.mark.parametrize("table", [None, "no header", "gene first"])
def test_transcripts_are_summed_to_genes(table, reads, right, tmp_path):
    genes = reads.index.repeat(2)
    names = [f"ENST{at:011}.1" for at in range(len(genes))]
    tx2gene = tmp_path / "map.csv" if table else None
    if table == "no header":
        pd.Series(genes, [name[:-2] for name in names]).to_csv(tx2gene, header=False)
    elif table:
        pd.DataFrame({"Gene stable ID": genes, "Transcript stable ID": names}).to_csv(tx2gene, index=False)
    else:
        names = [
            f"{name}|{gene}|-|-|X-201|X|900|protein_coding|" for name, gene in zip(names, genes, strict=True)
        ]
    shares = np.tile([0.25, 0.75], len(reads)) * right.to_numpy().repeat(2)
    columns = {"target_id": names, "length": 9, "eff_length": 8.5, "est_counts": 5000.5, "tpm": shares}
    path = write(tmp_path / "case7" / "abundance.tsv", columns, index=False)
    assert_right(read_samples(path, tx2gene=tx2gene), right, ["case7"])


def test_featurecounts_columns_are_named_after_their_alignments(reads, right, tmp_path):
    columns = {"Chr": "1;1", "Start": "5;9", "End": "7;12", "Strand": "+;+", "Length": 7157}
    columns |= {f"/runs/{name}/Aligned.sortedByCoord.out.bam": reads for name in "ab"}
    path = write(
        tmp_path / "fc.txt", columns, '# Program:featureCounts v2; Command:"x" "y"\n', index_label="Geneid"
    )
    assert_right(read_samples(path), right, ["a", "b"])


def test_a_broken_file_among_several_is_one_refused_sample(reads, tmp_path):
    whole = write_gdc(tmp_path / "a.tsv", reads).read_text()
    (tmp_path / "b.tsv").write_text("")
    (tmp_path / "c.tsv").write_text(whole[: whole.rindex("protein")])
    problems = read_samples(tmp_path).checks["problem"]
    assert problems["a"] == "" and "is empty" in problems["b"] and "cut short" in problems["c"]
    with pytest.raises(InputError, match="does not exist"):
        read_samples([tmp_path / "a.tsv", tmp_path / "d.tsv"])


FILES = {"f1": "TCGA-A7-A0DC-01A", "f2": "TCGA-A7-A0DC-11A"}


def write_sheet(folder, layout):
    if layout == "cart":
        cart = [
            {
                "file_id": f,
                "file_name": f"{f}x.tsv",
                "associated_entities": [{"entity_submitter_id": f"{s}-11R"}],
            }
            for f, s in FILES.items()
        ]
        (folder / "metadata.cart.2025-01-01.json").write_text(json.dumps(cart))
        return folder / "metadata.cart.2025-01-01.json"
    columns = {"File ID": [*FILES, "f3"], "File Name": ["f1x.tsv", "f2x.tsv", "f3.vcf"]}
    columns |= {"Data Type": ["Gene Expression Quantification"] * 2 + ["Raw Simple Somatic Mutation"]}
    columns |= {"Project ID": "TCGA-BRCA", "Case ID": "TCGA-A7-A0DC", "Sample ID": [*FILES.values(), "a, b"]}
    if layout == "old":
        columns["Sample Type"] = [
            "Primary Tumor",
            "Solid Tissue Normal",
            "Blood Derived Normal, Primary Tumor",
        ]
    else:
        columns |= {"Tissue Type": ["Tumor", "Normal", "Tumor"], "Tumor Descriptor": "Not Applicable"}
    return write(folder / "gdc_sample_sheet.2025-01-01.tsv", columns, index=False)


@pytest.mark.parametrize("layout", ["old", "new", "cart"])
def test_a_gdc_sheet_names_and_labels_the_files(layout, reads, right, tmp_path):
    files = [write_gdc(tmp_path / name / f"{name}x.tsv", reads) for name in FILES]
    sheet = write_sheet(tmp_path, layout)
    assert_right(read_samples(tmp_path), right, list(FILES.values()))
    assert_right(read_samples(files, sheet=sheet), right, list(FILES.values()))
    labels = read_labels(sheet)
    assert labels["label"].to_dict() == {"TCGA-A7-A0DC-01A": "BRCA", "TCGA-A7-A0DC-11A": "NORMAL"}
    assert set(labels["patient"]) == {"TCGA-A7-A0DC"}
