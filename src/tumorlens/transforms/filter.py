"""The low-expression filter of H-PAAE (its equation 1)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from tumorlens.errors import InputError


@dataclass(eq=False, repr=False)
class ExpressionFilter(TransformerMixin, BaseEstimator):
    """Keep genes that reach ``min_value`` in ``min_share`` of the samples.

    Given labels, the share may be reached within any one class. Over a whole pan-cancer cohort the rule
    would drop the best markers, which one tissue alone expresses. Genes measured in less than
    ``min_measured`` of the samples go too, since their absence would name the cohort.
    """

    min_value: float = 0.5
    min_share: float = 0.2
    min_measured: float = 0.8

    def fit(self, X: pd.DataFrame, y: ArrayLike | None = None) -> Self:
        values = X.to_numpy()
        labels = np.zeros(len(X)) if y is None else np.asarray(y)
        expressed = values >= self.min_value
        share = np.max([expressed[labels == label].mean(axis=0) for label in np.unique(labels)], axis=0)
        keep = (share >= self.min_share) & (1 - np.isnan(values).mean(axis=0) >= self.min_measured)
        if keep.sum() < 2:
            raise InputError(
                f"Only {keep.sum()} of {X.shape[1]:,} genes are measured in {self.min_measured:.0%} of the "
                f"samples and reach {self.min_value} in {self.min_share:.0%}. Check that the files share "
                "their genes, or lower the filter's settings."
            )
        self.genes_ = sorted(X.columns[keep])
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """The kept genes in a fixed order. One that ``X`` lacks is missing, not zero."""
        return X.reindex(columns=self.genes_)
