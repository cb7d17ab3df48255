"""CORAL, correlation alignment (Sun et al. 2016). It needs a whole target cohort, so it is for studies."""

import numpy as np


def coral(target: np.ndarray, source: np.ndarray, ridge: float = 1.0) -> np.ndarray:
    """Whiten `target` (samples, genes), then give it the covariance and mean of `source`."""

    def power(values: np.ndarray, exponent: float) -> np.ndarray:
        spread, axes = np.linalg.eigh(np.cov(values, rowvar=False) + ridge * np.eye(values.shape[1]))
        return np.asarray(axes * spread**exponent @ axes.T)

    return (target - target.mean(axis=0)) @ power(target, -0.5) @ power(source, 0.5) + source.mean(axis=0)
