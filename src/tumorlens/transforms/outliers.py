"""The array-array correlation screen for outlying samples."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from tumorlens.transforms.normalise import within_sample_ranks

BLOCK = 256


@dataclass(eq=False, repr=False)
class SpearmanScreen(BaseEstimator):
    """Flag samples whose mean Spearman correlation with the training samples is unusually low.

    The threshold is ``n_sd`` standard deviations below the training samples' mean. A mean of correlations
    is one dot product with the mean of the unit rank vectors, so no samples x samples matrix is built.
    """

    n_sd: float = 2.0

    def fit(self, X: pd.DataFrame, y: ArrayLike | None = None) -> Self:
        """Sets ``outliers_``, a mask of the training samples, each judged against the others only."""
        n = len(X)
        self.centre_ = pd.Series(sum(block.sum(axis=0) for block in _unit_ranks(X)) / n, X.columns)
        self.correlations_ = (n * self.correlations(X) - 1) / (n - 1)
        self.threshold_ = float(self.correlations_.mean() - self.n_sd * self.correlations_.std())
        self.outliers_ = self.correlations_ < self.threshold_
        return self

    def correlations(self, X: pd.DataFrame) -> pd.Series:
        """Each sample's mean correlation with the training samples. A missing gene takes the middle rank."""
        centre = self.centre_.to_numpy()
        blocks = _unit_ranks(X.reindex(columns=self.centre_.index))
        return pd.Series(np.concatenate([block @ centre for block in blocks]), X.index)

    def flag(self, X: pd.DataFrame) -> pd.Series:
        """True for each new sample that falls below the threshold."""
        return self.correlations(X) < self.threshold_


def _unit_ranks(X: pd.DataFrame) -> Iterator[np.ndarray]:
    for start in range(0, len(X), BLOCK):
        ranks = within_sample_ranks(np.ascontiguousarray(X.iloc[start : start + BLOCK]))
        centred = np.nan_to_num(ranks.astype(np.float64) - 0.5)
        yield centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)
