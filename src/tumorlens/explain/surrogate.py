"""LIME for tables (Ribeiro et al. 2016): a weighted linear model around one sample."""

import numpy as np
import pandas as pd

from tumorlens.explain.probe import Probe, progress

KERNEL_WIDTH = 0.75
RIDGE = 1.0


def lime_weights(probe: Probe, rows: np.ndarray, n_draws: int = 2000, seed: int = 0) -> pd.DataFrame:
    """How much each gene's lying in the sample's own quartile adds to its call (rows, genes).

    The quartiles, kernel and ridge are the lime package's defaults. Values are drawn from the cohort's own.
    """
    rng = np.random.default_rng(seed)
    n, width = probe.values.shape
    quartile = np.ceil(4 * probe.X[probe.genes].rank(method="min", pct=True)).fillna(0).to_numpy()
    weights = []
    for row in progress(rows, "LIME"):
        donors = rng.integers(n, size=(n_draws, width))
        donors[0] = row
        alike = np.take_along_axis(quartile, donors, axis=0) == quartile[row]
        support = probe.support(row, np.take_along_axis(probe.values, donors, axis=0))
        nearness = np.exp(-(~alike).sum(axis=1) / (2 * KERNEL_WIDTH**2 * width))
        centred = alike - np.average(alike, axis=0, weights=nearness)
        weighted = centred.T * nearness
        weights.append(np.linalg.solve(weighted @ centred + RIDGE * np.eye(width), weighted @ support))
    return pd.DataFrame(weights, probe.X.index[rows], probe.genes)
