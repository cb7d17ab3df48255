"""Familiar marker genes, and their usual range in each type that a model was trained on."""

from functools import cache

import numpy as np
import pandas as pd

from tumorlens.genes.columns import take_genes
from tumorlens.genes.table import gene_table
from tumorlens.model.tumour_types import MARKER_GENES, tumour_type

# On a panel, "per million" depends on the panel, so ranges would not carry over to other files.
WHOLE_TRANSCRIPTOME = 8000
# Quantiles of fewer samples would be individual patients' values.
MIN_SAMPLES = 10

Ranges = dict[str, dict[str, list[float]]]


def is_whole(X: pd.DataFrame) -> np.ndarray:
    gaps = [np.count_nonzero(np.isnan(row)) for row in X.to_numpy()]
    return X.shape[1] - np.array(gaps, dtype=int) >= WHOLE_TRANSCRIPTOME


def coding_tpm(X: pd.DataFrame, genes: list[str]) -> pd.DataFrame:
    """``genes`` per million nuclear protein-coding transcripts, which library preparation changes least."""
    counted = np.flatnonzero(_nuclear_coding().get_indexer(X.columns) >= 0)
    # A row at a time stays in the processor's cache. fmax turns a missing value into zero.
    total = np.array([np.fmax(row.take(counted), 0).sum(dtype=float) for row in X.to_numpy()])
    total[~is_whole(X)] = np.nan
    return pd.DataFrame(take_genes(X, genes) * (1e6 / np.maximum(total, 1e-9))[:, None], X.index, genes)


@cache
def _nuclear_coding() -> pd.Index:
    coding = gene_table().index[gene_table()["coding"] == 1]
    return coding[~coding.str.startswith("MT-")]


def marker_ranges(X: pd.DataFrame, y: pd.Series) -> Ranges:
    """For each class, the 10th, 50th and 90th percentile of its markers."""
    ranges: Ranges = {}
    for label, tpm in coding_tpm(X, MARKER_GENES).groupby(y.to_numpy()):
        own = tpm[tumour_type(str(label)).markers.split()].dropna(axis=1, thresh=MIN_SAMPLES)
        if not own.empty:
            ranges[str(label)] = own.quantile([0.1, 0.5, 0.9]).round(1).to_dict("list")
    return ranges
