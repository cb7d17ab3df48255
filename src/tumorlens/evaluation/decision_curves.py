"""Decision curve analysis (Vickers and Elkin 2006)."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def net_benefit(positive: ArrayLike, probability: ArrayLike, threshold: float) -> float:
    """True positives a sample, less false positives weighed by the odds of `threshold`."""
    truth, called = np.asarray(positive, dtype=bool), np.asarray(probability) >= threshold
    return float(np.mean(called & truth) - np.mean(called & ~truth) * threshold / (1 - threshold))


def decision_curves(positive: ArrayLike, probabilities: pd.DataFrame) -> pd.DataFrame:
    """Net benefit by threshold (rows) of each model (columns), and of calling everyone or no one."""
    thresholds = pd.Index(np.arange(2, 91, 2) / 100, name="Threshold probability")
    models = probabilities.assign(**{"call all": 1.0, "call none": 0.0})
    return pd.DataFrame(
        {name: [net_benefit(positive, models[name], t) for t in thresholds] for name in models}, thresholds
    )
