import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tumorlens.evaluation.baseline import LogisticBaseline
from tumorlens.evaluation.crossval import out_of_fold
from tumorlens.evaluation.search import run_search, tune
from tumorlens.evaluation.splits import patient_folds

SPACE = {"x": {"low": -5.0, "high": 5.0}, "n": {"low": 1, "high": 3}, "kind": ["a", "b"]}


def cohort(n_classes=3):
    rng = np.random.default_rng(0)
    codes = np.arange(90) % n_classes
    values = np.exp(rng.normal(size=(90, 12)) + rng.normal(size=(n_classes, 12))[codes])
    X = pd.DataFrame(1e6 * values / values.sum(axis=1, keepdims=True), columns=list("abcdefghijkl"))
    return X, np.array(list("ABC"))[codes]


def bowl(params, fold):
    return (params["x"] - 2) ** 2


@pytest.mark.parametrize("n_classes", [2, 3])
def test_out_of_fold_baseline_matches_scikit_learn(n_classes):
    X, y = cohort(n_classes)
    folds = patient_folds(y, None, 3)
    plain = make_pipeline(StandardScaler(), LogisticRegression())
    expected = cross_val_predict(plain, np.log1p(X), y, cv=folds, method="predict_proba")
    np.testing.assert_allclose(out_of_fold(LogisticBaseline(C=1.0), X, y, folds), expected, atol=5e-3)


def test_a_class_missing_from_training_gets_probability_zero():
    X, y = cohort()
    y[0] = "Z"
    assert out_of_fold(LogisticBaseline(), X, y, patient_folds(y, None, 3)).at[0, "Z"] == 0


def test_baseline_ignores_gene_order():
    X, y = cohort()
    model = LogisticBaseline().fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X[X.columns[::-1]]), model.predict_proba(X), atol=1e-6)


def test_search_finds_the_minimum_and_prunes():
    result = run_search(bowl, SPACE, 30, 3, first={"x": -4.0})
    assert result.params["x"] == pytest.approx(2, abs=0.4)
    assert result.trials.at[0, "x"] == -4
    assert "pruned" in set(result.trials["state"])


@pytest.mark.parametrize(("at_once", "repeated"), [(1, 1), (4, 3)])
def test_an_interrupted_search_ends_like_an_uninterrupted_one(tmp_path, at_once, repeated):
    seen = []

    def interrupted(params, fold):
        seen.append(params)
        if len(seen) == 7:
            raise KeyboardInterrupt
        return bowl(params, fold)

    with pytest.raises(KeyboardInterrupt):
        run_search(interrupted, SPACE, 10, at_once=at_once, storage=tmp_path / "study.db")
    resumed = run_search(interrupted, SPACE, 10, at_once=at_once, storage=tmp_path / "study.db")
    assert len(seen) == 10 + repeated
    pd.testing.assert_frame_equal(resumed.trials, run_search(bowl, SPACE, 10, at_once=at_once).trials)


def test_a_stored_study_is_not_reused_for_other_labels(tmp_path):
    X, y = cohort()
    space, folds = {"C": {"low": 0.01, "high": 10.0, "log": True}}, patient_folds(y, None, 2)
    options = {"n_trials": 2, "metric": "accuracy", "storage": tmp_path / "study.db"}
    real = tune(LogisticBaseline(C=1.0), space, X, y, folds, **options)
    shuffled = tune(LogisticBaseline(C=1.0), space, X, np.sort(y), folds, **options)
    assert real.value > 0.85 and shuffled.value < 0.55
