"""Temperature scaling (Guo et al. 2017). It never changes the order of a sample's classes."""

import numpy as np

from tumorlens.conformal.split import nonconformity

_CANDIDATES = np.geomspace(1 / 20, 20, 241)


def apply_temperature(probabilities: np.ndarray, temperature: float | np.ndarray) -> np.ndarray:
    """Rescale probabilities (samples, classes) by one temperature, or by a column of them."""
    logits = -nonconformity(probabilities) / temperature
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def fit_temperature(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """The likeliest temperature, given a mask (samples, classes) of each sample's right classes.

    With no error among the samples, likelihood alone would run to certainty. So the top class's chance of
    being wrong gets one extra observation, shared among all samples, as in Platt's smoothed targets.
    """
    doubt = 1 / (len(truth) + 2)
    rows = np.arange(len(truth))
    runner_up = np.argsort(-probabilities, axis=1)[:, 1]

    def loss(temperature: float) -> float:
        scaled = apply_temperature(probabilities, temperature)
        right = nonconformity((scaled * truth).sum(axis=1))
        return float(np.mean((1 - doubt) * right + doubt * nonconformity(scaled[rows, runner_up])))

    return float(min(_CANDIDATES, key=loss))
