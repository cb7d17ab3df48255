"""The PDAC subtype classifier."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from annotated_types import Ge, Le
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin

from tumorlens.bounds import Amount, Positive
from tumorlens.errors import InputError
from tumorlens.evaluation.margins import BASELINE
from tumorlens.methods.pdac.axis import SubtypeAxis
from tumorlens.transforms.filter import ExpressionFilter

MIN_CLASS_SIZE = 3


@dataclass(eq=False, repr=False)
class PdacClassifier(ClassifierMixin, BaseEstimator):
    """Tell two subtypes apart from one sample at a time, in any unit.

    `recipe` "axis" is a discriminant built to cross platforms; "paper" is the published consensus panel
    with the mean of extra trees, naive Bayes and a perceptron. `n_genes` is the panel's size (the paper:
    50). Genes missing from more than `max_missing` of the training samples are left out.

    For the axis, all in log2: `shrinkage` is the noise that each gene is assumed to carry, which spreads
    the weight over many genes, and `platform_sd` is each gene's expected offset on a new platform, which
    softens the probabilities. Moffitt's genes count `signature_weight` times; 1 ignores the signature.
    """

    recipe: Literal["axis", "paper"] = "axis"
    n_genes: Annotated[int, Ge(4), Le(2000)] = 100
    max_missing: Annotated[float, Ge(0), Le(0.9)] = 0.3
    shrinkage: Positive = 3.5
    platform_sd: Amount = 1.0
    signature_weight: Annotated[float, Ge(1)] = 2.0
    seed: int = 0

    def _scorer(self) -> Any:
        if self.recipe == "axis":
            return SubtypeAxis(self.n_genes, self.shrinkage, self.signature_weight, self.platform_sd)
        from tumorlens.methods.pdac.ensemble import PanelEnsemble

        return PanelEnsemble(self.n_genes, self.seed)

    def fit(self, X: pd.DataFrame, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit on linear-scale expression (samples, genes) and two classes."""
        labels = np.asarray(y)
        self.classes_, sizes = np.unique(labels, return_counts=True)
        if len(sizes) != 2 or sizes.min() < MIN_CLASS_SIZE:
            found = ", ".join(f"{name} ({n})" for name, n in zip(self.classes_[:6], sizes, strict=False))
            raise InputError(
                f"The pdac method needs two subtypes, each with {MIN_CLASS_SIZE} or more training samples. "
                f"Found {len(sizes)}: {found}. Add samples, or use hpaae or stacking for more classes."
            )
        usable = ExpressionFilter(min_measured=1 - self.max_missing).fit_transform(X, labels)
        self.scorer_ = self._scorer().fit(usable, labels == self.classes_[1], groups)
        self.genes_: list[str] = self.scorer_.genes
        return self

    def decision_function(self, X: pd.DataFrame) -> np.ndarray:
        """Log odds of the second class."""
        return np.asarray(self.scorer_.log_odds(X))

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        """Probabilities (samples, 2), for subtypes that are equally common."""
        return np.exp(-np.logaddexp(0, np.outer(self.decision_function(X), [1, -1])))

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.classes_[(self.decision_function(X) > 0).astype(int)]

    def contributions(self, X: pd.DataFrame) -> pd.DataFrame:
        """Each gene's share of log p(call) - log p(runner-up), then "(baseline)"."""
        shares = self.scorer_.shares(X)
        towards_call = np.where(shares.sum(axis=1, keepdims=True) > 0, shares, -shares)
        return pd.DataFrame(towards_call, X.index, [*self.genes_, BASELINE])

    def levels(self, X: pd.DataFrame) -> pd.DataFrame:
        """Above zero where a gene is higher than midway between the subtypes; NaN if missing."""
        return pd.DataFrame(self.scorer_.levels(X), X.index, self.genes_)

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the weights into `folder` and return the rest of the fitted state."""
        self.scorer_.save(folder)
        return {"genes": self.genes_, "classes": self.classes_.tolist()}

    def restore(self, folder: Path, state: dict[str, Any]) -> Self:
        """The inverse of `save`."""
        self.scorer_ = self._scorer().restore(folder, state)
        self.genes_, self.classes_ = state["genes"], np.array(state["classes"])
        return self
