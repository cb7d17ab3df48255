import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import metrics as sk

from tumorlens.evaluation import metrics, weighted
from tumorlens.evaluation.intervals import bootstrap_weights


def draw(seed, n=120, n_classes=4):
    """Labels drawn from the probabilities, which are therefore calibrated, and full of ties."""
    rng = np.random.default_rng(seed)
    values = special.softmax(rng.integers(0, 4, (n, n_classes)).astype(float), axis=1)
    codes = (values.cumsum(axis=1) < rng.random((n, 1))).sum(axis=1)
    classes = np.array(list("ABCDEF")[:n_classes])
    return classes[codes], pd.DataFrame(values, columns=classes)


@given(st.integers(0, 1000), st.integers(2, 6))
def test_weighted_metrics_match_scikit_learn(seed, n_classes):
    y, probabilities = draw(seed, n_classes=n_classes)
    values, calls = probabilities.to_numpy(), probabilities.idxmax(axis=1)
    one_hot = y[:, None] == probabilities.columns.to_numpy()
    weights = bootstrap_weights(len(y), 1, seed)
    found = weighted.overall(one_hot.argmax(axis=1), values, weights)
    drawn = {"sample_weight": weights[:, 0]}
    expected = {
        "accuracy": sk.accuracy_score(y, calls, **drawn),
        "balanced_accuracy": sk.balanced_accuracy_score(y, calls, **drawn),
        "log_loss": sk.log_loss(y, values, **drawn),
        "brier": sk.brier_score_loss(y, values, **drawn),
    }
    for average in ("macro", "micro", "weighted"):
        options = {"average": average, **drawn}
        scores = sk.precision_recall_fscore_support(y, calls, zero_division=0, **options)[:3]
        scores += (sk.roc_auc_score(one_hot, values, **options),)
        scores += (sk.average_precision_score(one_hot, values, **options),)
        expected |= {f"{average}_{m}": s for m, s in zip(weighted.CLASS_METRICS, scores, strict=True)}
    assert {name: found[name][0] for name in expected} == pytest.approx(expected)


@given(st.integers(0, 50), st.integers(1, 50))
def test_wilson_interval_matches_scipy(hits, misses):
    expected = stats.binomtest(hits, hits + misses).proportion_ci(method="wilson")
    assert metrics.wilson_interval(hits, hits + misses) == pytest.approx(tuple(expected))


def test_class_table_matches_scikit_learn():
    y, probabilities = draw(1)
    table = metrics.class_table(y, probabilities)
    expected = sk.precision_recall_fscore_support(y, probabilities.idxmax(axis=1))
    np.testing.assert_allclose(table[["precision", "recall", "f1", "n"]].T, expected)
    assert (table["auroc_low"] < table["auroc"]).all() and (table["auroc"] < table["auroc_high"]).all()


def test_intervals_cover_the_population_value():
    truth = metrics.score(*draw(0, n=100_000))
    tables = [metrics.score_table(*draw(seed, n=200), n_boot=300) for seed in range(1, 101)]
    for name in ("accuracy", "macro_f1", "macro_auroc", "log_loss"):
        assert sum(t.at[name, "low"] <= truth[name] <= t.at[name, "high"] for t in tables) >= 88


def test_repeated_samples_of_a_patient_do_not_narrow_the_interval():
    y, probabilities = draw(2)
    rows = np.repeat(np.arange(len(y)), 4)
    repeated = metrics.score_table(y[rows], probabilities.iloc[rows], groups=rows)
    pd.testing.assert_series_equal(repeated.loc["brier"], metrics.score_table(y, probabilities).loc["brier"])


def test_a_perfect_score_still_has_an_interval():
    table = metrics.score_table(list("AB" * 5), pd.DataFrame({"A": [0.9, 0.1] * 5, "B": [0.1, 0.9] * 5}))
    assert table.loc["accuracy"].tolist() == pytest.approx([1, 0.7225, 1], abs=1e-4)


def test_calibration_error_is_the_known_overconfidence():
    rng = np.random.default_rng(0)
    stated = rng.uniform(0.5, 1, 50_000)
    correct = rng.random(len(stated)) < stated - 0.1
    assert metrics.calibration_error(stated, correct) == pytest.approx(0.1, abs=0.01)


def test_merging_adds_probabilities_before_the_call():
    probabilities = pd.DataFrame({"COAD": [0.3], "READ": [0.3], "STAD": [0.4]})
    assert metrics.score(["READ"], probabilities)["accuracy"] == 0
    assert metrics.score(*metrics.merge_labels(["READ"], probabilities))["accuracy"] == 1


def test_a_label_that_the_model_lacks_is_an_error():
    probabilities = pd.DataFrame({"A": [0.9, 0.2], "B": [0.1, 0.8]})
    assert metrics.score(["A", "Z"], probabilities)["accuracy"] == 0.5
    assert metrics.confusion_table(["A", "Z"], ["A", "B"]).at["Z", "B"] == 1


def test_importing_the_metrics_is_light():
    code = "import sys, tumorlens.evaluation.metrics; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "torch", "scipy.stats", "scipy.sparse"} & set(loaded)
