"""Conformal thresholds under covariate shift (Tibshirani et al. 2019)."""

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def weighted_threshold(
    scores: np.ndarray, weights: np.ndarray, test_weights: np.ndarray, alpha: float
) -> np.ndarray:
    """One threshold a test sample. Its own weight stands at infinity, so a heavy one gets every class."""
    order = np.argsort(scores)
    needed = (1 - alpha) * (weights.sum() + test_weights) * (1 - 1e-12)  # rounding must not add a rank
    return np.append(scores[order], np.inf)[np.searchsorted(np.cumsum(weights[order]), needed)]


def weighted_class_thresholds(
    scores: np.ndarray,
    codes: np.ndarray,
    n_classes: int,
    weights: np.ndarray,
    test_weights: np.ndarray,
    alpha: float,
) -> np.ndarray:
    """The class-conditional form: thresholds (test samples, classes)."""
    members = (codes == code for code in range(n_classes))
    return np.column_stack([weighted_threshold(scores[m], weights[m], test_weights, alpha) for m in members])


def density_ratios(source: np.ndarray, target: np.ndarray, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """How much likelier each row is under the target than the source, for both sets of features.

    As in the PDAC paper: a logistic model on ten principal components, its probabilities clipped to
    2% and 98%, and its odds capped at their 95th percentile.
    """
    both = np.vstack([source, target])
    is_target = np.arange(len(both)) >= len(source)
    model = make_pipeline(
        StandardScaler(),
        PCA(min(10, *both.shape), random_state=seed),
        LogisticRegression(C=0.5, class_weight="balanced", max_iter=1000),
    )
    probability = model.fit(both, is_target).predict_proba(both)[:, 1].clip(0.02, 0.98)
    odds = probability / (1 - probability)
    odds = np.minimum(odds, np.quantile(odds, 0.95))
    odds /= odds[~is_target].mean()
    return odds[~is_target], odds[is_target]
