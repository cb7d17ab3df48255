import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from tumorlens.transforms.expression import ExpressionScaler
from tumorlens.transforms.filter import ExpressionFilter
from tumorlens.transforms.leading import largest
from tumorlens.transforms.mixing import dilute
from tumorlens.transforms.normalise import LogCpm, LogRatio, Ranks, within_sample_ranks

rng = np.random.default_rng(0)
X = pd.DataFrame(np.exp(rng.normal(4, 2, 600) + rng.normal(0, 0.4, (40, 600)))).add_prefix("G")


def test_log_cpm_is_the_papers_equations_2_and_3():
    expected = np.log1p(1e6 * X.div(X.sum(axis=1), axis=0))
    np.testing.assert_allclose(LogCpm().fit_transform(X), expected, rtol=1e-5)


def test_filter_is_the_papers_equation_1_but_keeps_one_classs_marker():
    table = pd.DataFrame({"on": 9.0, "edge": [0.5] * 2 + [0.0] * 8, "marker": [99.0] + [0.0] * 9, "off": 0.4})
    assert ExpressionFilter().fit(table).genes_ == ["edge", "on"]
    assert ExpressionFilter().fit(table, ["rare"] + ["common"] * 9).genes_ == ["edge", "marker", "on"]


@given(st.lists(st.sampled_from([0.0, 1.0, 2.5, 7.0, np.nan]), min_size=1, max_size=30))
def test_ranks_agree_with_scipy(values):
    measured = max(np.isfinite(values).sum(), 1)
    expected = (rankdata(values, nan_policy="omit") - 0.5) / measured
    np.testing.assert_allclose(within_sample_ranks(np.array([values]))[0], expected, rtol=1e-6)


@pytest.mark.parametrize("normaliser", [LogCpm, LogRatio, Ranks])
def test_scale_gene_order_and_other_samples_change_nothing(normaliser):
    fitted = normaliser().fit(X)
    np.testing.assert_allclose(
        fitted.transform(8 * X.iloc[3:4, ::-1]), fitted.transform(X).iloc[3:4], rtol=1e-5
    )


@pytest.mark.parametrize(("normaliser", "tolerance"), [(LogCpm, 0.1), (LogRatio, 0.1), (Ranks, 0.02)])
def test_missing_genes_stay_missing_and_do_not_shift_the_rest(normaliser, tolerance):
    fitted = normaliser().fit(X)
    kept = X.columns[X.mean() > X.mean().median()][::2]
    partial = fitted.transform(X[kept])
    assert partial.drop(columns=kept).isna().all(axis=None)
    assert abs((partial[kept] - fitted.transform(X)[kept]).mean(axis=None)) < tolerance


def test_gaps_filled_with_zeros_are_read_as_missing():
    scaler, gaps = ExpressionScaler().fit(X), rng.random(X.shape) < 0.4
    pd.testing.assert_frame_equal(scaler.transform(X.mask(gaps, 0)), scaler.transform(X.mask(gaps)))


def test_dilution_is_by_share_of_transcripts():
    mixed = dilute(np.array([[5.0, 0.0]]), np.array([[0.0, 900.0]]), 0.25)
    np.testing.assert_allclose(mixed, [[750_000, 250_000]])


@given(st.integers(0, 999), st.integers(0, 14))
def test_the_largest_are_those_of_a_stable_sort(seed, count):
    values = np.random.default_rng(seed).integers(0, 5, (4, 12)).astype(float)
    np.testing.assert_array_equal(largest(values, count), np.argsort(-values, kind="stable")[:, :count])
