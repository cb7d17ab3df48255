"""Whether a sample is like any that a model was trained on. Probabilities cannot say: they sum to one."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file

from tumorlens.genes.columns import take_genes
from tumorlens.transforms.normalise import within_sample_ranks

MAX_GENES = 2000
# With few classes, a sample between them resembles none and is still ordinary.
MIN_CLASSES_FOR_SIGNATURE = 5
UNLIKE_ANY = "Its genes are not in the order of abundance of any sample that the model knows"
UNLIKE_CALL = "It lacks the expression pattern of every class that the model knows"


@dataclass(frozen=True)
class Novelty:
    """Two correlations of a sample's gene ranks with the mean ranks of its called class.

    ``overall`` is the plain one, and fails for shuffled or wrongly scaled genes. ``signature`` first takes
    away what all classes share, and fails for a tumour of another type. Each has a floor.
    """

    genes: list[str]
    centroids: np.ndarray  # (classes, genes)
    overall_floor: float = -1.0
    signature_floor: float = -1.0

    @classmethod
    def fit(cls, X: pd.DataFrame, y: pd.Series, genes: list[str], classes: np.ndarray) -> Self:
        def centroids(chosen: list[str]) -> pd.DataFrame:
            by_class = (X.iloc[np.flatnonzero(y == name)[:300]] for name in classes)
            return pd.DataFrame([pd.DataFrame(_ranks(part, chosen)).mean() for part in by_class]).set_axis(
                chosen, axis=1
            )

        telling = sorted(centroids(genes).std().nlargest(MAX_GENES).index)
        table = centroids(telling)
        return cls(telling, table.fillna(table.mean()).to_numpy(np.float32))

    def scores(self, X: pd.DataFrame, calls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ranks = _ranks(X, self.genes)
        usual, own = self.centroids.mean(axis=0), self.centroids[calls]
        return _correlation(ranks, own), _correlation(ranks - usual, own - usual)

    def calibrated(self, X: pd.DataFrame, calls: np.ndarray) -> Self:
        """Set the floors well under what held-out samples of known classes score."""
        overall, signature = self.scores(X, calls)
        many = len(self.centroids) >= MIN_CLASSES_FOR_SIGNATURE
        return replace(
            self,
            overall_floor=float(min(0.5 * np.median(overall), np.quantile(overall, 0.01))),
            signature_floor=float(min(0.4 * np.median(signature), np.quantile(signature, 0.02)))
            if many
            else -1.0,
        )

    def reasons(self, X: pd.DataFrame, calls: np.ndarray) -> list[str]:
        """Why each sample is unknown; empty where it is not."""
        return [
            f"{UNLIKE_ANY} (correlation {overall:.3f}, expected over {self.overall_floor:.3f}). Either gene "
            "ids and values do not belong together, or it comes from another platform; for that, run "
            "'tumorlens calibrate' on labelled samples from it."
            if overall < self.overall_floor
            else f"{UNLIKE_CALL} (similarity {signature:.3f} to the nearest, expected over "
            f"{self.signature_floor:.3f}). It may be another type, or hold little tumour."
            if signature < self.signature_floor
            else ""
            for overall, signature in zip(*self.scores(X, calls), strict=True)
        ]

    def save(self, folder: Path) -> dict[str, Any]:
        save_file({"centroids": np.ascontiguousarray(self.centroids)}, folder / "novelty.safetensors")
        return {name: value for name, value in vars(self).items() if name != "centroids"}

    @classmethod
    def restore(cls, folder: Path, state: dict[str, Any]) -> Self:
        return cls(centroids=load_file(folder / "novelty.safetensors")["centroids"], **state)


def _ranks(X: pd.DataFrame, genes: list[str]) -> np.ndarray:
    return within_sample_ranks(take_genes(X, genes).astype(np.float32, copy=False))


def _correlation(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Pearson's, row by row, over the genes measured in ``a``."""
    b = np.where(np.isnan(a), np.nan, b)
    a, b = (np.nan_to_num(side - np.nanmean(side, axis=1, keepdims=True, dtype=float)) for side in (a, b))
    return np.asarray((a * b).sum(axis=1) / np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1) + 1e-12))
