"""A factor model of how genes vary together, which says what a sample's missing genes probably held."""

from dataclasses import dataclass
from typing import Self

import numpy as np

_MAX_ROWS = 6000


@dataclass(frozen=True)
class Factors:
    """Centred values are ``loadings`` (genes, factors) times normal scores, plus ``noise`` variance."""

    loadings: np.ndarray
    noise: np.ndarray

    @classmethod
    def fit(cls, x: np.ndarray, n_factors: int, seed: int = 0) -> Self:
        from sklearn.utils.extmath import randomized_svd

        x = np.nan_to_num(x[:: 1 + len(x) // _MAX_ROWS])
        # With a factor for every few samples, the loadings would be those samples.
        rank = max(1, min(n_factors, min(x.shape) // 5))
        _, strengths, directions = randomized_svd(x, rank, random_state=seed)
        loadings = np.ascontiguousarray(directions.T * strengths / len(x) ** 0.5)
        left = np.maximum((x**2).mean(axis=0) - (loadings**2).sum(axis=1), 0)
        return cls(loadings, left + 0.5 * np.median(left) + 1e-3)

    def fill(self, x: np.ndarray) -> np.ndarray:
        """``x`` (samples, genes) with each NaN replaced by its expectation, given the row's other genes."""
        if not (gaps := np.isnan(x)).any():
            return x.copy()
        scores = self._solve(gaps, np.where(gaps, 0, x) @ self._weighted)
        return np.where(gaps, scores @ self.loadings.T, x).astype(x.dtype, copy=False)

    def measured_weights(self, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Weights on the measured genes alone that give what ``weights`` gives on ``fill(x)``."""
        if not (gaps := np.isnan(x)).any():
            return weights
        through = self._solve(gaps, np.where(gaps, weights, 0) @ self.loadings)
        return np.where(gaps, 0, weights + through @ self._weighted.T)

    @property
    def _weighted(self) -> np.ndarray:
        return np.asarray(self.loadings.astype(float) / self.noise[:, None])

    def _solve(self, gaps: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """Each row of ``sums`` times the covariance of the factor scores, given that row's measured genes."""
        alike = dict[bytes, list[int]]()
        for row in np.flatnonzero(gaps.any(axis=1)):
            alike.setdefault(gaps[row].tobytes(), []).append(int(row))
        scaled = self.loadings / np.sqrt(self.noise[:, None].astype(float))
        solved = np.zeros(sums.shape)
        for rows in alike.values():
            seen = scaled.compress(~gaps[rows[0]], axis=0)
            solved[rows] = np.linalg.solve(seen.T @ seen + np.eye(seen.shape[1]), sums[rows].T).T
        return solved
