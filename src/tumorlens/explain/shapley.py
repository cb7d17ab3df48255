"""Shapley values of any model, from random orders of the genes (Strumbelj and Kononenko 2014)."""

import numpy as np
import pandas as pd

from tumorlens.explain.probe import Probe, progress


def shapley_values(probe: Probe, n_orders: int = 8, seed: int = 0) -> pd.DataFrame:
    """Each gene's share (samples, genes) of how much surer a sample's call is than with others' values.

    This is what KernelSHAP estimates, but each order takes one background sample instead of all of them.
    An order is walked forwards and backwards, which makes interactions of two genes exact.
    """
    rng = np.random.default_rng(seed)
    n, width = probe.values.shape
    shares = np.empty((n, width))
    for row in progress(range(n), "SHAP"):
        turns = rng.random((n_orders, width)).argsort(axis=1)
        turns = np.vstack([turns, width - 1 - turns])
        donors = probe.values[np.tile(np.resize(rng.permutation(n), n_orders), 2)]
        moved = turns[:, None, :] < np.arange(width + 1)[:, None]
        steps = np.where(moved, probe.values[row], donors[:, None, :]).reshape(-1, width)
        gains = np.diff(probe.support(row, steps).reshape(len(turns), -1))
        shares[row] = np.take_along_axis(gains, turns, axis=1).mean(axis=0)
    return pd.DataFrame(shares, probe.X.index, probe.genes)
