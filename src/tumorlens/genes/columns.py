"""Pick genes out of a frame of samples."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def take_genes(X: pd.DataFrame, genes: Sequence[str] | pd.Index) -> np.ndarray:
    """A new array (samples, genes), NaN where ``X`` lacks the gene. ``reindex`` is several times slower."""
    at, values = X.columns.get_indexer(genes), X.to_numpy()
    if not X.shape[1]:
        return np.full((len(X), len(at)), np.nan, dtype=np.float32)
    # `take` would first copy a matrix that is not laid out by rows.
    taken = values.take(at, axis=1) if values.flags.c_contiguous else values[:, at]
    taken = taken.astype(values.dtype if values.dtype.kind == "f" else float, order="C", copy=False)
    taken[:, at < 0] = np.nan
    return taken
