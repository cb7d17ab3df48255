import numpy as np
import pandas as pd
import pytest

from tumorlens.errors import InputError
from tumorlens.formats.expression import read_samples
from tumorlens.formats.labels import read_labels

UNITS = {
    "counts": "whole/htseq_counts whole/star_counts whole/rsem_counts_entrez whole/rsem_counts_normals "
    "external/trastuzumab external/gtex_normals external/target_leukaemia",
    "TPM or FPKM": "whole/star_tpm whole/htseq_fpkm",
    "normalised counts": "whole/rsem_legacy_ids",
    "log2 normalised counts": "whole/rsem_log2_many_types external/shiuan "
    "panels/paired_3556 pdac/tcga_paad_3k",
    "log2 TPM or FPKM": "external/gide external/jung external/nathanson external/padron external/snyder "
    "external/thibaudin external/zhao",
    "panel values": "panels/kinome_560 panels/all_types_198",
    "log2 panel values": "panels/mixed_123 pdac/cptac_pdac pdac/tcga_paad pdac/paca_au_seq "
    "pdac/paca_au_array pdac/linehan pdac/hayashi",
}


@pytest.mark.parametrize(
    ("name", "unit"), [(n, unit) for unit, names in UNITS.items() for n in names.split()]
)
def test_every_sample_of_a_real_set_gets_its_unit(name, unit, shared_data):
    samples = read_samples(shared_data / name / "expression.parquet")
    assert set(samples.checks["unit"]) == {unit}
    assert not samples.checks["problem"].any()
    np.testing.assert_allclose(samples.values.sum(axis=1), 1e6, rtol=1e-3)


def test_counts_agree_with_the_gdcs_own_tpm(shared_data):
    sets = ("star_tpm", "star_counts")
    tpm, counts = (read_samples(shared_data / "whole" / name / "expression.parquet").values for name in sets)
    assert tpm.corrwith(counts.loc[tpm.index], axis=1, method="spearman").min() > 0.99


def test_non_coding_genes_get_the_gdcs_tpm_too(shared_data):
    counts, tpm = (read_samples(shared_data / "formats/gdc", units=unit).values for unit in (None, "tpm"))
    np.testing.assert_allclose(counts[["UCA1", "MALAT1", "TP53"]], tpm[["UCA1", "MALAT1", "TP53"]], rtol=0.01)


@pytest.mark.parametrize(
    ("name", "samples", "unit"),
    [
        ("formats/expression/*.FPKM.txt.gz", 1, "TPM or FPKM"),
        ("formats/expression/*.htseq.counts.gz", 1, "counts"),
        ("formats/expression/ERR188021.genes.results", 1, "TPM"),
        ("formats/expression/*.normalized_results", 1, "normalised counts"),
        ("formats/expression/featureCounts.txt", 6, "counts"),
        ("formats/expression/*.gct", 3, "counts"),
        ("formats/gdc", 1, "counts"),
        ("pdac/purist_example_input.tsv", 10, "panel values"),
    ],
)
def test_files_as_their_tools_wrote_them(name, samples, unit, shared_data):
    checks = read_samples(shared_data.glob(name)).checks
    assert checks["unit"].tolist() == [unit] * samples
    assert not checks["problem"].any()


def test_files_that_are_refused(shared_data):
    folder = shared_data / "formats" / "expression"
    for name, cause in [("GSE42872_series_matrix.txt.gz", "probe ids"), ("quant.sf", "--tx2gene")]:
        with pytest.raises(InputError, match=cause):
            read_samples(folder / name)
    assert read_samples(folder / "data_expression_median.txt").checks["problem"].str.contains("ratios").all()
    assert "too shallow" in read_samples(folder / "test.genes.results.gz").checks["problem"]["test"]


@pytest.mark.parametrize("name", ["quant.sf", "abundance.tsv"])
def test_summed_transcripts_agree_with_rsem_on_the_same_reads(name, shared_data, tmp_path):
    folder = shared_data / "formats" / "expression"
    genes = pd.read_csv(folder / "ERR188021.genes.results", sep="\t", index_col=0)["transcript_id(s)"]
    pairs = genes.str.split(",").explode()
    pd.Series(pairs.index, pairs).to_csv(tmp_path / "tx2gene.csv", header=False)
    values = read_samples(
        [folder / name, folder / "ERR188021.genes.results"], tx2gene=tmp_path / "tx2gene.csv"
    )
    assert values.values.T.corr(method="spearman").iloc[0, 1] > 0.95


def test_gdc_sheets(shared_data):
    folder = shared_data / "formats" / "gdc"
    assert read_labels(folder / "gdc_sample_sheet.new_columns.tsv")["label"].tolist().count("BRCA") == 3
    assert (read_labels(next(folder.glob("metadata*.json")))["label"] == "ESCA").sum() > 80
    with pytest.raises(InputError, match="lists no Gene Expression"):
        read_labels(folder / "gdc_sample_sheet.old_columns.tsv")
