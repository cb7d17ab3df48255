"""Conformal risk control (Angelopoulos et al. 2024)."""

import math

import numpy as np


def risk_threshold(scores: np.ndarray, costs: np.ndarray, alpha: float) -> float:
    """The least threshold whose expected loss is at most `alpha`.

    Leaving a calibration sample's class out of its set loses its cost, from 0 to 1. With every cost at 1
    the loss is miscoverage, and the threshold is that of marginal split conformal.
    """
    order = np.argsort(scores)
    still_lost = costs.sum() - np.cumsum(costs[order])
    # The added 1 is the most that the next sample could lose.
    safe = still_lost + 1 <= alpha * (len(scores) + 1) + 1e-9
    return float(scores[order][safe.argmax()]) if safe.any() else math.inf
