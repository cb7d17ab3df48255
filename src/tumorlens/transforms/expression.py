"""The fitted path from linear expression values to a network's input."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from tumorlens.genes.columns import take_genes
from tumorlens.transforms.filter import ExpressionFilter
from tumorlens.transforms.normalise import LogCpm, LogRatio, Ranks

_NORMALISERS = {"log_cpm": LogCpm, "log_ratio": LogRatio, "rank": Ranks}
# No single wild value may outvote the other genes.
_CLIP = 6.0


@dataclass(eq=False, repr=False)
class ExpressionScaler(TransformerMixin, BaseEstimator):
    """Filter genes, normalise each sample alone, and standardise each gene as in the training samples.

    Without ``equal_spread`` all genes share one scale, so a large change outweighs a small one.
    """

    normalise: Literal["log_cpm", "log_ratio", "rank"] = "log_cpm"
    min_value: float = 0.5
    min_share: float = 0.2
    equal_spread: bool = True

    def fit(self, X: pd.DataFrame, y: ArrayLike | None = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: ArrayLike | None = None) -> pd.DataFrame:
        kept = ExpressionFilter(self.min_value, self.min_share).fit_transform(X, y)
        self.normaliser_ = _NORMALISERS[self.normalise]().fit(kept)
        always_on = (kept < 5).mean() < 0.01
        normalised = self.normaliser_.transform(kept)
        del kept
        # A few genes at a time, since pandas makes several copies of what it is given.
        starts = range(0, normalised.shape[1], 256)
        spread = pd.concat(normalised.iloc[:, start : start + 256].std(ddof=0) for start in starts)
        if not self.equal_spread:
            spread[:] = spread.median()
        self.table_ = pd.DataFrame(
            {
                "reference": self.normaliser_.reference_,
                "mean": normalised.mean(),
                # The floor keeps a gene that barely varied in training from exploding on another platform.
                "scale": np.hypot(spread, 0.25 * spread.median() + 1e-6),
                "always_on": always_on,
            },
            dtype=np.float32,
        )
        return self._standardise(normalised)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """Float32 (samples, fitted genes), NaN where a gene is missing."""
        return self._standardise(self.normaliser_.transform(self._reopen_gaps(X)))

    def state(self) -> dict[str, Any]:
        return {"genes": list(self.table_.index), **self.table_.to_dict("list")}

    def restore(self, state: dict[str, Any]) -> Self:
        self.table_ = pd.DataFrame(state).set_index("genes").rename_axis(None).astype(np.float32)
        self.normaliser_ = _NORMALISERS[self.normalise]()
        self.normaliser_.reference_ = self.table_["reference"]
        return self

    def _reopen_gaps(self, X: pd.DataFrame) -> pd.DataFrame:
        """Many zeros among genes that are always expressed mean that a tool filled gaps with zeros."""
        values = take_genes(X, self.table_.index).astype(np.float32, copy=False)
        steady = values[:, self.table_["always_on"].to_numpy() > 0]
        filled = (steady == 0).sum(axis=1) > np.maximum(0.05 * (~np.isnan(steady)).sum(axis=1), 5)
        values[filled[:, None] & (values == 0)] = np.nan
        return pd.DataFrame(values, X.index, self.table_.index, copy=False)

    def _standardise(self, normalised: pd.DataFrame) -> pd.DataFrame:
        values = normalised.to_numpy()
        values -= self.table_["mean"].to_numpy()
        values /= self.table_["scale"].to_numpy()
        return pd.DataFrame(np.clip(values, -_CLIP, _CLIP, out=values), normalised.index, normalised.columns)
