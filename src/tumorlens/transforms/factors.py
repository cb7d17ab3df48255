"""A factor model of how genes vary together, which says what a sample's missing genes probably held."""

from collections.abc import Iterator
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
        filled = x.copy()
        for rows, missing, to_scores in self._patterns(x):
            filled[np.ix_(rows, missing)] = x[np.ix_(rows, ~missing)] @ to_scores @ self.loadings[missing].T
        return filled

    def measured_weights(self, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Weights on the measured genes alone that give what ``weights`` gives on ``fill(x)``."""
        moved = np.where(np.isnan(x), 0, weights)
        for rows, missing, to_scores in self._patterns(x):
            moved[np.ix_(rows, ~missing)] += (
                weights[np.ix_(rows, missing)] @ self.loadings[missing] @ to_scores.T
            )
        return moved

    def _patterns(self, x: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Rows that lack the same genes, those genes, and the map from the others to factor scores."""
        gaps, alike = np.isnan(x), dict[bytes, list[int]]()
        for row in np.flatnonzero(gaps.any(axis=1)):
            alike.setdefault(gaps[row].tobytes(), []).append(int(row))
        for rows in alike.values():
            missing = gaps[rows[0]]
            seen = self.loadings[~missing].astype(float)
            weighted = seen / self.noise[~missing, None]
            yield np.array(rows), missing, weighted @ np.linalg.inv(seen.T @ weighted + np.eye(seen.shape[1]))
