"""Exact SHAP values of H-PAAE's classifier on the latent (the paper's equations 15 to 17)."""

import numpy as np
import pandas as pd

from tumorlens.explain.evidence import OVERALL
from tumorlens.methods.hpaae.estimator import HpaaeClassifier


def latent_shap(estimator: HpaaeClassifier, latent: pd.DataFrame) -> np.ndarray:
    """(samples, classes, width), in logits: TreeSHAP for an XGBoost head, a closed form if linear."""
    if hasattr(estimator, "trees_"):
        from tumorlens.methods.hpaae.boosting import tree_shap

        return tree_shap(estimator.trees_, latent.to_numpy())
    weight = estimator.network_.head.weight.detach().numpy()
    return np.asarray((latent - latent.mean()).to_numpy()[:, None, :] * weight)


def latent_importance(shap: np.ndarray, classes: np.ndarray) -> pd.DataFrame:
    """Mean absolute SHAP of each dimension, over all classes and for each, the most important first."""
    table = pd.DataFrame(np.abs(shap).mean(axis=0).T, columns=classes).rename_axis("dimension")
    table.insert(0, OVERALL, table.mean(axis=1))
    return table.sort_values(OVERALL, ascending=False)
