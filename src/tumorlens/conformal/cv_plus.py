"""CV+ prediction sets (Barber et al. 2021), which calibrate on every training sample.

The guarantee is about 1 - 2 alpha; in practice coverage is near 1 - alpha.
"""

from collections.abc import Sequence

import numpy as np

from tumorlens.conformal.split import conformal_rank, nonconformity


def cv_plus_sets(
    held_out: Sequence[np.ndarray],
    codes: Sequence[np.ndarray],
    test: Sequence[np.ndarray],
    alpha: float,
    by_class: bool = False,
) -> np.ndarray:
    """Membership (test samples, classes). The likeliest class over all folds is always in.

    Each fold's model gives probabilities for its `held_out` samples, whose classes are `codes`, and for
    the `test` samples. A class stays unless too many held-out samples conform better than it does.
    """
    n_classes = test[0].shape[1]
    better, n = np.zeros(test[0].shape, dtype=int), np.zeros(n_classes, dtype=int)
    for probabilities, truth, candidates in zip(held_out, codes, test, strict=True):
        scores = nonconformity(probabilities[np.arange(len(truth)), truth])
        for code in range(n_classes):
            peers = np.sort(scores[truth == code] if by_class else scores)
            better[:, code] += peers.searchsorted(nonconformity(candidates[:, code]))
            n[code] += len(peers)
    sets = better < np.array([conformal_rank(size, alpha) for size in n])
    sets[np.arange(len(sets)), np.mean(test, axis=0).argmax(axis=1)] = True
    return sets
