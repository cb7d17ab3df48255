from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression

from tumorlens.explain import probe as probe_module
from tumorlens.explain.consensus import METHODS, agreement, combine, consensus, known_against_new
from tumorlens.explain.deletion import deletion_test
from tumorlens.explain.effort import Effort
from tumorlens.explain.permutation import permutation_losses
from tumorlens.explain.probe import Probe, log_odds
from tumorlens.explain.shapley import shapley_values
from tumorlens.explain.surrogate import lime_weights

WEIGHTS = np.array([3.0, -2.0, 1.2, 0.6, 0.0])
GENES = list("abcde")


def two_classes(logit):
    return np.column_stack([expit(-logit), expit(logit)])


def linear(X):
    return two_classes(np.nan_to_num(np.asarray(X)) @ WEIGHTS)


def cohort(n=200, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 5)), columns=GENES)
    return X, (rng.random(n) < linear(X)[:, 1]).astype(int)


def test_shapley_values_approach_those_of_every_order():
    X = cohort(6)[0][GENES[:3]]

    def predict(rows):
        a, b, c = np.asarray(rows).T
        return two_classes(a * b * c + a - np.abs(b))

    values, exact = X.to_numpy(), np.zeros(3)
    call = predict(X)[0].argmax()
    for order in permutations(range(3)):
        rows = values.copy()
        for gene in order:
            before = predict(rows)[:, call].mean()
            rows[:, gene] = values[0, gene]
            exact[gene] += (predict(rows)[:, call].mean() - before) / 6
    found = shapley_values(Probe(predict, X, list(X)), n_orders=3000).iloc[0]
    np.testing.assert_allclose(found, exact, atol=0.003)
    assert found.sum() == pytest.approx(exact.sum())


@given(st.integers(0, 1000))
def test_shapley_values_of_a_linear_model_are_its_centred_terms(seed):
    X, _ = cohort(7, seed)
    found = shapley_values(Probe(linear, X, GENES[:4], "log_odds"), n_orders=7, seed=seed)
    towards_call = np.sign(X @ WEIGHTS).to_numpy()[:, None]
    np.testing.assert_allclose(found, ((X - X.mean()) * WEIGHTS * towards_call)[GENES[:4]], atol=1e-8)


def test_lime_matches_the_lime_package():
    lime = pytest.importorskip("lime.lime_tabular")
    X, _ = cohort(1000)
    explainer = lime.LimeTabularExplainer(X.to_numpy(), random_state=0)
    ours = lime_weights(Probe(linear, X, GENES), np.arange(3), 20_000)
    for row in range(3):
        call = linear(X)[row].argmax()
        theirs = explainer.explain_instance(X.to_numpy()[row], linear, labels=[call], num_samples=20_000)
        np.testing.assert_allclose(ours.iloc[row], [w for _, w in sorted(theirs.as_map()[call])], atol=0.03)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_permutation_losses_match_scikit_learn(n_classes):
    X, codes = cohort()
    codes = np.where((X["c"] > 1) & (n_classes == 3), 2, codes)
    model = LogisticRegression().fit(X, codes)

    def benefit(model, X, y):
        p = model.predict_proba(X) >= 0.3
        scores = [(p[y == c, c].sum() - p[y != c, c].sum() * 3 / 7) / len(y) for c in range(n_classes)]
        return scores[0] if n_classes == 2 else sum(scores)

    scoring = {"permutation": "roc_auc_ovr", "log_loss": "neg_log_loss", "decision_curve": benefit}
    theirs = permutation_importance(model, X, codes, scoring=scoring, n_repeats=4, random_state=3)
    probe = Probe(model.predict_proba, X, GENES)
    ours = permutation_losses(probe, codes, Effort(repeats=4, seed=3))
    np.testing.assert_allclose(ours["log_loss"], theirs["log_loss"].importances_mean, atol=1e-9)
    np.testing.assert_allclose(ours["permutation"], theirs["permutation"].importances_mean, atol=2e-3)
    lost = theirs["decision_curve"].importances
    np.testing.assert_allclose(ours["decision_curve"], lost.mean(axis=1).clip(0), atol=1e-9)
    once = permutation_losses(probe, codes, Effort(repeats=4, decision_repeats=1, seed=3))
    np.testing.assert_allclose(once["decision_curve"], lost[:, 0].clip(0), atol=1e-9)
    assert ours.loc["a", "permutation_low"] > 0 >= ours.loc["e", "permutation_low"]


def test_the_consensus_orders_genes_by_weight_in_few_calls():
    (X, codes), calls = cohort(), []
    table = consensus(lambda rows: calls.append(len(rows)) or linear(rows), X, codes, GENES[::-1], Effort())
    assert list(table.index) == GENES
    assert table["consensus"].between(0, 1).all() and table["consensus"].iloc[0] == 1
    assert agreement(table).min(axis=None) > 0.9
    assert sum(calls) / len(calls) > 100
    groups = known_against_new(table.assign(known=[True, True, False, False, False]))
    assert (groups["known"], groups["new"], groups["p"]) == (2, 3, pytest.approx(0.2))


def test_a_method_that_ties_every_gene_does_not_order_them():
    table = combine(pd.DataFrame(dict.fromkeys(METHODS, (1, 3, 2)), list("xyz")).assign(decision_curve=0))
    assert table["consensus"].to_dict() == {"y": 0.875, "z": 0.5, "x": 0.125}
    assert agreement(table)["Decision curve"].isna().all()


def test_batch_size_changes_nothing(monkeypatch):
    X, codes = cohort(40)
    whole = consensus(linear, X, codes, GENES, Effort(lime_samples=2))
    monkeypatch.setattr(probe_module, "CELLS_A_CALL", 1)
    pd.testing.assert_frame_equal(consensus(linear, X, codes, GENES, Effort(lime_samples=2)), whole)


def test_log_odds_survive_probabilities_that_round_to_one():
    assert log_odds(np.array([[1.0, 1e-40, 1e-40]]), np.array([0]))[0] == pytest.approx(np.log(0.5e40))


def test_deletion_removes_the_best_gene_that_is_present():
    X = pd.DataFrame([[1.0, -1, 1, 1, 1], [np.nan, -1, 1, 1, 1]], columns=GENES)
    table = deletion_test(linear, X, {"true": X.fillna(9) * WEIGHTS}, [1]).set_index("ranking")
    assert table.loc["true", "log_odds"] == pytest.approx((3 + 2) / 2)
    assert table.loc["true", "fall"] == pytest.approx((expit(6.8) - expit(1.8)) / 2)
    assert table.loc["random", "fall"] < table.loc["true", "fall"]
