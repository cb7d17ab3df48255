"""The PDAC paper's gene panel: a variance screen, kNN imputation and a vote among four rankings."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_selection import f_classif
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from tumorlens.transforms.mutual_information import mutual_information

MIN_AGREED = 10


@dataclass(eq=False, repr=False)
class ConsensusPanel(TransformerMixin, BaseEstimator):
    """Choose up to `n_genes` from log expression and two classes, and return them as z-scores.

    Mutual information, the F statistic and ridge weights each vote for their best `n_genes`, and the lasso
    for all that it keeps. Two votes admit a gene. `votes_` holds the ballot, best gene first.
    """

    n_genes: int = 50
    n_variable: int = 5000
    max_missing: float = 0.3
    n_neighbors: int = 5
    seed: int = 0

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        spread = X.var()[X.isna().mean() <= self.max_missing]
        genes = sorted(spread[spread > 1e-12].sort_index().nlargest(self.n_variable).index)
        values = X[genes].to_numpy(np.float64)
        if np.isnan(values).any():
            values = KNNImputer(n_neighbors=self.n_neighbors).fit_transform(values)
        self.votes_ = self._vote(scale(values), np.asarray(y), genes)
        agreed = self.votes_[self.votes_["votes"] >= 2]
        return self.use_genes(X[(agreed if len(agreed) >= MIN_AGREED else self.votes_).index[: self.n_genes]])

    def use_genes(self, panel: pd.DataFrame) -> Self:
        """Fit only the scaling and imputation, for genes that are already chosen."""
        self.genes_, values = list(panel.columns), np.ascontiguousarray(panel, dtype=np.float64)
        self.mean_, self.scale_ = np.nanmean(values, axis=0), np.nanstd(values, axis=0).clip(1e-6)
        self.imputer_ = KNNImputer(n_neighbors=self.n_neighbors).fit(self._standardise(panel))
        return self

    def _vote(self, z: np.ndarray, y: np.ndarray, genes: list[str]) -> pd.DataFrame:
        information = mutual_information(z, y, seed=self.seed)
        ridge = LogisticRegression(max_iter=1000).fit(z, y)
        lasso = LogisticRegression(C=0.5, l1_ratio=1, solver="liblinear", random_state=self.seed).fit(z, y)
        scores = {"information": information, "anova": f_classif(z, y)[0], "ridge": np.abs(ridge.coef_[0])}
        ballot = pd.DataFrame(scores, genes).rank(ascending=False, method="first") <= self.n_genes
        ballot["lasso"] = lasso.coef_[0] != 0
        ballot["votes"] = ballot.sum(axis=1)
        ballot["score"] = ballot["votes"] + information / max(information.max(), 1e-12)
        return ballot.sort_values("score", ascending=False, kind="stable")

    def _standardise(self, X: pd.DataFrame) -> np.ndarray:
        return (X.reindex(columns=self.genes_).to_numpy(np.float64) - self.mean_) / self.scale_

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        """The panel (samples, genes) on the training scale, gaps filled from the nearest training samples."""
        return np.asarray(self.imputer_.transform(self._standardise(X)))
