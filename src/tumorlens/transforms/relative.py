"""Log expression relative to the sample's own typical gene."""

import numpy as np
import pandas as pd

# Platforms differ most in what they report for a silent gene, so values flatten below this share.
FLOOR = 0.05


def relative_log(X: pd.DataFrame) -> pd.DataFrame:
    """log2 of linear values over their row's geometric mean. A row with no signal is all missing."""
    values = np.ascontiguousarray(X.to_numpy(np.float64)).clip(0)
    measured = np.isfinite(values).sum(axis=1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = values / (np.nansum(values, axis=1, keepdims=True) / measured)
        typical = np.exp(np.nansum(np.log(values + 0.01), axis=1, keepdims=True) / measured)
    return pd.DataFrame(np.log2(values / typical + FLOOR), X.index, X.columns)
