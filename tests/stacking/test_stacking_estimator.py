import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from tumorlens.errors import InputError
from tumorlens.methods.registry import make_estimator
from tumorlens.methods.stacking.estimator import StackingClassifier
from tumorlens.sources.simulator import simulate_cohort

QUICK = {"base_models": ["logistic", "kernel_ridge"], "trials": 1, "folds": 3, "epochs": 1}


def cohort(n=90, genes=80, seed=0, effect=2.0):
    """Gene G0 marks class A, G1 class B and G2 class C."""
    y = np.array(list("ABC"))[np.arange(n) % 3]
    logs = np.random.default_rng(seed).normal(0, 0.5, (n, genes))
    logs[np.arange(n), np.arange(n) % 3] += effect
    return pd.DataFrame(np.exp(logs), dtype=np.float32).add_prefix("G"), y


@pytest.fixture(scope="module")
def stack():
    return StackingClassifier(trials=2, folds=3).fit(*cohort())


def margins(model, X):
    ordered = np.log(np.sort(model.predict_proba(X), axis=1))
    return ordered[:, -1] - ordered[:, -2]


def test_it_finds_the_planted_markers(stack):
    X, y = cohort(seed=1)
    assert np.mean(stack.predict(X) == y) > 0.85
    shares = stack.contributions(X).drop(columns="(baseline)")
    assert shares.groupby(stack.predict(X)).mean().idxmax(axis=1).tolist() == ["G0", "G1", "G2"]


@pytest.mark.parametrize("combiner", ["attention", "soft_vote", "logistic"])
def test_genes_account_for_the_margin(stack, combiner):
    X, _ = cohort(30, seed=1)
    model = stack.with_combiner(combiner)
    shares = model.contributions(X)
    np.testing.assert_allclose(shares.sum(axis=1), margins(model, X), atol=1e-9)
    assert shares["(baseline)"].abs().mean() < 0.2 * margins(model, X).mean()


@given(st.integers(0, 11), st.permutations(range(80)), st.integers(0, 20))
def test_a_result_needs_no_other_sample_and_no_gene_order(stack, row, order, missing):
    X, _ = cohort(12, seed=2)
    absent = X.columns[order[:missing]]
    X[absent] = np.nan
    alone = X.iloc[[row], order].drop(columns=absent).assign(EXTRA=5e5)
    np.testing.assert_allclose(stack.predict_proba(alone)[0], stack.predict_proba(X)[row], atol=1e-9)


def test_contributions_need_no_other_sample_and_skip_missing_genes(stack):
    X = cohort(12, seed=2)[0].assign(G1=np.nan)
    shares = stack.contributions(X)
    np.testing.assert_allclose(stack.contributions(X.iloc[[5]]).iloc[0], shares.iloc[5], atol=1e-9)
    assert (shares["G1"] == 0).all()


def test_it_is_restored_from_json_and_safetensors(stack, tmp_path):
    X, _ = cohort(12, seed=3)
    settings, state = json.loads(json.dumps([stack.get_params(), stack.save(tmp_path)], sort_keys=True))
    restored = StackingClassifier(**settings).restore(tmp_path, state)
    assert {path.suffix for path in tmp_path.iterdir()} == {".safetensors"}
    np.testing.assert_allclose(restored.predict_proba(X), stack.predict_proba(X), atol=1e-12)
    pd.testing.assert_frame_equal(restored.contributions(X), stack.contributions(X))
    pd.testing.assert_series_equal(restored.flag_outliers(X), stack.flag_outliers(X))


def test_a_seed_fixes_the_fit_whatever_the_gene_order():
    X, y = cohort()
    first, second = (StackingClassifier(**QUICK).fit(frame, y) for frame in (X, X.iloc[:, ::-1]))
    np.testing.assert_allclose(first.predict_proba(X), second.predict_proba(X), atol=1e-6)


def test_out_of_fold_scores_are_at_chance_on_noise_with_repeated_patients():
    """Genes chosen outside the folds, or a patient on both sides, would each put these far above a third."""
    X, y = cohort(60, genes=1500, effect=0)
    twice = np.repeat(np.arange(60), 2)
    model = StackingClassifier(**QUICK).fit(X.iloc[twice].reset_index(drop=True), y[twice], twice)
    scores, codes = model.out_of_fold_
    assert (scores.argmax(axis=2) == codes[:, None]).mean(axis=0).max() < 0.5
    assert model.predict_proba(cohort(30, 1500, seed=1, effect=0)[0]).max(axis=1).mean() < 0.5


def test_outliers_leave_training_but_not_prediction():
    X, y = cohort()
    X *= np.random.default_rng(0).lognormal(0, 2, 80).astype(np.float32)
    X.iloc[4] = X.iloc[4].to_numpy()[::-1]
    model = StackingClassifier(**QUICK, drop_outliers=True).fit(X, y)
    assert len(model.models_["kernel_ridge"].arrays_["centres"]) == 89
    assert len(model.out_of_fold_[1]) == len(model.predict(X)) == 90
    assert np.flatnonzero(model.flag_outliers(X)).tolist() == [4]


def test_a_class_that_is_all_outliers_is_kept():
    X, y = cohort()
    X *= np.random.default_rng(0).lognormal(0, 2, 80).astype(np.float32)
    X.iloc[:6], y[:6] = X.iloc[:6].to_numpy()[:, ::-1], "D"
    model = StackingClassifier(**QUICK, drop_outliers=True).fit(X, y)
    assert model.flag_outliers(X)[:6].all()
    assert (model.predict(X[:6]) == "D").all()


@pytest.mark.parametrize("labels", ["AABB", "AAABBBC"])
def test_the_smallest_cohorts_train(labels):
    X, _ = cohort(len(labels))
    model = StackingClassifier(trials=2, base_settings={"perceptron": {"epochs": 2}}).fit(X, list(labels))
    for combined in (model, model.with_combiner("logistic")):
        np.testing.assert_allclose(combined.predict_proba(X).sum(axis=1), 1)


def test_a_fold_of_one_class_is_explained():
    with pytest.raises(InputError, match="two classes"):
        StackingClassifier(**QUICK).fit(cohort(5)[0], list("AAAAB"))


def test_settings_are_fixed_chosen_or_searched():
    given = {
        "kernel_ridge": {"gamma": 0.2, "penalty": [0.3, 0.4]},
        "logistic": {"C": {"low": 2.0, "high": 3.0}},
    }
    model = StackingClassifier(**QUICK | {"trials": 3}, base_settings=given).fit(*cohort())
    assert model.chosen_["kernel_ridge"] in ({"gamma": 0.2, "penalty": 0.3}, {"gamma": 0.2, "penalty": 0.4})
    assert model.trials_["logistic"]["C"].between(2, 3).tolist() == [True] * 3
    assert model.chosen_["logistic"]["C"] == model.trials_["logistic"].sort_values("value")["C"].iloc[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"base_models": ["svm", "forest"]}, "random_forest"),
        ({"base_models": []}, "at least 1"),
        ({"base_settings": {"svm": {"gama": 1}}}, "Did you mean 'stacking.base_settings.svm.gamma'"),
        ({"base_settings": {"svm": {"C": -1}}}, "greater than 0"),
        ({"base_settings": {"svm": {"C": {"low": 5, "high": 1}}}}, "a range such as"),
        ({"base_settings": {"hpaae": {"widht": 8}}}, "Did you mean"),
    ],
)
def test_a_bad_setting_fails_before_training(settings, message):
    with pytest.raises(InputError, match=message):
        make_estimator("stacking", settings)


def test_hpaae_joins_as_a_base_model(tmp_path):
    counts, labels = simulate_cohort(12, 300, types=("BRCA", "COAD", "GBM"))
    X = counts.div(counts.sum(axis=1), axis=0).astype(np.float32) * 1e6
    settings = QUICK | {"base_models": ["logistic", "hpaae"], "folds": 2, "max_genes": 20}
    settings["base_settings"] = {"hpaae": {"max_epochs": 3, "final_epochs": 3, "width": 16}}
    model = StackingClassifier(**settings).fit(X, labels["label"])
    restored = StackingClassifier(**settings).restore(tmp_path, json.loads(json.dumps(model.save(tmp_path))))
    own = restored.models_["hpaae"].model_.predict_proba(X)
    np.testing.assert_allclose(softmax(model.base_scores(X)[:, 1].numpy(), axis=1), own, atol=1e-5)
    shares = restored.contributions(X)
    np.testing.assert_allclose(shares.sum(axis=1), margins(model, X), atol=1e-4)
    assert (shares.abs().sum() > 0).sum() > 100
