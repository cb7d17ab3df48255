"""ComBat batch correction (Johnson, Li and Rabinovic 2007), parametric and without covariates.

A sample's corrected values depend on the rest of its batch, so this serves studies and never a
patient's call. It also assumes that every batch holds a similar mix of classes.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tumorlens.errors import InputError

TOLERANCE = 1e-6


def combat(X: pd.DataFrame, batches: ArrayLike, reference: object = None) -> pd.DataFrame:
    """Remove each batch's shift and scale from log-scale values (samples, genes).

    With `reference`, that batch is left as it is and the others move onto it, so a model trained
    on it still applies. Missing values stay missing. A gene that does not vary in some batch is
    returned unchanged, as in sva.
    """
    batch = np.asarray(batches)
    rows = {name: batch == name for name in pd.unique(batch)}
    if reference is not None and reference not in rows:
        raise InputError(f"The reference batch {reference} is not among {', '.join(map(str, rows))}.")
    for name, members in rows.items():
        if members.sum() < 2:
            raise InputError(f"Batch {name} has one sample, and ComBat needs two. Merge or leave it out.")

    varies = np.all([X[members].max() > X[members].min() for members in rows.values()], axis=0)
    if varies.sum() < 2:
        raise InputError(f"{varies.sum()} genes vary in every batch, and ComBat needs at least two.")
    corrected = X.to_numpy(np.float64, copy=True)
    values = corrected[:, varies]

    anchors = list(rows.values()) if reference is None else [rows[reference]]
    centre = np.nanmean(values[np.any(anchors, axis=0)], axis=0)
    residuals = np.vstack([values[members] - np.nanmean(values[members], axis=0) for members in anchors])
    spread = np.sqrt(np.nanmean(residuals**2, axis=0))
    for name, members in rows.items():
        if name != reference:
            standard = (values[members] - centre) / spread
            shift, variance = _batch_effect(standard)
            corrected[np.ix_(members, varies)] = (standard - shift) / np.sqrt(variance) * spread + centre
    return pd.DataFrame(corrected, X.index, X.columns)


def _batch_effect(standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's shift and variance in one batch, shrunk towards those of all genes."""
    n = np.isfinite(standard).sum(axis=0)
    means, variances = np.nanmean(standard, axis=0), np.nanvar(standard, axis=0, ddof=1)
    prior_shift, prior_spread = means.mean(), means.var(ddof=1)
    # The inverse-gamma prior on the variances, by the method of moments.
    shape = 2 + variances.mean() ** 2 / max(variances.var(ddof=1), 1e-12)
    scale = variances.mean() * (shape - 1)

    variance = variances
    while True:
        shift = (n * prior_spread * means + variance * prior_shift) / (n * prior_spread + variance)
        squares = (n - 1) * variances + n * (means - shift) ** 2
        previous, variance = variance, (scale + squares / 2) / (n / 2 + shape - 1)
        if not np.any(np.abs(variance / previous - 1) > TOLERANCE):
            return shift, variance
