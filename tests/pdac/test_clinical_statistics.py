import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.calibration import calibration_curve

from tumorlens.evaluation.binary import binary_scores
from tumorlens.evaluation.decision_curves import decision_curves, net_benefit
from tumorlens.evaluation.delong import delong_test
from tumorlens.evaluation.permanova import permanova
from tumorlens.evaluation.survival import hazard_ratio, kaplan_meier
from tumorlens.studies.pdac.concordance import agreement
from tumorlens.transforms.coral import coral

# Freireich's 6-mercaptopurine trial: weeks in remission, negative where censored.
TREATED = [6, 6, 6, -6, 7, -9, 10, -10, -11, 13, 16, -17, -19, -20, 22, 23, -25, -32, -32, -34, -35]
PLACEBO = [1, 1, 2, 2, 3, 4, 4, 5, 5, 8, 8, 8, 8, 11, 11, 12, 12, 15, 17, 22, 23]


def test_survival_gives_the_textbook_figures():
    curve = kaplan_meier(np.abs(TREATED), np.array(TREATED) > 0)
    assert curve.loc[[0, 6, 23, 35], "survival"].tolist() == pytest.approx([1, 0.857, 0.448, 0.448], abs=1e-3)
    weeks = np.array(TREATED + PLACEBO)
    result = hazard_ratio(np.abs(weeks), weeks > 0, np.arange(42) >= 21)
    assert result["hazard_ratio"] == pytest.approx(4.817, abs=1e-3)


def test_stratifying_removes_a_difference_between_cohorts():
    rng = np.random.default_rng(0)
    cohort = np.repeat(["a", "b"], 600)
    exposed = rng.random(1200) < np.where(cohort == "a", 0.2, 0.8)
    time = rng.exponential(1 / (np.where(cohort == "a", 1, 6) * np.where(exposed, 2, 1)))
    result = hazard_ratio(time, np.ones(1200), exposed, cohort)
    assert result["low"] < 2 < result["high"] < hazard_ratio(time, np.ones(1200), exposed)["low"]
    assert np.isnan(hazard_ratio(time, ~exposed, exposed)["hazard_ratio"])


def test_delong_equals_its_definition_and_keeps_its_level():
    rng = np.random.default_rng(0)
    y = np.arange(80) < 30
    a, b = (y + rng.normal(size=(2, 80))).round(1)
    wins = [(np.sign(s[y, None] - s[~y]) + 1) / 2 for s in (a, b)]
    gap = wins[0] - wins[1]
    z = gap.mean() / np.sqrt(gap.mean(axis=1).var(ddof=1) / 30 + gap.mean(axis=0).var(ddof=1) / 50)
    result = delong_test(y, a, b)
    assert result["difference"] == pytest.approx(metrics.roc_auc_score(y, a) - metrics.roc_auc_score(y, b))
    assert result["p"] == pytest.approx(2 * stats.norm.sf(abs(z)))
    null = [delong_test(y, *(y + rng.normal(size=80) + rng.normal(size=(2, 80))))["p"] for _ in range(600)]
    assert 0.025 < np.mean(np.array(null) < 0.05) < 0.08


def test_binary_scores_equal_scikit_learn_and_statsmodels():
    rng = np.random.default_rng(0)
    p = expit(rng.normal(0, 2, 200))
    y = rng.random(200) < expit(0.6 * logit(p))
    observed, stated = calibration_curve(y, p, n_bins=10, strategy="quantile")
    expected = {
        "auroc": metrics.roc_auc_score(y, p),
        "auprc": metrics.average_precision_score(y, p),
        "f1": metrics.f1_score(y, p > 0.5),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, p > 0.5),
        "specificity": metrics.recall_score(~y, p <= 0.5),
        "brier": metrics.brier_score_loss(y, p),
        "calibration_error": np.abs(observed - stated).mean(),
        "calibration_slope": sm.Logit(y, sm.add_constant(logit(p))).fit(disp=0).params[1],
    }
    scores = binary_scores(y, p, n_boot=200)
    assert {name: scores[name] for name in expected} == pytest.approx(expected)
    assert scores["calibration_slope_low"] < 0.6 < scores["calibration_slope_high"]
    assert np.isnan(binary_scores(p > 0.5, p, n_boot=0)["calibration_slope"])


def test_net_benefit_gives_the_example_of_vickers_and_elkin():
    # 902 men, with 65 true and 225 false positives at a threshold of 10%.
    truth = np.repeat([1, 0, 1, 0], [65, 225, 22, 590])
    p = np.repeat([0.5, 0.01], [290, 612])
    assert net_benefit(truth, p, 0.1) == pytest.approx(0.0443, abs=1e-4)
    curves = decision_curves(truth, pd.DataFrame({"model": p}))
    assert curves.loc[0.1].tolist() == pytest.approx([0.0443, -0.0039, 0], abs=1e-4)


def test_permanova_in_one_dimension_is_anova():
    groups = np.repeat(["a", "b", "c"], [10, 20, 30])
    x = np.random.default_rng(0).normal(size=60) + 0.5 * (groups == "b")
    anova = stats.f_oneway(*(x[groups == name] for name in "abc"))
    result = permanova(x[:, None], groups)
    assert result["pseudo_f"] == pytest.approx(anova.statistic)
    assert result["p"] == pytest.approx(anova.pvalue, abs=0.03)


def test_kappa_equals_scikit_learn_and_is_empty_for_a_constant_side():
    a, b = np.random.default_rng(0).choice(["x", "y"], (2, 50))
    assert agreement(a, b)["kappa"] == pytest.approx(metrics.cohen_kappa_score(a, b))
    assert np.isnan(agreement(a, ["x"] * 50)["kappa"])


def test_coral_gives_the_target_the_moments_of_the_source():
    rng = np.random.default_rng(0)
    source, target = (rng.normal(shift, 1, (200, 4)) @ rng.normal(size=(4, 4)) for shift in (0, 3))
    moved = coral(target, source, ridge=0)
    np.testing.assert_allclose(np.cov(moved.T), np.cov(source.T), atol=1e-8)
    np.testing.assert_allclose(moved.mean(axis=0), source.mean(axis=0), atol=1e-8)
