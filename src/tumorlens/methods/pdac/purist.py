"""PurIST (Rashid et al. 2020), a comparator that runs only when the user asks.

Its authors allow not-for-profit research use only, and it is under patent.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from tumorlens.errors import InputError
from tumorlens.genes.identifiers import display_name, resolve
from tumorlens.methods.pdac.moffitt import BASAL, CLASSICAL

INTERCEPT = -6.8152608566
PAIRS = {
    ("GPR87", "REG4"): 1.9936714592,
    ("KRT6A", "ANXA10"): 2.0312016996,
    ("BCAR3", "GATA6"): 1.6177361704,
    ("PTGES", "CLDN18"): 0.9216485275,
    ("ITGA3", "LGALS4"): 1.0590475537,
    ("C16orf74", "DDC"): 0.9287220185,
    ("S100A2", "SLC40A1"): 2.5045933807,
    ("KRT5", "CLRN3"): 0.4854172914,
}


def purist(X: pd.DataFrame) -> pd.DataFrame:
    """`probability` of basal-like and `label` from TPM or FPKM; empty for a sample that misses a gene."""
    genes = resolve(gene for pair in PAIRS for gene in pair)
    if absent := [display_name(str(gene)) for gene in genes if gene not in X.columns]:
        raise InputError(
            f"PurIST needs all of its 16 genes, and these are absent: {', '.join(absent)}. "
            "Give whole transcriptomes, or switch PurIST off."
        )
    values = X[genes].to_numpy(float)
    probability = expit(INTERCEPT + (values[:, ::2] > values[:, 1::2]) @ np.array(list(PAIRS.values())))
    probability[np.isnan(values).any(axis=1)] = np.nan
    label = np.select([probability > 0.5, probability <= 0.5], [BASAL, CLASSICAL], "")
    return pd.DataFrame({"probability": probability, "label": label}, X.index)
