import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score

from tumorlens.errors import InputError
from tumorlens.methods.stacking.estimator import StackingClassifier
from tumorlens.pipelines.stacking import nodes
from tumorlens.sources.simulator import simulate_cohort
from tumorlens.studies.stacking.comparison import Tables, task_labels
from tumorlens.studies.stacking.names import ATTENTION, BASELINE, CLASSICAL, SOFT_VOTE
from tumorlens.studies.stacking.settings import StackingStudy
from tumorlens.studies.stacking.summary import error_overlap

SETTINGS = {"base_models": ["logistic", "svm"], "folds": 2, "epochs": 1}
STUDY = StackingStudy(tasks=["all_types", "shuffled_labels"], n_folds=2, curve_shares=[0.5])


@pytest.fixture(scope="module")
def cohort():
    counts, labels = simulate_cohort(24, 150, types=("BRCA", "COAD", "GBM", "KIRC"))
    return counts.astype(np.float32), labels.assign(patient=labels.index)


@pytest.fixture(scope="module")
def tables(cohort):
    return Tables(*nodes.cross_validate(*cohort, SETTINGS, STUDY))


def test_each_model_calls_each_sample_once(cohort, tables):
    calls = tables.calls.query("task == 'all_types'")
    counts = pd.crosstab(calls["sample_id"], calls["model"])
    assert set(counts) == {ATTENTION, SOFT_VOTE, CLASSICAL, "Logistic", "SVM", BASELINE}
    assert counts.shape[0] == len(cohort[0])
    assert (counts == 1).all(axis=None)


def test_the_summary_matches_scikit_learn_and_shuffled_labels_score_at_chance(tables):
    summary = nodes.summarise(tables.calls).set_index(["task", "model"])
    for key, calls in tables.calls.groupby(["task", "model"]):
        row = summary.loc[key]
        assert row["accuracy"] == pytest.approx(accuracy_score(calls["label"], calls["call"]))
        assert row["macro_f1"] == pytest.approx(f1_score(calls["label"], calls["call"], average="macro"))
    assert summary.loc[("all_types", ATTENTION), "accuracy"] > 0.8
    assert summary.loc[("shuffled_labels", ATTENTION), "accuracy_low"] < 0.25


def test_the_report_holds_the_papers_analyses(cohort, tables):
    page = nodes.write_report(cohort[1], STUDY, nodes.summarise(tables.calls), *tables)
    for words in ("simulated", "Friedman", "Learning curves", "each head attends", "Shuffled labels"):
        assert words in page
    assert page.count("<img") == 6


def test_error_overlap_is_the_jaccard_index():
    calls = pd.DataFrame({"model": ["SVM"] * 4 + ["XGBoost"] * 4, "call": list("BBAA" + "ABBA")})
    overlap = error_overlap(calls.assign(label="A", split=0, sample_id=list("wxyz") * 2))
    np.testing.assert_allclose(overlap, [[1, 1 / 3], [1 / 3, 1]])


def test_the_five_type_task_joins_the_lung_cancers():
    labels = pd.DataFrame({"label": ["LUAD", "lusc", "BRCA", "KIRC", "STAD", "CESC", "LIHC"]})
    assert " ".join(task_labels("five_types", labels, 0)["label"]) == "LUNG LUNG BRCA STAD CESC LIHC"
    with pytest.raises(InputError, match="needs CESC, LIHC"):
        task_labels("five_types", labels[:5], 0)


def test_tabnet_learns(cohort):
    pytest.importorskip("pytorch_tabnet")
    from tumorlens.studies.stacking.tabnet import TabNetClassifier

    X, labels = cohort
    model = TabNetClassifier(StackingClassifier(max_genes=12).selection, epochs=60).fit(
        X[::2], labels["label"][::2]
    )
    assert np.mean(model.classes_[model.predict_proba(X[1::2]).argmax(axis=1)] == labels["label"][1::2]) > 0.5
