"""The paper's recipe on one training set: a consensus panel, then algorithms tuned on inner folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tumorlens.compute.tasks import run_parallel
from tumorlens.evaluation.splits import patient_folds
from tumorlens.methods.pdac.algorithms import fit_algorithm, search_algorithm
from tumorlens.transforms.consensus import ConsensusPanel


@dataclass(eq=False)
class PanelModels:
    panel: ConsensusPanel
    algorithms: Sequence[str]
    n_inner_folds: int = 3
    search_effort: float = 1
    seed: int = 0

    def fit(self, logs: pd.DataFrame, y: np.ndarray, groups: ArrayLike | None = None) -> Self:
        """Fit on log expression and labels of 0 and 1."""
        z = self.panel.fit_transform(logs, y)
        return self.search(z, y, groups).refit(z, y)

    def search(self, z: np.ndarray, y: np.ndarray, groups: ArrayLike | None) -> Self:
        folds = patient_folds(y, groups, self.n_inner_folds, self.seed)
        tasks = [(name, z, y, folds, self.seed, self.search_effort) for name in self.algorithms]
        self.settings = dict(
            zip(self.algorithms, run_parallel(search_algorithm, tasks, "Tuning", brief=True), strict=True)
        )
        return self

    def refit(self, z: np.ndarray, y: np.ndarray) -> Self:
        self.models: dict[str, Any] = {
            name: fit_algorithm(name, params, z, y, self.seed) for name, params in self.settings.items()
        }
        return self

    def probabilities(self, z: np.ndarray) -> pd.DataFrame:
        """Each algorithm's probability of class 1, from the panel's `transform`."""
        return pd.DataFrame(
            {name: model.predict_proba(z)[:, 1] for name, model in self.models.items()}, dtype=float
        )
