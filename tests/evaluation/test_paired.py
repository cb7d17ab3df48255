import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from tumorlens.evaluation import paired


def test_the_correction_scales_the_plain_t_statistic():
    a, b = np.random.default_rng(0).normal(size=(2, 10))
    plain = stats.ttest_rel(a, b)
    uncorrected = paired.corrected_t_test(a, b, 0)
    assert (uncorrected["low"], uncorrected["high"]) == pytest.approx(tuple(plain.confidence_interval()))
    expected = 2 * stats.t.sf(abs(plain.statistic) / np.sqrt(1 + 10 / 4), 9)
    assert paired.corrected_t_test(a, b, 1 / 4)["p"] == pytest.approx(expected)


def test_holm_matches_statsmodels():
    p = [0.04, 0.001, 0.03, 0.5, 0.03, 0.9]
    np.testing.assert_allclose(paired.holm(p), multipletests(p, method="holm")[1])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_lies_between_no_adjustment_and_bonferroni(p):
    assert (p <= paired.holm(p)).all() and (paired.holm(p) <= np.multiply(p, len(p))).all()


def test_identical_models_do_not_differ():
    scores = pd.DataFrame(dict.fromkeys("abc", (0.9, 0.8, 0.7, 0.95, 0.85)))
    assert (paired.compare_models(scores, 1 / 4)[["p", "wilcoxon_p", "p_holm"]] == 1).all(axis=None)
    assert paired.friedman_test(scores)["p"] == 1


def test_a_model_that_wins_every_fold_gets_the_exact_rank_statistics():
    base = np.linspace(0.5, 0.8, 6)
    scores = pd.DataFrame({"best": base * 1.2, "next": base * 1.1, "last": base})
    table = paired.compare_models(scores, 1 / 5, reference="best")
    assert table["wilcoxon_p"].tolist() == [2 / 2**6] * 2
    assert paired.friedman_test(scores)["statistic"] == pytest.approx(12)


def test_paired_difference_agrees_with_the_normal_interval():
    a, b = np.random.default_rng(0).normal(size=(2, 2000))
    found = paired.paired_difference(a, b)
    expected = tuple(stats.ttest_rel(a, b).confidence_interval())
    assert (found["low"], found["high"]) == pytest.approx(expected, abs=0.008)
