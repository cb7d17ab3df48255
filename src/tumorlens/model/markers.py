"""Familiar marker genes, and their usual range in each type that a model was trained on."""

import numpy as np
import pandas as pd

from tumorlens.genes.table import gene_table
from tumorlens.model.tumour_types import MARKER_GENES, tumour_type

# On a panel, "per million" depends on the panel, so ranges would not carry over to other files.
WHOLE_TRANSCRIPTOME = 8000
# Quantiles of fewer samples would be individual patients' values.
MIN_SAMPLES = 10

Ranges = dict[str, dict[str, list[float]]]


def is_whole(X: pd.DataFrame) -> np.ndarray:
    return np.asarray((~np.isnan(X.to_numpy())).sum(axis=1) >= WHOLE_TRANSCRIPTOME)


def coding_tpm(X: pd.DataFrame, genes: list[str]) -> pd.DataFrame:
    """``genes`` per million nuclear protein-coding transcripts, which library preparation changes least."""
    table = gene_table()
    counted = X.columns.isin(table.index[table["coding"] == 1]) & ~X.columns.str.startswith("MT-")
    values = X.to_numpy()
    total = np.sum(values, axis=1, where=counted & ~np.isnan(values), dtype=float)
    total[~is_whole(X)] = np.nan
    return X.reindex(columns=genes).mul(1e6 / np.maximum(total, 1e-9), axis=0)


def marker_ranges(X: pd.DataFrame, y: pd.Series) -> Ranges:
    """For each class, the 10th, 50th and 90th percentile of its markers."""
    ranges: Ranges = {}
    for label, tpm in coding_tpm(X, MARKER_GENES).groupby(y.to_numpy()):
        own = tpm[tumour_type(str(label)).markers.split()].dropna(axis=1, thresh=MIN_SAMPLES)
        if not own.empty:
            ranges[str(label)] = own.quantile([0.1, 0.5, 0.9]).round(1).to_dict("list")
    return ranges
