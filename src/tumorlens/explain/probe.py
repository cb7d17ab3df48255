"""A model asked many what-if questions at once: these samples, with other values for a few genes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from tqdm import tqdm

Predict = Callable[[pd.DataFrame], np.ndarray]
# Large enough to hide a call's overhead, and small enough to stay in the processor's cache.
CELLS_A_CALL = 500_000


def log_odds(probabilities: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Of one class a row against all the others, without the rounding of ``1 - p``."""
    own = np.arange(probabilities.shape[1]) == codes[:, None]
    inside, outside = (np.maximum((probabilities * side).sum(axis=1), 1e-300) for side in (own, ~own))
    return np.asarray(np.log(inside) - np.log(outside))


@dataclass(frozen=True)
class Probe:
    """``predict`` gives probabilities for rows like those of ``X``. Only ``genes`` are ever changed."""

    predict: Predict
    X: pd.DataFrame
    genes: list[str]
    scale: str = "probability"

    @cached_property
    def values(self) -> np.ndarray:
        return self.X[self.genes].to_numpy()

    @cached_property
    def unchanged(self) -> np.ndarray:
        return self.predict(self.X)

    def probabilities(self, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """For each of ``rows``, that sample with the matching row of ``values`` in place of its genes."""
        whole, columns = self._whole, self.X.columns.get_indexer(self.genes)
        step, parts = max(CELLS_A_CALL // whole.shape[1], 256), []
        for start in range(0, len(rows), step):
            block = whole[rows[start : start + step]]
            block[:, columns] = values[start : start + step]
            parts.append(self.predict(pd.DataFrame(block, columns=self.X.columns, copy=False)))
        return np.concatenate(parts)

    def support(self, row: int, values: np.ndarray) -> np.ndarray:
        """The probability or log odds of one sample's call, under each row of ``values``."""
        rows = np.full(len(values), row)
        probabilities, call = self.probabilities(rows, values), self.unchanged[row].argmax()
        if self.scale == "probability":
            return probabilities[:, call]
        return log_odds(probabilities, np.full(len(values), call))

    @cached_property
    def _whole(self) -> np.ndarray:
        return np.ascontiguousarray(self.X.to_numpy())


def progress(items: range | np.ndarray, name: str) -> tqdm:
    return tqdm(items, name, leave=False, delay=2, disable=None)
