import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tumorlens.errors import InputError
from tumorlens.formats.expression import as_samples, read_expression, read_samples
from tumorlens.genes.table import gene_table


def cpm(counts):
    return counts / counts.sum() * 1e6


STORED = {
    "counts": lambda counts, tpm: counts,
    "log2 counts": lambda counts, tpm: np.log2(counts + 1),
    "ln counts": lambda counts, tpm: np.log1p(counts),
    "CPM": lambda counts, tpm: cpm(counts),
    "log2 CPM": lambda counts, tpm: np.log2(cpm(counts) + 1),
    "normalised counts": lambda counts, tpm: counts / 1.37,
    "log2 normalised counts": lambda counts, tpm: np.log2(counts / 1.37 + 1),
    "TPM or FPKM": lambda counts, tpm: tpm * 0.3,
    "log2 TPM or FPKM": lambda counts, tpm: np.log2(tpm + 0.001),
    "ln TPM or FPKM": lambda counts, tpm: np.log1p(tpm),
    "log10 TPM or FPKM": lambda counts, tpm: np.log10(tpm + 1),
    "FPKM-UQ": lambda counts, tpm: tpm * 9000,
}


@pytest.mark.parametrize("unit", STORED)
def test_every_unit_is_recognised_and_becomes_tpm(unit, counts, tpm):
    samples = as_samples(STORED[unit](counts, tpm))
    assert set(samples.checks["unit"]) == {unit}
    np.testing.assert_allclose(samples.values[tpm.index].T, tpm, rtol=1e-3, atol=1e-3)


def test_each_sample_has_its_own_unit(counts, tpm):
    mixed = pd.DataFrame({"a": counts["001"], "b": np.log2(tpm["001"] + 1), "c": cpm(counts)["001"]})
    samples = as_samples(mixed)
    assert samples.checks["unit"].tolist() == ["counts", "log2 TPM or FPKM", "CPM"]
    np.testing.assert_allclose(samples.values, samples.values.iloc[[0, 0, 0]], rtol=1e-3, atol=1e-3)
    assert samples.checks["depth"]["a"] == counts["001"].sum()


@given(st.integers(0, 2**32 - 1), st.sampled_from(sorted(STORED)), st.booleans())
def test_a_sample_is_the_same_alone_and_with_genes_shuffled(counts, tpm, seed, unit, turned):
    frame = STORED[unit](counts, tpm).iloc[::7]
    alone = frame[["NA"]].sample(frac=1, random_state=seed)
    got, batch = as_samples(alone.T if turned else alone), as_samples(frame)
    pd.testing.assert_frame_equal(got.values, batch.values.loc[["NA"]], check_exact=True)
    pd.testing.assert_frame_equal(got.checks, batch.checks.loc[["NA"]])


RELATIVE = {
    "z-scores of each gene": lambda logs: logs.sub(logs.mean(axis=1), axis=0).div(logs.std(axis=1), axis=0),
    "z-scores of each sample": lambda logs: (logs - logs.mean()) / logs.std(),
    "z-scores of linear values": lambda logs: (2**logs - (2**logs).mean()) / (2**logs).std(),
    "log ratios": lambda logs: logs.sub(logs.mean(axis=1), axis=0),
    "ratios": lambda logs: 2 ** logs.sub(logs.mean(axis=1), axis=0),
    "ranks": lambda logs: logs.rank(pct=True),
}


@pytest.mark.parametrize("step", [1, 100])
@pytest.mark.parametrize("kind", RELATIVE)
def test_relative_values_are_refused(kind, step, tpm):
    samples = as_samples(RELATIVE[kind](np.log2(tpm.iloc[::step] + 1)))
    assert samples.checks["problem"].str.contains("z-scores|ratios|ranks").all()
    assert samples.values.isna().all(axis=None)


def test_a_few_values_below_zero_are_not_z_scores(counts):
    logs = np.log2(counts / 1.37 + 1)
    logs.iloc[::50] -= 2
    assert set(as_samples(logs).checks["unit"]) == {"log2 normalised counts"}


def test_a_small_panel_is_taken_as_given_unless_its_unit_is_stated(counts, tpm):
    given, right = cpm(counts).iloc[::40], tpm.iloc[::40]
    samples = as_samples(given)
    assert samples.checks["action"].str.contains("taken as given").all()
    np.testing.assert_allclose(samples.values[given.index].T, cpm(given), rtol=1e-5)
    for stated in (as_samples(given, units="CPM"), as_samples(np.log2(given + 1), units="log2(cpm+1)")):
        np.testing.assert_allclose(stated.values[given.index].T, cpm(right), rtol=1e-3, atol=1e-2)


def test_a_wrong_or_unknown_unit_is_named(counts, tpm):
    assert "cannot be log2 TPM" in as_samples(counts, units="log2-tpm").checks["problem"].iloc[0]
    assert "cannot be counts" in as_samples(np.log2(counts + 1), units="counts").checks["problem"].iloc[0]
    with pytest.raises(InputError, match="Unknown unit 'tmp'"):
        as_samples(tpm, units="tmp")


def test_empty_and_shallow_libraries_are_refused_but_not_their_neighbours(counts):
    thin = np.random.default_rng(0).binomial(counts["001"], 2e-4)
    frame = counts[["001"]].assign(zeros=0, blank=np.nan, thin=thin, thin_cpm=thin / thin.sum() * 1e6)
    problems = as_samples(frame).checks["problem"]
    assert problems["001"] == ""
    assert problems[["zeros", "blank"]].str.contains("empty").all()
    assert problems[["thin", "thin_cpm"]].str.contains("too shallow").all()


def test_a_panel_needs_only_its_share_of_the_reads(counts):
    panel = counts.iloc[::150] // 20
    assert panel.sum().max() < 30_000
    assert not as_samples(panel).checks["problem"].any()


def test_missing_is_never_zero_and_duplicates_are_summed():
    ids = ["ENSG00000002586.20", "ENSG00000002586.20_PAR_Y", "ENSG00000141510", "ENSG00000141736"]
    frame = pd.DataFrame({"a": [100, 200, np.nan, 700], "b": [500, np.nan, 0, 500]}, index=ids)
    expected = [[3e5, 7e5, np.nan], [5e5, 5e5, 0]]
    np.testing.assert_allclose(as_samples(frame).values[["CD99", "ERBB2", "TP53"]], expected)


def test_reading_twice_changes_nothing_and_edits_are_noticed(tmp_path, counts):
    path = tmp_path / "counts.parquet"
    counts.assign(zeros=0).to_parquet(path)
    first, frame = read_samples(path), read_expression(path)
    again = as_samples(frame[frame.columns[::-1]], units="counts")
    pd.testing.assert_frame_equal(again.values, first.values, check_exact=True)
    pd.testing.assert_frame_equal(again.checks, first.checks)

    frame.loc["NA"] = (frame.loc["NA"] - frame.loc["NA"].mean()) / frame.loc["NA"].std()
    frame.loc["zeros"] = frame.loc["001"]
    checks = as_samples(frame).checks
    assert checks.index.tolist() == frame.index.tolist()
    assert checks["unit"].tolist() == ["counts", "", "counts", "TPM or FPKM"]
    assert "z-scores" in checks["problem"]["NA"]


def test_entrez_ids_and_numbered_samples_are_told_apart(panel):
    frame = panel.set_axis(gene_table()["entrez"][panel.index].astype(int)).set_axis([1, 2, 3], axis=1)
    for form in (frame, frame.T, frame.reset_index()):
        values = as_samples(form).values
        assert (values.index.tolist(), set(values.columns)) == (["1", "2", "3"], set(panel.index))
