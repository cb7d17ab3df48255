"""Scores of class probabilities against true labels, with 95% intervals.

`probabilities` is always a frame with one row a sample, in the order of `y`, and one column a
class. A true label that has no column counts as a class that the model gave probability zero.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tumorlens.evaluation import weighted
from tumorlens.evaluation.intervals import (
    Floats,
    bootstrap_weights,
    percentile_interval,
    wilson_interval,
)

COLORECTAL: Mapping[str, str] = {"COAD": "COAD/READ", "READ": "COAD/READ"}


def accuracy(y: ArrayLike, predicted: ArrayLike) -> float:
    """The share of calls that equal the label."""
    return float(np.mean(np.asarray(y) == np.asarray(predicted)))


def merge_labels(
    y: ArrayLike, probabilities: pd.DataFrame, merged: Mapping[str, str] = COLORECTAL
) -> tuple[pd.Series, pd.DataFrame]:
    """Rename classes by `merged`, adding up the probabilities of those that now share a name."""
    labels = pd.Series([merged.get(label, label) for label in np.asarray(y)], probabilities.index)
    return labels, probabilities.rename(columns=merged).T.groupby(level=0).sum().T


def _encode(y: ArrayLike, probabilities: pd.DataFrame) -> tuple[weighted.Codes, Floats, pd.Index]:
    labels = pd.Index(np.asarray(y))
    classes = probabilities.columns.append(labels.unique().difference(probabilities.columns))
    values = probabilities.reindex(columns=classes, fill_value=0.0).to_numpy(np.float64)
    return classes.get_indexer(labels), values, classes


def _sample_then_resamples(n: int, n_boot: int, seed: int, groups: ArrayLike | None) -> Floats:
    return np.hstack([np.ones((n, 1)), bootstrap_weights(n, n_boot, seed, groups)])


def score(y: ArrayLike, probabilities: pd.DataFrame) -> dict[str, float]:
    """Every summary metric, without intervals.

    The keys are `accuracy`, `balanced_accuracy`, `log_loss`, `brier`, `calibration_error` and
    `{macro,weighted,micro}_{precision,recall,f1,auroc,auprc}`.
    """
    truth, values, _ = _encode(y, probabilities)
    metrics = weighted.overall(truth, values, np.ones((len(truth), 1)))
    return {name: float(value[0]) for name, value in metrics.items()}


def score_table(
    y: ArrayLike,
    probabilities: pd.DataFrame,
    groups: ArrayLike | None = None,
    n_boot: int = 1000,
    seed: int = 0,
) -> pd.DataFrame:
    """The metrics of `score` as rows, with columns `value`, `low` and `high`.

    Intervals come from a bootstrap of patients (`groups`). Accuracy's is widened to Wilson's
    where that reaches further, because a bootstrap of a perfect score has no width.
    """
    truth, values, _ = _encode(y, probabilities)
    n = len(truth)
    metrics = weighted.overall(truth, values, _sample_then_resamples(n, n_boot, seed, groups))
    rows = {name: (draws[0], *percentile_interval(draws[1:])) for name, draws in metrics.items()}
    value, low, high = rows["accuracy"]
    wilson = wilson_interval(round(value * n), n)
    for name in ("accuracy", "micro_precision", "micro_recall", "micro_f1"):
        rows[name] = (value, np.fmin(low, wilson[0]), np.fmax(high, wilson[1]))
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["value", "low", "high"])
    return table.rename_axis("metric")


def class_table(
    y: ArrayLike,
    probabilities: pd.DataFrame,
    groups: ArrayLike | None = None,
    n_boot: int = 1000,
    seed: int = 0,
) -> pd.DataFrame:
    """One row a true class: `n`, then precision, recall, f1, auroc and auprc with `_low`, `_high`.

    Precision and recall take Wilson intervals, which hold for rare classes; the rest are bootstrapped.
    """
    truth, values, classes = _encode(y, probabilities)
    weights = _sample_then_resamples(len(truth), n_boot, seed, groups)
    metrics = weighted.by_class(truth, values, weights)
    calls = values.argmax(axis=1)
    rows = {}
    for code in np.unique(truth):
        trials = {"recall": np.sum(truth == code), "precision": np.sum(calls == code)}
        hits = np.sum((truth == code) & (calls == code))
        row: dict[str, float] = {"n": trials["recall"]}
        for name in weighted.CLASS_METRICS:
            draws = metrics[name][code]
            row[name] = draws[0]
            row[f"{name}_low"], row[f"{name}_high"] = (
                wilson_interval(hits, trials[name]) if name in trials else percentile_interval(draws[1:])
            )
        rows[classes[code]] = row
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("label")


def confusion_table(y: ArrayLike, predicted: ArrayLike) -> pd.DataFrame:
    """Counts with true labels as rows and calls as columns, over the same sorted classes."""
    truth, calls = np.asarray(y), np.asarray(predicted)
    classes = np.union1d(truth, calls)
    table = pd.crosstab(truth, calls).reindex(index=classes, columns=classes, fill_value=0)
    return table.rename_axis(index="label", columns="call")


def calibration_error(
    confidence: ArrayLike, correct: ArrayLike, n_bins: int = weighted.CALIBRATION_BINS
) -> float:
    """Expected calibration error of probabilities for yes-or-no outcomes, in equal-width bins."""
    stated, outcome = np.asarray(confidence, dtype=float), np.asarray(correct, dtype=float)
    return float(weighted.calibration_gap(stated, outcome, np.ones((len(stated), 1)), n_bins)[0])


def reliability_table(confidence: ArrayLike, correct: ArrayLike, n_bins: int = 10) -> pd.DataFrame:
    """For each filled bin: `n`, mean `confidence`, and the `observed` rate with `low` and `high`."""
    stated = np.asarray(confidence, dtype=float)
    samples = pd.DataFrame({"confidence": stated, "observed": np.asarray(correct, dtype=float)})
    bins = samples.groupby(weighted.confidence_bins(stated, n_bins))
    table = bins.mean().assign(n=bins.size())
    table[["low", "high"]] = list(map(wilson_interval, bins["observed"].sum(), table["n"]))
    return table
