"""XGBoost as a base model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tumorlens.bounds import Count, ShareOrOne
from tumorlens.evaluation.search import Space
from tumorlens.methods.stacking.base import BaseModel
from tumorlens.methods.stacking.features import Features, Inputs
from tumorlens.methods.stacking.smooth import log_range


@dataclass
class Xgboost(BaseModel):
    """XGBoost, stored in its own format and explained by its TreeSHAP."""

    rounds: Count = 100
    learning_rate: ShareOrOne = 0.15
    depth: Count = 3
    gene_share: ShareOrOne = 0.15
    SPACE: ClassVar[Space] = {
        "learning_rate": log_range(0.05, 0.3),
        "depth": {"low": 2, "high": 5},
        "gene_share": log_range(0.05, 0.3),
    }

    def fit(self, inputs: Inputs, codes: np.ndarray, seed: int) -> None:
        import xgboost

        settings = {
            "objective": "multi:softprob",
            "num_class": codes.max() + 1,
            "learning_rate": self.learning_rate,
            "max_depth": self.depth,
            "colsample_bytree": self.gene_share,
            "subsample": 0.7,
            "min_child_weight": 0.5,
            "max_bin": 32,
            "seed": seed,
        }
        self.booster_ = xgboost.train(settings, xgboost.DMatrix(inputs.standard, codes), self.rounds)

    def _predict(self, inputs: Inputs, **options: Any) -> np.ndarray:
        import xgboost

        return self.booster_.predict(xgboost.DMatrix(inputs.standard), **options)

    def scores(self, inputs: Inputs) -> np.ndarray:
        return self._predict(inputs, output_margin=True).astype(float)

    def shares(self, inputs: Inputs, direction: np.ndarray, features: Features) -> pd.DataFrame:
        shap = self._predict(inputs, pred_contribs=True)[:, :, :-1]
        return pd.DataFrame(np.einsum("nkg,nk->ng", shap, direction), columns=features.genes)

    def save(self, stem: Path) -> dict[str, Any]:
        self.booster_.save_model(stem.with_suffix(".ubj"))
        return {}

    def restore(self, stem: Path, state: dict[str, Any]) -> None:
        import xgboost

        self.booster_ = xgboost.Booster(model_file=stem.with_suffix(".ubj"))
