"""Normalisers that use one sample at a time. Missing genes stay missing and do not shift the others."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from tumorlens.genes.columns import take_genes

_BLOCK = 256


class _Normaliser(TransformerMixin, BaseEstimator):
    """Learns ``reference_``, one number a gene, which says what missing genes would have held."""

    reference_: pd.Series

    def fit(self, X: pd.DataFrame, y: ArrayLike | None = None) -> Self:
        total, measured = np.zeros(X.shape[1]), np.zeros(X.shape[1])
        for _, block in _blocks(X):
            total += np.nansum(self._summarise(block), axis=0, dtype=float)
            measured += (~np.isnan(block)).sum(axis=0)
        self.reference_ = pd.Series(total / np.maximum(measured, 1), X.columns, dtype=np.float32)
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """Normalise linear values (samples, any genes) to float32 (samples, fitted genes)."""
        genes = self.reference_.index
        out = np.empty((len(X), len(genes)), dtype=np.float32)
        for rows, block in _blocks(X, genes):
            out[rows] = self._normalise(block, self.reference_.to_numpy())
        return pd.DataFrame(out, X.index, genes, copy=False)

    def _summarise(self, block: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _normalise(self, block: np.ndarray, reference: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class LogCpm(_Normaliser):
    """log1p of counts per million over the fitted genes (H-PAAE's equations 2 and 3)."""

    def _summarise(self, block: np.ndarray) -> np.ndarray:
        return block / _row_totals(block)

    def _normalise(self, block: np.ndarray, reference: np.ndarray) -> np.ndarray:
        usual_share = _row_totals(np.where(np.isnan(block), 0, reference)) / reference.sum()
        return np.log1p(block * (1e6 * usual_share / _row_totals(block)).astype(np.float32))


class LogRatio(_Normaliser):
    """log2(1 + x) after scaling by the median ratio to the usual level of abundant genes, as DESeq does.

    Unlike a total, the median is not moved by a few huge genes, such as albumin in a liver biopsy.
    """

    def _summarise(self, block: np.ndarray) -> np.ndarray:
        return np.log2(1 + block)

    def _normalise(self, block: np.ndarray, reference: np.ndarray) -> np.ndarray:
        anchors = reference >= np.quantile(reference, 0.6)
        # Sorting puts missing values last, and is several times faster than a median that skips them.
        ratios = np.sort(block.compress(anchors, axis=1) / np.exp2(reference[anchors]))
        count = np.isfinite(ratios).sum(axis=1, keepdims=True)
        low, high = (np.take_along_axis(ratios, at, axis=1) for at in ((count - 1) // 2, count // 2))
        size = np.where(count > 0, (low + high) / 2, 1)
        return np.log2(1 + block / np.maximum(size, 1e-6))


class Ranks(_Normaliser):
    """Each gene's rank within its sample, from 0 to 1. No increasing change of unit alters it."""

    def _summarise(self, block: np.ndarray) -> np.ndarray:
        return within_sample_ranks(block)

    def _normalise(self, block: np.ndarray, reference: np.ndarray) -> np.ndarray:
        ranks = within_sample_ranks(block)
        # A file that lists only expressed genes would otherwise rank its weakest ones as silent.
        usual = (np.argsort(np.argsort(reference, kind="stable")) + 0.5) / len(reference)
        for row, missing in zip(ranks, np.isnan(block), strict=True):
            if missing.any() and not missing.all():
                places = np.sort(usual[~missing])
                row[~missing] = places[(row[~missing] * len(places)).astype(int)]
        return ranks


def within_sample_ranks(values: np.ndarray) -> np.ndarray:
    """Mid-ranks of each row's measured values, scaled to lie between 0 and 1."""
    ranks = np.full(values.shape, np.nan, dtype=np.float32)
    # One sort a row is several times faster than scipy's rankdata with missing values.
    for row, out in zip(values, ranks, strict=True):
        measured = ~np.isnan(row)
        _, position, ties = np.unique(row[measured], return_inverse=True, return_counts=True)
        out[measured] = ((ties.cumsum() - ties / 2) / max(len(position), 1))[position]
    return ranks


def _row_totals(block: np.ndarray) -> np.ndarray:
    return np.maximum(np.nansum(block, axis=1, keepdims=True, dtype=float), 1e-12)


def _blocks(X: pd.DataFrame, genes: pd.Index | None = None) -> Iterator[tuple[slice, np.ndarray]]:
    """Rows a few at a time, so that temporaries stay small."""
    for start in range(0, len(X), _BLOCK):
        rows = slice(start, start + _BLOCK)
        block = X.iloc[rows].to_numpy(np.float32) if genes is None else take_genes(X.iloc[rows], genes)
        yield rows, np.ascontiguousarray(block, np.float32)
