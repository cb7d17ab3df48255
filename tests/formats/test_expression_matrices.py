import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tumorlens.errors import InputError
from tumorlens.formats import limits, text
from tumorlens.formats.expression import read_samples
from tumorlens.genes.table import gene_table


def tsv(frame, **options):
    return frame.to_csv(sep="\t", **options)


def beside(frame, **columns):
    return pd.concat([pd.DataFrame(columns, index=frame.index), frame], axis=1)


def from_r(frame, sep):
    quoted = frame.to_csv(sep=sep, quoting=csv.QUOTE_NONNUMERIC)
    return quoted.removeprefix(f'"gene"{sep}')


TEXTS = {
    "csv": lambda f: f.to_csv(),
    "samples as rows": lambda f: f.T.to_csv(index_label="sample"),
    "samples as rows, with labels": lambda f: f.T.assign(label=["BRCA", "OV", "OV"], sex="F").to_csv(),
    "semicolons and decimal commas": lambda f: f.to_csv(sep=";", decimal=","),
    "quoted decimal commas": lambda f: f.to_csv(decimal=","),
    "byte-order mark and CRLF": lambda f: "\ufeff" + f.to_csv(lineterminator="\r\n"),
    "title": lambda f: "Expression of batch 4\n\n" + tsv(f),
    "title padded by Excel": lambda f: "Batch 4,,,\n,,,\n" + f.to_csv(),
    "title with commas": lambda f: "Batch 4, liver, 2024\n" + f.to_csv(),
    "group names above": lambda f: ",tumour,tumour,normal\n" + f.to_csv(),
    "blank rows and a note": lambda f: f.to_csv(lineterminator="\n\n") + ",,,\nSource: our lab\n",
    "stray spaces": lambda f: f.to_csv().replace(",", " , ").replace("\n", " \n"),
    "trailing delimiter": lambda f: tsv(f).replace("\n", "\t\n"),
    "no last newline": lambda f: tsv(f).rstrip(),
    "commented header": lambda f: "# made by hand\n#" + tsv(f),
    "write.table": lambda f: from_r(f, " "),
    "write.table with tabs": lambda f: from_r(f, "\t"),
    "write.csv": lambda f: '"",' + from_r(f, ","),
    "row numbers": lambda f: f.reset_index().to_csv(),
    "ids last": lambda f: f.assign(gene=f.index).to_csv(index=False),
    "lower case": lambda f: tsv(f.rename(index=str.lower)),
    "description with commas": lambda f: beside(f, about=[f"kinase, type {g}" for g in f.index]).to_csv(),
    "summaries": lambda f: tsv(pd.concat([f, f.sum().to_frame("Total").T]).assign(Mean=1.5, Length=900)),
    "GCT": lambda f: f"#1.2\n{len(f)}\t3\n" + tsv(beside(f, Description="na"), index_label="Name"),
    "cBioPortal": lambda f: tsv(beside(f, Entrez_Gene_Id=gene_table()["entrez"]), index_label="Hugo_Symbol"),
    "LinkedOmics": lambda f: tsv(f, index_label=""),
    "GEO": lambda f: (
        '!Series_title\t"A, B"\n\n' * 80
        + "!series_matrix_table_begin\n"
        + tsv(f, index_label="ID_REF", quoting=csv.QUOTE_NONNUMERIC)
        + "!series_matrix_table_end\n"
    ),
}


def assert_same(path, frame):
    values = read_samples(path).values
    assert values.index.tolist() == frame.columns.tolist()
    assert set(values.columns) == set(frame.index)
    np.testing.assert_allclose(values[frame.index].T, frame / frame.sum() * 1e6, rtol=1e-5)


def read(tmp_path, content, name="matrix.txt"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_samples(tmp_path / name)


@pytest.mark.parametrize("block", [200, text.BLOCK_SIZE])
@pytest.mark.parametrize("style", TEXTS)
def test_every_way_of_saving_gives_the_same_samples(style, block, panel, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_SIZE", block)
    path = tmp_path / "matrix.txt"
    path.write_bytes(TEXTS[style](panel).encode())
    assert_same(path, panel)


def test_binary_formats(panel, tmp_path):
    import anndata

    tsv(panel, path_or_buf=tmp_path / "m.tsv.gz")
    panel.to_parquet(tmp_path / "index.parquet")
    panel.T.reset_index(names="sample_id").to_parquet(tmp_path / "turned.parquet")
    anndata.AnnData(panel.T).write_h5ad(tmp_path / "m.h5ad")
    with pd.ExcelWriter(tmp_path / "m.xlsx") as book:
        pd.DataFrame({"About": ["Exported today"]}).to_excel(book, sheet_name="Notes")
        panel.to_excel(book, sheet_name="Data", startrow=2, startcol=1)
    for path in tmp_path.iterdir():
        assert_same(path, panel)


def test_names_that_could_be_annotation_stay_samples_and_genes(panel, tmp_path):
    frame = panel.set_axis(["case", "control", "ref"], axis=1).rename(index={panel.index[3]: "GC"})
    for form in (frame, frame.T):
        form.to_csv(tmp_path / "m.csv")
        assert_same(tmp_path / "m.csv", frame)


@given(
    seed=st.integers(0, 1000), missing=st.sampled_from(["", "NA", "NaN", "#N/A"]), sep=st.sampled_from("\t,;")
)
def test_numbers_and_gaps_are_those_that_pandas_wrote(panel, tmp_path, seed, missing, sep):
    random = np.random.default_rng(seed)
    frame = (panel + 40) * 10.0 ** random.integers(-9, 9, panel.shape)
    frame = frame.mask(random.random(panel.shape) < 0.2)
    frame.to_csv(tmp_path / "m.txt", sep=sep, na_rep=missing)
    assert_same(tmp_path / "m.txt", frame)


@pytest.mark.parametrize("turned", [False, True])
def test_text_in_a_cell_spoils_only_its_sample(panel, tmp_path, turned):
    frame = panel.astype(object)
    frame.iloc[40, 1] = "see note"
    samples = read(tmp_path, (frame.T if turned else frame).to_csv())
    assert samples.checks["problem"].astype(bool).tolist() == [False, True, False]
    assert f"'see note' where a number for {panel.index[40]}" in samples.checks["problem"]["NA"]
    assert samples.values.loc["NA"].isna().all()


def test_a_failed_sample_keeps_its_row(panel, tmp_path):
    assert "'FAILED'" in read(tmp_path, panel.assign(last="FAILED").to_csv()).checks["problem"]["last"]


def test_thousands_separators_are_never_read_as_decimals(counts, tmp_path):
    grouped = tsv(counts.iloc[::50].map("{:,}".format))
    assert read(tmp_path, grouped).checks["problem"].str.contains("thousands separators").all()
    with pytest.raises(InputError, match="thousands with a point"):
        read(tmp_path, grouped.replace(",", "."))


def renamed(frame, form):
    return tsv(frame.set_axis([form.format(at) for at in range(len(frame))]))


REFUSED = {
    "is empty": lambda f: "",
    "no rows": lambda f: "gene\ta\tb\n",
    "supplementary files": lambda f: (
        '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\n!series_matrix_table_end\n'
    ),
    "holds no numbers": lambda f: "gene\nTP53\nEGFR\n",
    "no header": lambda f: tsv(f, header=False),
    "not UTF-8": lambda f: tsv(f).encode("utf-16"),
    "Line 21 .* 3 cells where 4": lambda f: tsv(f.head(20)).rpartition("\t")[0],
    "Duplicate sample id: 'a'": lambda f: tsv(f.set_axis(["a", "b", "a"], axis=1)),
    "no id": lambda f: tsv(f.set_axis(["a", "", "b"], axis=1)),
    "no column of gene ids": lambda f: tsv(f.astype(int), index=False),
    "mouse Ensembl ids": lambda f: renamed(f, "ENSMUSG{:011}"),
    "mouse gene symbols": lambda f: tsv(f.rename(index=str.capitalize)),
    "probe ids": lambda f: renamed(f, "20{}_s_at"),
    "row numbers": lambda f: renamed(f, "{}"),
    "--tx2gene": lambda f: renamed(f, "ENST{:011}.2"),
    "Only 0 of the": lambda f: renamed(f, "peak_{}"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_an_unusable_file_is_refused_with_its_cause(cause, panel, tmp_path):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, REFUSED[cause](panel))


@pytest.mark.parametrize("name", ["m.tsv.gz", "m.xlsx", "m.xls", "m.parquet", "m.h5ad"])
def test_a_damaged_file_is_named(name, panel, tmp_path):
    with pytest.raises(InputError, match=name):
        read(tmp_path, gzip.compress(tsv(panel).encode())[:300], name)


@given(st.lists(st.sampled_from([*'\t\t,;\n\n\n" #!', "TP53", "EGFR", "gene", "1", "2.5", "-3", "NA", "s"])))
def test_no_text_causes_a_traceback(tmp_path, pieces):
    try:
        samples = read(tmp_path, "".join(pieces))
    except InputError as error:
        assert "matrix.txt" in str(error)
    else:
        assert len(samples.values) == len(samples.checks) > 0


def test_limits(panel, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="more than 1,000,000 rows"):
        read(tmp_path, "gene\ts\n" + "TP53\t1\n" * 1_100_000)
    with pytest.raises(InputError, match="on one line"):
        read(tmp_path, gzip.compress(b"0" * 70_000_000, 1), "bomb.gz")
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="more than 1,000 bytes"):
        read(tmp_path, gzip.compress(tsv(panel).encode()), "m.tsv.gz")


def test_matrices_with_other_genes_and_units_can_be_given_together(counts, tpm, tmp_path):
    counts[["001"]].to_csv(tmp_path / "a.csv")
    np.log2(tpm[["NA"]].iloc[100:] + 1).to_parquet(tmp_path / "b.parquet")
    values = read_samples([tmp_path / "a.csv", tmp_path / "b.parquet"]).values[tpm.index]
    np.testing.assert_allclose(values.loc["001"], tpm["001"], rtol=1e-5)
    assert values.loc["NA"].isna().tolist() == [True] * 100 + [False] * (len(tpm) - 100)
