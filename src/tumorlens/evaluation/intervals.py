"""Confidence intervals: Wilson for a proportion, the bootstrap for everything else."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def wilson_interval(hits: float, n: float, level: float = 0.95) -> tuple[float, float]:
    """Wilson's score interval for `hits` out of `n`; with no trials it is (0, 1)."""
    if n == 0:
        return 0.0, 1.0
    z = NormalDist().inv_cdf(0.5 + level / 2)
    centre = (hits + z * z / 2) / (n + z * z)
    half = z * (hits * (n - hits) / n + z * z / 4) ** 0.5 / (n + z * z)
    low = 0.0 if hits == 0 else centre - half
    high = 1.0 if hits == n else centre + half
    return float(low), float(high)


def bootstrap_weights(n: int, n_boot: int, seed: int = 0, groups: ArrayLike | None = None) -> Floats:
    """How often each sample is drawn in each resample, shape (n, n_boot).

    Counts instead of indices let a metric score all resamples in one matrix product.
    With `groups`, whole patients are drawn.
    """
    unit = np.arange(n) if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
    n_units = int(unit.max()) + 1
    draws = np.random.default_rng(seed).integers(n_units, size=(n_units, n_boot))
    counts = np.bincount((draws * n_boot + np.arange(n_boot)).ravel(), minlength=draws.size)
    return counts.reshape(n_units, n_boot)[unit].astype(np.float64)


def percentile_interval(draws: ArrayLike, level: float = 0.95) -> tuple[float, float]:
    """The central `level` of bootstrap draws, leaving out those where the statistic is undefined."""
    values = np.asarray(draws, dtype=np.float64)
    values = values[np.isfinite(values)]
    if values.size == 0:
        return np.nan, np.nan
    low, high = np.quantile(values, [0.5 - level / 2, 0.5 + level / 2])
    return float(low), float(high)
