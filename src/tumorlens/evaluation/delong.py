"""DeLong's test between two AUROCs on the same samples, by mid-ranks (Sun and Xu 2014)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats


def _placements(positive: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each case the share of controls below it, and for each control the share of cases above it."""
    ranks = stats.rankdata(scores)
    cases = (ranks[positive] - stats.rankdata(scores[positive])) / np.sum(~positive)
    controls = 1 - (ranks[~positive] - stats.rankdata(scores[~positive])) / np.sum(positive)
    return cases, controls


def delong_test(positive: ArrayLike, a: ArrayLike, b: ArrayLike) -> dict[str, float]:
    """The AUROC of scores `a` minus that of `b`: `difference`, its 95% `low` and `high`, and `p`."""
    mask = np.asarray(positive, dtype=bool)
    first, second = _placements(mask, np.asarray(a)), _placements(mask, np.asarray(b))
    cases, controls = first[0] - second[0], first[1] - second[1]
    difference = float(cases.mean())
    error = float(np.sqrt(cases.var(ddof=1) / len(cases) + controls.var(ddof=1) / len(controls)))
    p = float(2 * stats.norm.sf(abs(difference) / error)) if error else float(difference == 0)
    half = float(stats.norm.ppf(0.975)) * error
    return {"difference": difference, "low": difference - half, "high": difference + half, "p": p}
