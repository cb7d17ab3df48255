"""A linear discriminant that expects the next sample to come from another platform.

The covariance holds, beside the spread within each subtype, the ways in which platforms differ. The
weights are solved from it for whichever genes a sample has, so a missing gene is never filled in.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file

from tumorlens.genes.lengths import gene_lengths
from tumorlens.methods.pdac.moffitt import signature
from tumorlens.transforms.relative import relative_log

FILE = "axis.safetensors"


@dataclass(eq=False)
class SubtypeAxis:
    """Log odds of the second class. Settings are as in `PdacClassifier`."""

    n_genes: int
    shrinkage: float
    signature_weight: float
    platform_sd: float

    def fit(self, X: pd.DataFrame, second: np.ndarray, groups: object = None) -> Self:
        """Fit on linear values and a mask of the second class."""
        self.genes = self._choose_genes(relative_log(X), second)
        logs = relative_log(X[self.genes])
        means = logs.groupby(second).mean().to_numpy()
        residuals = np.nan_to_num(logs.to_numpy() - means[second.astype(int)])
        self.centre, self.difference = means.mean(axis=0), means[1] - means[0]
        self.target = self.difference * np.where(logs.columns.isin(signature()), self.signature_weight, 1)
        shifts = _platform_directions(self.genes, self.centre)
        self.covariance = residuals.T @ residuals / len(X) + shifts.T @ shifts
        return self

    def _choose_genes(self, logs: pd.DataFrame, second: np.ndarray) -> list[str]:
        """The signature's genes, then the strongest others, half for each subtype."""
        classes = logs.groupby(second)
        # The added unit of variance passes over genes whose change another platform would drown.
        effect = (classes.mean().diff().iloc[1] / np.sqrt(classes.var(ddof=0).mean() + 1)).dropna()
        if self.signature_weight > 1:
            effect += 100 * np.sign(effect) * effect.index.isin(signature())
        ordered, half = effect.sort_values(kind="stable").index, self.n_genes // 2
        return sorted({*ordered[:half], *ordered[half - self.n_genes :]})

    def _weights(self, present: np.ndarray) -> np.ndarray:
        covariance = self.covariance[np.ix_(present, present)]
        ridge = self.shrinkage**2 * np.eye(len(covariance))
        weights = np.linalg.solve(covariance + ridge, self.target[present])
        # Two normal classes along the axis give the scale; fewer genes give less certainty.
        variance = weights @ covariance @ weights + self.platform_sd**2 * weights @ weights
        return weights * max(weights @ self.difference[present], 0) / max(variance, 1e-300)

    def levels(self, X: pd.DataFrame) -> np.ndarray:
        """Each gene's log2 offset from the midpoint of the classes, less the sample's mean offset."""
        offsets = relative_log(X.reindex(columns=self.genes)).to_numpy() - self.centre
        measured = np.maximum(np.isfinite(offsets).sum(axis=1, keepdims=True), 1)
        return np.asarray(offsets - np.nansum(offsets, axis=1, keepdims=True) / measured)

    def shares(self, X: pd.DataFrame) -> np.ndarray:
        """Each gene's term of the log odds (samples, genes), then a baseline of zero."""
        shares = np.zeros((len(X), len(self.genes) + 1))
        solved: dict[bytes, np.ndarray] = {}
        for row, out in zip(self.levels(X), shares[:, :-1], strict=True):
            present = np.isfinite(row)
            if present.any():
                if (key := present.tobytes()) not in solved:
                    solved[key] = self._weights(present)
                out[present] = solved[key] * row[present]
        return shares

    def log_odds(self, X: pd.DataFrame) -> np.ndarray:
        return self.shares(X).sum(axis=1)

    def save(self, folder: Path) -> None:
        names = ("centre", "difference", "target", "covariance")
        save_file({name: np.ascontiguousarray(getattr(self, name)) for name in names}, folder / FILE)

    def restore(self, folder: Path, state: dict[str, Any]) -> Self:
        arrays = load_file(folder / FILE)
        self.genes, self.centre, self.target = state["genes"], arrays["centre"], arrays["target"]
        self.difference, self.covariance = arrays["difference"], arrays["covariance"]
        return self


def _platform_directions(genes: list[str], level: np.ndarray) -> np.ndarray:
    """One standard deviation, in log2, of each shift that moves many genes together."""
    lengths = np.log2(gene_lengths().reindex(genes).astype(float))
    return np.stack(
        [
            np.full(len(genes), 10.0),  # the unit
            (lengths - lengths.mean()).fillna(0),  # counts against TPM, and 3' bias in degraded RNA
            level / 2,  # the narrower range of an array
        ]
    )
