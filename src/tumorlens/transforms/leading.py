"""The few largest values of each row, without sorting the rest."""

import numpy as np


def largest(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of each row's ``count`` largest, in falling order. Ties go to the earlier."""
    count = min(count, values.shape[1])
    top = np.empty((len(values), count), dtype=np.intp)
    for row, out in zip(values, top, strict=True) if count else ():
        near = np.flatnonzero(~(row < np.partition(row, -count)[-count]))
        out[:] = near[np.argsort(-row[near], kind="stable")[:count]]
    return top
