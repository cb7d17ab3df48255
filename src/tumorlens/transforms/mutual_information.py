"""Mutual information between each gene and the class.

This is the nearest-neighbour estimator of Ross (2014), as in scikit-learn's `mutual_info_classif`.
A gene is one-dimensional, so sorting finds the neighbours and no tree is built for each gene and class.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma

BLOCK_VALUES = 2_000_000


def mutual_information(X: ArrayLike, y: ArrayLike, *, n_neighbors: int = 3, seed: int = 0) -> np.ndarray:
    """Return one non-negative value in nats for each column of `X` (samples x genes, no NaN)."""
    values = np.asarray(X)
    _, codes, sizes = np.unique(np.asarray(y), return_inverse=True, return_counts=True)
    # A class of one has no neighbour to measure from.
    usable = sizes[codes] > 1
    if not usable.any():
        return np.zeros(values.shape[1])
    classes = [np.flatnonzero(codes[usable] == code) for code in np.flatnonzero(sizes > 1)]
    rng = np.random.RandomState(seed)
    width = max(1, BLOCK_VALUES // len(values))
    blocks = (_untie(values[:, start : start + width], rng) for start in range(0, values.shape[1], width))
    return np.concatenate([_estimate(block[usable].T, classes, n_neighbors) for block in blocks])


def _untie(values: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    values = values.astype(np.float64)
    spread = values.std(axis=0)
    values /= np.where(spread > 1e-12, spread, 1)
    return values + 1e-10 * np.maximum(1, np.abs(values).mean(axis=0)) * rng.standard_normal(values.shape)


def _estimate(genes: np.ndarray, classes: list[np.ndarray], n_neighbors: int) -> np.ndarray:
    n = genes.shape[1]
    constant = digamma(n)
    centres, radii = [], []
    for members in classes:
        k = min(n_neighbors, len(members) - 1)
        constant += len(members) / n * (digamma(k) - digamma(len(members)))
        centres.append(np.sort(genes[:, members], axis=1))
        radii.append(_kth_distance(centres[-1], k))
    centre, radius = np.hstack(centres), np.hstack(radii)
    # The k-th neighbour itself must fall outside, whichever way centre + radius rounds.
    radius = np.maximum(radius - 4 * np.spacing(np.abs(centre) + radius), 0)
    psi = digamma(np.arange(n + 1).clip(1))
    crowding = [
        psi[gene.searchsorted(high, side="right") - gene.searchsorted(low)].mean()
        for gene, low, high in zip(np.sort(centre, axis=1), centre - radius, centre + radius, strict=True)
    ]
    return np.maximum(constant - np.array(crowding), 0)


def _kth_distance(ordered: np.ndarray, k: int) -> np.ndarray:
    """A point's k nearest neighbours form a run with it: take the tightest of the k + 1 runs."""
    n = ordered.shape[1]
    padded = np.pad(ordered, ((0, 0), (k, k)), constant_values=(-np.inf, np.inf))
    best = np.full(ordered.shape, np.inf)
    for start in range(k + 1):
        reach = np.maximum(
            ordered - padded[:, start : start + n], padded[:, start + k : start + k + n] - ordered
        )
        np.minimum(best, reach, out=best)
    return best
