"""The stacking paper's gene filters. Each takes log expression (samples, genes) without missing values.

They read the matrix a block of genes at a time, so none needs a second copy of it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from sklearn.base import BaseEstimator, TransformerMixin

from tumorlens.transforms.mutual_information import mutual_information

BLOCK = 512


class GeneFilter(TransformerMixin, BaseEstimator):
    """Fitting sets ``genes_``, the genes to keep."""

    genes_: list[str]

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return X[self.genes_]


@dataclass(eq=False, repr=False)
class AnovaFilter(GeneFilter):
    """Keep genes whose mean differs between classes, at a Benjamini-Hochberg false discovery rate.

    The ``min_genes`` strongest stay whatever their p-values, so that a weak cohort still yields a model.
    """

    fdr: float = 0.05
    min_genes: int = 0

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        members = pd.get_dummies(np.asarray(y)).to_numpy(float)
        n, n_classes = members.shape
        between, total = [], []
        for block in _centred_blocks(X):
            between.append((1 / members.sum(axis=0)) @ (members.T @ block) ** 2)
            total.append(np.einsum("ij,ij->j", block, block))
        explained = np.concatenate(between) / np.maximum(np.concatenate(total), 1e-12)
        # The F test, written for the explained share of variance, which stays finite for a perfect marker.
        p = stats.beta.sf(explained, (n_classes - 1) / 2, max(n - n_classes, 1) / 2)
        self.q_values_ = pd.Series(stats.false_discovery_control(p), X.columns)
        self.genes_ = _best_first(X, explained, self.q_values_.to_numpy() <= self.fdr, self.min_genes)
        return self


@dataclass(eq=False, repr=False)
class VarianceFilter(GeneFilter):
    """Keep genes whose variance is above ``threshold``, the most variable first."""

    threshold: float = 0.0
    min_genes: int = 0

    def fit(self, X: pd.DataFrame, y: ArrayLike | None = None) -> Self:
        variance = np.concatenate([np.square(block).mean(axis=0) for block in _centred_blocks(X)])
        self.genes_ = _best_first(X, variance, variance > self.threshold, self.min_genes)
        return self


@dataclass(eq=False, repr=False)
class MutualInformationFilter(GeneFilter):
    """Keep genes that share at least ``threshold`` nats with the class, the most informative first."""

    threshold: float = 0.0
    min_genes: int = 0
    seed: int = 0

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        nats = mutual_information(X, y, seed=self.seed)
        self.genes_ = _best_first(X, nats, nats >= self.threshold, self.min_genes)
        return self


@dataclass(eq=False, repr=False)
class CorrelationFilter(GeneFilter):
    """Go through the genes in column order and drop each that repeats a kept one, until ``max_genes``.

    A gene repeats another when their absolute Pearson correlation is above ``threshold``.
    """

    threshold: float = 0.96
    max_genes: int | None = None

    def fit(self, X: pd.DataFrame, y: ArrayLike | None = None) -> Self:
        limit = self.max_genes or X.shape[1]
        kept: list[np.ndarray] = []
        self.genes_ = []
        for number, block in enumerate(_centred_blocks(X)):
            unit = (block / np.maximum(np.linalg.norm(block, axis=0), 1e-12)).astype(np.float32)
            keep = np.ones(unit.shape[1], dtype=bool)
            for earlier in kept:
                keep &= ~self._repeats(earlier, unit).any(axis=0)
            repeats = np.triu(self._repeats(unit, unit), 1)
            for gene in np.flatnonzero(repeats.any(axis=1)):
                if keep[gene]:
                    keep &= ~repeats[gene]
            kept.append(unit[:, keep])
            self.genes_ += X.columns[number * BLOCK + np.flatnonzero(keep)].tolist()
            if len(self.genes_) >= limit:
                break
        del self.genes_[limit:]
        return self

    def _repeats(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.minimum(np.abs(first.T @ second), 1) > self.threshold


def _centred_blocks(X: pd.DataFrame) -> Iterator[np.ndarray]:
    for start in range(0, X.shape[1], BLOCK):
        block = X.iloc[:, start : start + BLOCK].to_numpy(np.float64, copy=True)
        block -= block.mean(axis=0)
        yield block


def _best_first(X: pd.DataFrame, merit: np.ndarray, passed: np.ndarray, min_genes: int) -> list[str]:
    order = np.argsort(-merit, kind="stable")
    return X.columns[order[passed[order] | (np.arange(len(order)) < min_genes)]].tolist()
