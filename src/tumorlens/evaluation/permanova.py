"""PERMANOVA on Euclidean distances (Anderson 2001), where it reduces to sums of squares."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def permanova(X: ArrayLike, groups: ArrayLike, n_permutations: int = 999, seed: int = 0) -> dict[str, float]:
    """The share of `variance` that the groups explain, its `pseudo_f`, and the permutation `p`."""
    values = np.asarray(X, dtype=float)
    values = values - values.mean(axis=0)
    members = pd.get_dummies(np.asarray(groups)).to_numpy(float)
    n, k = members.shape
    members /= np.sqrt(members.sum(axis=0))
    rng = np.random.default_rng(seed)
    between = np.sum((members.T @ values) ** 2)
    shuffled = np.array([np.sum((rng.permutation(members).T @ values) ** 2) for _ in range(n_permutations)])
    total = np.sum(values**2)
    return {
        "variance": float(between / total),
        "pseudo_f": float(between / (k - 1) / ((total - between) / (n - k))),
        "p": float((1 + np.sum(shuffled >= between)) / (1 + n_permutations)),
    }
