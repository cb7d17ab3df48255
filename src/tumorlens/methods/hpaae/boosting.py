"""The paper's classifier: XGBoost on the latent. Imported only by models that use it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xgboost
from sklearn.utils.class_weight import compute_sample_weight

PAPER_SETTINGS = {
    "n_estimators": 500,
    "learning_rate": 0.1,
    "max_depth": 6,
    "subsample": 0.9,
    "colsample_bytree": 0.8,
    "reg_lambda": 1.0,
}


def fit_trees(
    latent: np.ndarray, codes: np.ndarray, settings: Mapping[Any, float], seed: int
) -> xgboost.Booster:
    """Class weights go in as sample weights, because ``scale_pos_weight`` serves two classes only."""
    options: dict[str, Any] = {**PAPER_SETTINGS, **settings}
    rounds = int(options.pop("n_estimators"))
    options.update(objective="multi:softprob", num_class=int(codes.max()) + 1, tree_method="hist", seed=seed)
    data = xgboost.DMatrix(latent, codes, weight=compute_sample_weight("balanced", codes))
    return xgboost.train(options, data, rounds)


def load_trees(path: Path) -> xgboost.Booster:
    return xgboost.Booster(model_file=path)


def tree_logits(trees: xgboost.Booster, latent: np.ndarray) -> np.ndarray:
    return trees.predict(xgboost.DMatrix(latent), output_margin=True).astype(float)


def tree_shap(trees: xgboost.Booster, latent: np.ndarray) -> np.ndarray:
    """Exact TreeSHAP values (samples, classes, width)."""
    return trees.predict(xgboost.DMatrix(latent), pred_contribs=True)[..., :-1].astype(float)
