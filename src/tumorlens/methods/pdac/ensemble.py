"""The paper's final model: the mean of extra trees, naive Bayes and a perceptron on a consensus panel."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from safetensors.numpy import load_file, save_file
from scipy.special import logit

from tumorlens.errors import InputError
from tumorlens.methods.pdac.panel_models import PanelModels
from tumorlens.transforms.consensus import ConsensusPanel
from tumorlens.transforms.relative import relative_log

MEMBERS = ("extra_trees", "naive_bayes", "perceptron")
ARRAYS, SETTINGS = "panel.safetensors", "members.json"
N_ORDERS = 4


@dataclass(eq=False)
class PanelEnsemble:
    """Log odds of the second class. Each sample is scaled over the panel's genes, not by its cohort."""

    n_genes: int
    seed: int

    def fit(self, X: pd.DataFrame, second: np.ndarray, groups: ArrayLike | None = None) -> Self:
        self.y = second.astype(int)
        # Missing values were already screened at the user's own limit.
        chooser = ConsensusPanel(self.n_genes, max_missing=1, seed=self.seed)
        self.genes = sorted(chooser.fit(relative_log(X), self.y).genes_)
        self.logs = relative_log(X[self.genes])
        self.members = self._members().search(self._panel(X), self.y, groups).refit(self._panel(X), self.y)
        return self

    def _members(self) -> PanelModels:
        self.panel = ConsensusPanel().use_genes(self.logs)
        return PanelModels(self.panel, MEMBERS, seed=self.seed)

    def _panel(self, X: pd.DataFrame) -> np.ndarray:
        return self.panel.transform(relative_log(X.reindex(columns=self.genes)))

    def _log_odds(self, z: np.ndarray) -> np.ndarray:
        return np.asarray(logit(self.members.probabilities(z).mean(axis=1).clip(1e-12, 1 - 1e-12)))

    def log_odds(self, X: pd.DataFrame) -> np.ndarray:
        return self._log_odds(self._panel(X))

    def levels(self, X: pd.DataFrame) -> np.ndarray:
        return np.where(X.reindex(columns=self.genes).isna(), np.nan, self._panel(X))

    def shares(self, X: pd.DataFrame) -> np.ndarray:
        """Shapley values from a few orders of moving genes off their training mean, then the baseline."""
        orders = np.random.default_rng(self.seed).random((N_ORDERS, len(self.genes))).argsort(axis=1)
        turns = np.vstack([orders, orders.max() - orders])
        moved = turns[:, None, :] < np.arange(len(self.genes) + 1)[:, None]
        missing = X.reindex(columns=self.genes).isna().to_numpy()
        rows = []
        for z, imputed in zip(self._panel(X), missing, strict=True):
            path = self._log_odds(((moved | imputed) * z).reshape(-1, len(z))).reshape(len(turns), -1)
            gains = np.take_along_axis(np.diff(path), turns, axis=1).mean(axis=0)
            rows.append(np.append(np.where(imputed, 0, gains), path[0, 0]))
        return np.array(rows)

    def save(self, folder: Path) -> None:
        """Keep the training panel, which kNN imputation needs. The members regrow from it on loading."""
        arrays = {"logs": self.logs, "y": self.y, "check": self._check()}
        save_file({name: np.ascontiguousarray(values) for name, values in arrays.items()}, folder / ARRAYS)
        (folder / SETTINGS).write_text(json.dumps(self.members.settings), encoding="utf-8")

    def restore(self, folder: Path, state: dict[str, Any]) -> Self:
        arrays = load_file(folder / ARRAYS)
        self.genes, self.y = state["genes"], arrays["y"]
        self.logs = pd.DataFrame(arrays["logs"], columns=self.genes)
        self.members = self._members()
        self.members.settings = json.loads((folder / SETTINGS).read_text(encoding="utf-8"))
        self.members.refit(self.panel.transform(self.logs), self.y)
        if not np.allclose(self._check(), arrays["check"], atol=0.05):
            raise InputError(
                f"The model in {folder} was fitted with a scikit-learn that gives other results than this "
                "one. Train it again."
            )
        return self

    def _check(self) -> np.ndarray:
        """Probabilities for fixed random panels."""
        z = np.random.default_rng(0).normal(size=(20, len(self.genes)))
        return self.members.probabilities(z).mean(axis=1).to_numpy()
