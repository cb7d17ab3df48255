"""Short digests by which a model recognises its training samples, renamed or not, without holding them."""

import hashlib

import numpy as np
import pandas as pd

from tumorlens.genes.columns import take_genes
from tumorlens.transforms.leading import largest


def fingerprints(X: pd.DataFrame, genes: list[str] | None) -> list[str]:
    """For expression, a digest of the order of the 40 most abundant of ``genes``; for text, of the text."""
    if genes is None:
        keys = [" ".join(text.casefold().split()).encode() for text in X["text"]]
    else:
        keys = []
        for start in range(0, len(X), 256):
            values = np.nan_to_num(take_genes(X.iloc[start : start + 256], genes), nan=-1.0)
            keys += [row.astype("<u4").tobytes() for row in largest(values, 40)]
    return [hashlib.blake2b(key, digest_size=6).hexdigest() for key in keys]
