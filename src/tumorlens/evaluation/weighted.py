"""Classification metrics under many sample weightings at once, which makes the bootstrap quick.

`weights` has one row a sample and one column a weighting; every result ends in that axis.
"""

import numpy as np
import scipy  # loads scipy.sparse on first use, so importing the metrics stays cheap
from numpy.typing import NDArray

from tumorlens.evaluation.intervals import Floats

Codes = NDArray[np.intp]
CALIBRATION_BINS = 15
CLASS_METRICS = ("precision", "recall", "f1", "auroc", "auprc")


def _bin_sums(bins: Codes, n_bins: int, weights: Floats, values: Floats | None = None) -> Floats:
    """Weighted totals in each bin. `bins` has one row a sample and may list several bins a row."""
    samples = np.repeat(np.arange(len(bins)), bins.size // len(bins))
    data = np.ones(bins.size) if values is None else values.ravel()
    members = scipy.sparse.csr_array((data, (bins.ravel(), samples)), shape=(n_bins, len(bins)))
    return np.asarray(members @ weights)


def _ratio(top: Floats, bottom: Floats, empty: float = np.nan) -> Floats:
    return np.asarray(np.divide(top, bottom, out=np.full(np.shape(top), empty), where=bottom > 0))


def _areas(positive: NDArray[np.bool_], scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """AUROC, with ties counted half, and average precision."""
    # Both curves only rise at a positive's score, so the others matter by the gap they fall in.
    steps = np.unique(-scores[positive])
    bins = np.searchsorted(steps, -scores, "left") + np.searchsorted(steps, -scores, "right")
    hits = _bin_sums(bins, 2 * len(steps) + 1, weights, positive.astype(np.float64))[1::2]
    others = _bin_sums(bins, 2 * len(steps) + 1, weights, (~positive).astype(np.float64))
    true, false = hits.cumsum(axis=0), others.cumsum(axis=0)[1::2]
    n_positive, n_negative = hits.sum(axis=0), others.sum(axis=0)
    beaten = n_negative - false + others[1::2] / 2
    auroc = _ratio((hits * beaten).sum(axis=0), n_positive * n_negative)
    return auroc, _ratio((hits * _ratio(true, true + false, 0.0)).sum(axis=0), n_positive)


def confidence_bins(confidence: Floats, n_bins: int) -> Codes:
    """The equal-width bin of each probability."""
    return np.minimum((confidence * n_bins).astype(np.intp), n_bins - 1)


def calibration_gap(confidence: Floats, correct: Floats, weights: Floats, n_bins: int) -> Floats:
    """Expected calibration error."""
    gaps = _bin_sums(confidence_bins(confidence, n_bins), n_bins, weights, correct - confidence)
    return np.asarray(np.abs(gaps).sum(axis=0) / weights.sum(axis=0))


def by_class(truth: Codes, probabilities: Floats, weights: Floats) -> dict[str, Floats]:
    """One-against-the-rest metrics and the support `n`, each (classes, weightings)."""
    n_classes = probabilities.shape[1]
    calls = probabilities.argmax(axis=1)
    support, called = _bin_sums(truth, n_classes, weights), _bin_sums(calls, n_classes, weights)
    hits = _bin_sums(truth, n_classes, weights, (calls == truth).astype(np.float64))
    areas = [_areas(truth == c, probabilities[:, c], weights) for c in range(n_classes)]
    return {
        "n": support,
        "precision": _ratio(hits, called, 0.0),
        "recall": _ratio(hits, support),
        "f1": _ratio(2 * hits, support + called),
        "auroc": np.array([auroc for auroc, _ in areas]),
        "auprc": np.array([auprc for _, auprc in areas]),
    }


def overall(truth: Codes, probabilities: Floats, weights: Floats) -> dict[str, Floats]:
    """Every summary metric. Averages run over the classes that occur among the true labels."""
    shares = weights / weights.sum(axis=0)
    one_hot = truth[:, None] == np.arange(probabilities.shape[1])
    correct = (probabilities.argmax(axis=1) == truth).astype(np.float64)
    classes = by_class(truth, probabilities, weights)
    accuracy = correct @ weights / weights.sum(axis=0)
    # With one call a sample, micro precision, recall and F1 all equal accuracy.
    micro = [accuracy, accuracy, accuracy, *_areas(one_hot, probabilities, weights)]

    result = {"accuracy": accuracy}
    for name, pooled in zip(CLASS_METRICS, micro, strict=True):
        support = classes["n"] * np.isfinite(classes[name])
        for average, weight in (("macro", np.sign(support)), ("weighted", support)):
            total = np.nansum(classes[name] * weight, axis=0)
            result[f"{average}_{name}"] = _ratio(total, weight.sum(axis=0))
        result[f"micro_{name}"] = pooled
    result["balanced_accuracy"] = result["macro_recall"]
    result["log_loss"] = -np.log(np.maximum(probabilities[one_hot], np.finfo(float).eps)) @ shares
    # Two classes use the familiar 0 to 1 scale, as scikit-learn does.
    halve = 2 if probabilities.shape[1] == 2 else 1
    result["brier"] = ((probabilities - one_hot) ** 2).sum(axis=1) @ shares / halve
    confidence = probabilities.max(axis=1)
    result["calibration_error"] = calibration_gap(confidence, correct, weights, CALIBRATION_BINS)
    return result
