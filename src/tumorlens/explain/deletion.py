"""The deletion test: if the genes named as reasons are removed, does the call weaken?"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from tumorlens.evaluation.intervals import bootstrap_weights, percentile_interval
from tumorlens.explain.probe import Predict, log_odds

RANDOM = "random"
RANDOM_DRAWS = 5
N_BOOT = 1000


def deletion_test(
    predict: Predict,
    X: pd.DataFrame,
    rankings: Mapping[str, pd.DataFrame],
    sizes: Sequence[int],
    seed: int = 0,
) -> pd.DataFrame:
    """The mean ``fall`` of the call's probability, with its 95% interval, and of its ``log_odds``.

    Each ranking scores the genes of each sample, like ``X`` in shape. Its ``removed`` best are marked as
    missing, and so are as many random ones.
    """
    rng, before = np.random.default_rng(seed), predict(X)
    call, rows = before.argmax(axis=1), np.arange(len(X))
    weights = bootstrap_weights(len(X), N_BOOT, seed) / len(X)
    scores = {name: [table.reindex_like(X).to_numpy()] for name, table in rankings.items()}
    scores[RANDOM] = [rng.random(X.shape, np.float32) for _ in range(RANDOM_DRAWS)]
    results = []
    for name, draws in scores.items():
        # A gene that is already missing cannot be removed.
        places = [np.where(X.isna(), np.inf, -draw).argsort(axis=1).argsort(axis=1) for draw in draws]
        for size in sizes:
            after = [predict(X.mask(place < size)) for place in places]
            fall = before[rows, call] - np.mean([part[rows, call] for part in after], axis=0)
            odds = log_odds(before, call).mean() - np.mean([log_odds(part, call) for part in after])
            results.append((name, size, fall.mean(), *percentile_interval(fall @ weights), odds))
    return pd.DataFrame(results, columns=["ranking", "removed", "fall", "fall_low", "fall_high", "log_odds"])
