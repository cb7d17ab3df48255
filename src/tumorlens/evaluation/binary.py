"""Scores of one class's probability, as a clinical prediction study reports them."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from tumorlens.evaluation import weighted
from tumorlens.evaluation.intervals import bootstrap_weights, percentile_interval

QUANTILE_BINS = 10


def _calibration_slope(truth: np.ndarray, probability: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The logistic slope of the outcome on the log odds, by Newton's method for all weightings at once."""
    design = np.column_stack([np.ones(len(truth)), logit(probability.clip(1e-4, 1 - 1e-4))])
    products = (design[:, :, None] * design[:, None, :]).reshape(-1, 4)
    beta = np.zeros((weights.shape[1], 2))
    for _ in range(12):
        fitted = expit(design @ beta.T)
        curvature = ((weights * fitted * (1 - fitted)).T @ products).reshape(-1, 2, 2) + 1e-9 * np.eye(2)
        step = np.linalg.solve(curvature, ((weights * (truth[:, None] - fitted)).T @ design)[:, :, None])
        beta += step[:, :, 0]
    # Classes that separate completely have no finite slope.
    return np.where(np.abs(step[:, 1, 0]) < 1e-2, beta[:, 1], np.nan)


def binary_scores(
    positive: ArrayLike,
    probability: ArrayLike,
    groups: ArrayLike | None = None,
    n_boot: int = 2000,
    seed: int = 0,
) -> dict[str, float]:
    """Each metric, with `NAME_low` and `NAME_high` from a bootstrap of patients unless `n_boot` is 0.

    Calls are made above 0.5. The calibration error uses ten bins of equal count.
    """
    truth, stated = np.asarray(positive).astype(np.intp), np.asarray(probability, dtype=float)
    weights = np.ones((len(truth), 1))
    if n_boot:
        weights = np.hstack([weights, bootstrap_weights(len(truth), n_boot, seed, groups)])
    classes = weighted.by_class(truth, np.column_stack([1 - stated, stated]), weights)
    bins = np.searchsorted(np.quantile(stated, np.arange(1, QUANTILE_BINS) / QUANTILE_BINS), stated)
    gaps = (np.arange(QUANTILE_BINS)[:, None] == bins) * (truth - stated) @ weights
    draws = {
        **{name: classes[name][1] for name in ("auroc", "auprc", "f1")},
        "balanced_accuracy": classes["recall"].mean(axis=0),
        "sensitivity": classes["recall"][1],
        "specificity": classes["recall"][0],
        "brier": (truth - stated) ** 2 @ weights / weights.sum(axis=0),
        "calibration_error": np.abs(gaps).sum(axis=0) / weights.sum(axis=0),
        "calibration_slope": _calibration_slope(truth, stated, weights),
    }
    scores = {}
    for name, values in draws.items():
        scores[name] = float(values[0])
        if n_boot:
            scores[f"{name}_low"], scores[f"{name}_high"] = percentile_interval(values[1:])
    return scores
