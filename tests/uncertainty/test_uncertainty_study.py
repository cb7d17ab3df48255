import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from tumorlens.errors import InputError
from tumorlens.evaluation.baseline import LogisticBaseline
from tumorlens.studies.uncertainty.regimes import Trial
from tumorlens.studies.uncertainty.report import render_report
from tumorlens.studies.uncertainty.settings import UncertaintyStudy
from tumorlens.studies.uncertainty.study import study_uncertainty
from tumorlens.studies.uncertainty.summary import summarise_sets

SETTINGS = UncertaintyStudy(alphas=[0.05, 0.1], cv_folds=3, n_local=60)
EXTERNAL = np.arange(600) >= 300
CODES = np.arange(600) % 3
SAMPLES = pd.DataFrame(
    {
        "label": np.array(list("abc"))[CODES],
        "patient": np.arange(600),
        "cohort": np.where(EXTERNAL, "away", "home"),
    }
)


@pytest.fixture(scope="module")
def shifted():
    """Three classes, noisier in the external cohort, and a model fitted at home."""
    noise = np.random.default_rng(0).normal(size=(600, 12)) * np.where(EXTERNAL, 2, 1)[:, None]
    X = pd.DataFrame(2 ** (noise + np.tile(np.eye(3), 4)[CODES])).add_prefix("g")
    return LogisticBaseline(C=0.1).fit(X[~EXTERNAL], SAMPLES["label"][~EXTERNAL]), X


def test_a_shift_breaks_coverage_and_local_recalibration_restores_it(shifted):
    model, X = shifted
    before = model.predict_proba(X)
    results = study_uncertainty(model, X, SAMPLES, EXTERNAL, SETTINGS)
    table = results.table.query("alpha == 0.1").set_index(["regime", "procedure", "group"]).sort_index()
    assert table.loc[("source, enlarged", "marginal", "all"), "coverage"] < 0.8
    assert table.loc[("local", "marginal", "all"), "coverage"] == pytest.approx(0.9, abs=0.015)
    assert table.loc[("local", "Mondrian"), "coverage"][list("abc")].min() > 0.89
    assert set(table.loc["source"].index.unique(0)) == {
        "marginal",
        "Mondrian",
        "weighted",
        "CV+",
        "risk control",
    }
    abstention = table.loc[("local", "marginal"), "abstention"]
    assert abstention["under 0.5"] > abstention["0.9 or more"]
    np.testing.assert_array_equal(model.predict_proba(X), before)
    assert "are simulated" in render_report(results.table, results.notes, b"", "baseline", simulated=True)


def test_too_few_samples_a_class_are_reported(shifted):
    settings = UncertaintyStudy(alphas=[0.05], cv_folds=0, n_draws=5)
    notes = study_uncertainty(*shifted, SAMPLES, EXTERNAL, settings).notes
    assert any("typical draw from away" in note and "need 19" in note for note in notes)


def test_text_without_an_external_cohort_is_tested_on_held_out_patients():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"text": [" ".join(f"w{w}" for w in rng.integers(0, 12, 8) + 2 * c) for c in CODES]})
    model = make_pipeline(FunctionTransformer(lambda X: X["text"]), CountVectorizer(), MultinomialNB())
    table = study_uncertainty(model.fit(X, SAMPLES["label"]), X, SAMPLES, np.zeros(600, bool), SETTINGS).table
    overall = table.query("group == 'all' and alpha == 0.1")
    assert set(overall["n"]) == {180}
    assert overall["coverage"].min() > 0.84


def test_a_tiny_test_cohort_and_an_unknown_class_cost_are_refused(shifted):
    with pytest.raises(InputError, match="10 patients"):
        study_uncertainty(*shifted, SAMPLES, np.arange(600) >= 595, SETTINGS)
    with pytest.raises(InputError, match=r"class_costs\.z"):
        study_uncertainty(*shifted, SAMPLES, EXTERNAL, UncertaintyStudy(class_costs={"z": 1}))


def test_the_summary_counts_only_tested_samples():
    sets = np.array([[[1, 0], [1, 1], [1, 0], [0, 1]]], dtype=bool)
    trial = Trial("any", 0.1, sets, np.array([[True, True, True, False]]))
    summary = summarise_sets(trial, np.array([0, 0, 1, 1]), np.ones(4, bool))
    measures = [summary[name] for name in ("coverage", "abstention", "set_size", "accuracy_when_single")]
    assert measures == pytest.approx([2 / 3, 1 / 3, 4 / 3, 1 / 2])
