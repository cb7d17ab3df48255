"""From expression to what the base models see. All of it is fitted anew inside each fold."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from tumorlens.transforms.filter import ExpressionFilter
from tumorlens.transforms.gene_filters import (
    AnovaFilter,
    CorrelationFilter,
    GeneFilter,
    MutualInformationFilter,
    VarianceFilter,
)
from tumorlens.transforms.normalise import LogCpm

Arrays = dict[str, np.ndarray]

MIN_GENES = 50
# A gene's pseudocount is this share of its usual level, so weak genes keep their fold changes.
PSEUDOCOUNT = 0.03
# Standardised values level off here, so that one wild gene cannot make a call.
SOFT_LIMIT = 4.0
MAX_DIRECTIONS = 256
SAMPLES_A_DIRECTION = 8


@dataclass(frozen=True)
class Inputs:
    """The same samples in three forms; each base model takes the one that suits it."""

    expression: pd.DataFrame
    standard: np.ndarray
    whitened: np.ndarray
    patients: np.ndarray | None = None


@dataclass(frozen=True)
class Selection:
    """The settings of the gene filters."""

    fdr: float
    min_variance: float
    min_information: float
    max_correlation: float
    max_genes: int

    def choose(self, X: pd.DataFrame, codes: np.ndarray, seed: int) -> tuple[list[str], dict[str, int]]:
        """The genes that pass every filter, and how many were left after each."""
        detected = ExpressionFilter(min_value=1e-3, min_share=0.1).fit(X, codes).genes_
        logs = pd.DataFrame(Logs.fit(X, detected).transform(X), columns=detected, copy=False)
        steps: dict[str, GeneFilter] = {
            "ANOVA": AnovaFilter(self.fdr, MIN_GENES),
            "variance": VarianceFilter(self.min_variance, MIN_GENES),
            "mutual information": MutualInformationFilter(self.min_information, MIN_GENES, seed),
            "correlation": CorrelationFilter(self.max_correlation, self.max_genes),
        }
        counts = {"given": X.shape[1], "detected": len(detected)}
        # Unlike a scikit-learn pipeline, this lets go of each matrix once the next is made.
        for name, step in steps.items():
            logs = step.fit_transform(logs, codes)
            counts[name] = logs.shape[1]
        return sorted(logs.columns), counts


@dataclass(frozen=True)
class Logs:
    """Centred log abundance over a fixed list of genes. A missing gene sits at its training mean."""

    normaliser: LogCpm
    pseudocount: np.ndarray
    mean: np.ndarray

    @classmethod
    def fit(cls, X: pd.DataFrame, genes: list[str]) -> Self:
        normaliser = LogCpm().fit(X[genes])
        zero = np.zeros(len(genes), np.float32)
        usual = np.expm1(_column_means(normaliser.transform(X).to_numpy()))
        pseudocount = np.maximum(PSEUDOCOUNT * usual, 1e-3)
        return cls(normaliser, pseudocount, _column_means(cls(normaliser, pseudocount, zero)._logs(X)))

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        logs = self._logs(X)
        logs -= self.mean
        logs[np.isnan(logs)] = 0
        return logs

    def _logs(self, X: pd.DataFrame) -> np.ndarray:
        values = self.normaliser.transform(X).to_numpy()
        np.expm1(values, out=values)
        values += self.pseudocount
        return np.log(values, out=values)


@dataclass(frozen=True)
class Features:
    """Standardised genes, and the same with the directions that vary within a class damped.

    Purity, stroma and proliferation move hundreds of genes together in every tumour type. Damping them
    (partial whitening) lets a distance or a ridge penalty attend to what separates the types.
    """

    logs: Logs
    scale: np.ndarray
    directions: np.ndarray
    damping: np.ndarray
    gain: np.ndarray

    @classmethod
    def fit(cls, X: pd.DataFrame, codes: np.ndarray, genes: list[str], seed: int) -> Self:
        logs = Logs.fit(X, genes)
        centred = logs.transform(X)
        scale = centred.std(axis=0) + 1e-3
        standard = _soften(centred / scale)
        residuals = standard - pd.DataFrame(standard).groupby(codes).transform("mean").to_numpy()
        # Only directions that the samples can estimate: damping the rest would flatter the training data.
        rank = min(len(X) // SAMPLES_A_DIRECTION + 1, len(genes), MAX_DIRECTIONS)
        _, singular, directions = randomized_svd(residuals, rank, n_iter=2, random_state=seed)
        spread = singular**2 + np.square(residuals).sum() / len(genes) + 1e-6
        damping = 1 - np.sqrt(spread[-1] / spread)
        whitened = cls(logs, scale, directions, damping, np.ones(1, np.float32)).whiten(standard)
        return cls(logs, scale, directions, damping, 1 / (whitened.std().reshape(1) + 1e-6))

    @property
    def genes(self) -> list[str]:
        return self.logs.normaliser.reference_.index.tolist()

    def transform(self, X: pd.DataFrame, dtype: Any = np.float64) -> Inputs:
        standard = _soften(self.logs.transform(X).astype(dtype) / self.scale)
        return Inputs(X, standard, self.whiten(standard))

    def whiten(self, values: np.ndarray) -> np.ndarray:
        """The map is symmetric, so it also carries a slope from whitened back to standard values."""
        return (values - (values @ self.directions.T * self.damping) @ self.directions) * self.gain

    def arrays(self) -> Arrays:
        return {
            "reference": self.logs.normaliser.reference_.to_numpy(),
            "pseudocount": self.logs.pseudocount,
            "mean": self.logs.mean,
            **{name: value for name, value in vars(self).items() if name != "logs"},
        }

    @classmethod
    def restore(cls, genes: list[str], arrays: Arrays) -> Self:
        normaliser = LogCpm()
        normaliser.reference_ = pd.Series(arrays.pop("reference"), genes)
        return cls(Logs(normaliser, arrays.pop("pseudocount"), arrays.pop("mean")), **arrays)


def _soften(values: np.ndarray) -> np.ndarray:
    return SOFT_LIMIT * np.tanh(values / SOFT_LIMIT)


def _column_means(values: np.ndarray) -> np.ndarray:
    """As ``nanmean``, without its copy of the matrix."""
    return np.asarray(np.mean(values, axis=0, where=~np.isnan(values), dtype=np.float64), np.float32)
