"""Split-conformal prediction sets, scored on the probability of the true class (Sadinle et al. 2019)."""

import math

import numpy as np
from numpy.typing import ArrayLike

# Keeps a product such as 20 * 0.95 from being rounded up to the next rank.
_ROUNDING = 1e-9


def conformal_rank(n: int, alpha: float) -> int:
    """Which of ``n`` sorted calibration scores, counted from 1, bounds a share ``1 - alpha`` of new ones."""
    return math.ceil((n + 1) * (1 - alpha) - _ROUNDING)


def conformal_threshold(scores: ArrayLike, alpha: float) -> float:
    """The finite-sample quantile of nonconformity scores: infinite when there are too few for ``alpha``."""
    ordered = np.sort(np.asarray(scores, dtype=float))
    rank = conformal_rank(len(ordered), alpha)
    return math.inf if rank > len(ordered) else float(ordered[max(rank, 1) - 1])


def samples_needed(alpha: float) -> int:
    """The fewest calibration samples that give a finite threshold at ``alpha``."""
    return math.ceil(1 / alpha - 1 - _ROUNDING)


def nonconformity(probabilities: np.ndarray) -> np.ndarray:
    """Minus the log probability. It orders classes as ``1 - p`` does, without ties among tiny values."""
    return -np.log(np.clip(probabilities, 1e-300, None))


def prediction_sets(probabilities: np.ndarray, threshold: float | np.ndarray) -> np.ndarray:
    """Membership (samples, classes) under a threshold that broadcasts to it. The likeliest class is in."""
    sets = nonconformity(probabilities) <= threshold
    sets[np.arange(len(sets)), probabilities.argmax(axis=1)] = True
    return sets
