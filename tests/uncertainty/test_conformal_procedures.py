"""Each guarantee by simulation, and the sets against MAPIE and crepes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from tumorlens.conformal.cv_plus import cv_plus_sets
from tumorlens.conformal.mondrian import class_thresholds, shortfall
from tumorlens.conformal.risk import risk_threshold
from tumorlens.conformal.split import conformal_threshold, nonconformity, prediction_sets
from tumorlens.conformal.weighted import density_ratios, weighted_class_thresholds, weighted_threshold


def draw(rng, n, shares=(0.7, 0.2, 0.1)):
    """Probabilities from a weak model that favours the common class, with the true classes and scores."""
    y = rng.choice(len(shares), n, p=shares)
    p = softmax(rng.normal(size=(n, len(shares))) + np.eye(len(shares))[y] + np.log(shares), axis=1)
    return p, y, nonconformity(p[np.arange(n), y])


def with_likeliest(sets, p):
    return sets.astype(bool) | (p == p.max(axis=1, keepdims=True))


def test_mondrian_covers_the_rare_class_that_marginal_sets_miss():
    rng = np.random.default_rng(0)
    mondrian, marginal = [], []
    for _ in range(300):
        (_, y, scores), (p, truth, _) = draw(rng, 300), draw(rng, 200)
        sets = prediction_sets(p, class_thresholds(scores, y, 3, 0.1))
        mondrian.append([sets[truth == c, c].mean() for c in range(3)])
        marginal.append(prediction_sets(p, conformal_threshold(scores, 0.1))[truth == 2, 2].mean())
    assert np.mean(mondrian, axis=0).min() > 0.89
    assert np.mean(mondrian, axis=0)[2] < 0.94
    assert np.mean(marginal) < 0.7


@pytest.mark.parametrize("alpha", [0.07, 0.1, 0.23])
def test_mondrian_sets_equal_those_of_crepes(alpha):
    crepes = pytest.importorskip("crepes")
    rng = np.random.default_rng(1)
    (_, y, scores), (p, _, _) = draw(rng, 200), draw(rng, 100)
    theirs = crepes.ConformalClassifier().fit(scores, bins=y)
    p_values = np.column_stack(
        [theirs.predict_p(nonconformity(p), bins=np.full(len(p), c), smoothing=False)[:, c] for c in range(3)]
    )
    ours = prediction_sets(p, class_thresholds(scores, y, 3, alpha))
    np.testing.assert_array_equal(ours, with_likeliest(p_values > alpha, p))


def test_a_class_of_18_cannot_support_95_percent_and_the_user_is_told():
    codes = np.repeat([0, 1], [18, 19])
    assert class_thresholds(np.arange(37.0), codes, 2, 0.05).tolist() == [np.inf, 36]
    assert "need 19 calibration samples a class, and a has 18." in shortfall({"a": 18, "b": 19}, 0.05)
    assert shortfall({"a": 18, "b": 19}, 0.1) == ""


@given(n=st.integers(0, 60), alpha=st.sampled_from([0.01, 0.05, 0.1, 0.2, 0.25, 0.5]))
def test_equal_weights_and_equal_costs_give_the_split_threshold(n, alpha):
    scores = np.random.default_rng(n).random(n)
    expected = conformal_threshold(scores, alpha)
    assert weighted_threshold(scores, np.full(n, 0.3), np.array([0.3]), alpha)[0] == expected
    assert risk_threshold(scores, np.ones(n), alpha) == expected


@pytest.mark.parametrize("known", [True, False])
def test_weights_restore_coverage_under_covariate_shift(known):
    rng = np.random.default_rng(2)
    weighted, plain = [], []
    for _ in range(300 if known else 60):
        x, new = rng.normal(0, 1, 300), rng.normal(1, 1, 200)
        scores, new_scores = (np.exp(v) * rng.random(len(v)) for v in (x, new))
        ratios = (np.exp(x), np.exp(new)) if known else density_ratios(x[:, None], new[:, None])
        limits = weighted_class_thresholds(scores, np.zeros(300), 1, *ratios, 0.1)[:, 0]
        weighted.append(np.mean(new_scores <= limits))
        plain.append(np.mean(new_scores <= conformal_threshold(scores, 0.1)))
    # Estimated weights are capped, which gives up a little of the guarantee.
    assert (0.895 if known else 0.86) < np.mean(weighted) < 0.95
    assert np.mean(plain) < 0.75


def test_risk_control_bounds_the_expected_cost_with_little_to_spare():
    rng = np.random.default_rng(3)
    costs, losses = np.array([0.1, 0.5, 1.0]), []
    for _ in range(500):
        (_, y, scores), (_, truth, new) = draw(rng, 150), draw(rng, 200)
        losses.append(np.mean(costs[truth] * (new > risk_threshold(scores, costs[y], 0.05))))
    assert 0.05 - 2 / 151 < np.mean(losses) < 0.051


def cv_plus(X, y, new, folds, alpha, by_class=False):
    models = [LogisticRegression().fit(X[train], y[train]) for train, _ in folds]
    held_out = [model.predict_proba(X[test]) for model, (_, test) in zip(models, folds, strict=True)]
    test = [model.predict_proba(new) for model in models]
    return cv_plus_sets(held_out, [y[rows] for _, rows in folds], test, alpha, by_class), np.mean(
        test, axis=0
    )


def three_classes(n, seed):
    return make_classification(n, 6, n_informative=4, n_classes=3, flip_y=0.2, random_state=seed)


def test_cv_plus_sets_equal_those_of_mapie():
    mapie = pytest.importorskip("mapie.classification")
    X, y = three_classes(220, 0)
    folds = KFold(5)
    theirs = mapie.CrossConformalClassifier(LogisticRegression(), 0.9, "lac", cv=folds)
    _, sets = theirs.fit_conformalize(X[:120], y[:120]).predict_set(X[120:], agg_scores="crossval")
    ours, p = cv_plus(X[:120], y[:120], X[120:], list(folds.split(X[:120])), 0.1)
    np.testing.assert_array_equal(ours, with_likeliest(sets[:, :, 0], p))


@pytest.mark.parametrize("by_class", [False, True])
def test_cv_plus_covers(by_class):
    covered = []
    for seed in range(30):
        X, y = three_classes(400, seed)
        sets, _ = cv_plus(X[:120], y[:120], X[120:], list(KFold(4).split(X[:120])), 0.1, by_class)
        covered.append([sets[y[120:] == c, c].mean() for c in range(3)])
    assert 0.88 < np.mean(covered) < 0.95
    assert np.mean(covered, axis=0).min() > 0.87
