"""The plain linear model that every method is reported beside."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from annotated_types import Gt
from numpy.typing import ArrayLike, NDArray
from safetensors.numpy import load_file, save_file
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from tumorlens.evaluation.margins import BASELINE, margin_direction
from tumorlens.evaluation.metrics import score
from tumorlens.evaluation.splits import hold_out
from tumorlens.transforms.filter import ExpressionFilter
from tumorlens.transforms.normalise import LogCpm

C_PATH = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
ARRAYS = ("mean", "scale", "coef", "intercept")


@dataclass(eq=False, repr=False)
class LogisticBaseline(ClassifierMixin, BaseEstimator):
    """Ridge logistic regression on standardised log1p-CPM; a missing gene sits at its mean.

    So that it is a fair opponent, its penalty is tuned too: unless `C` is given, it is the value
    with the least log loss on a fifth of the training patients.
    """

    C: Annotated[float, Gt(0)] | None = None
    seed: int = 0

    def fit(self, X: pd.DataFrame, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit on linear-scale expression, samples as rows."""
        labels = np.asarray(y)
        self.genes_ = ExpressionFilter().fit(X, labels).genes_
        self.normaliser_ = LogCpm().fit(X[self.genes_])
        logs = self.normaliser_.transform(X).to_numpy()
        self.mean_, self.scale_ = np.nanmean(logs, axis=0), np.nanstd(logs, axis=0) + 1e-3
        features = self._features(X)
        model = LogisticRegression(max_iter=500)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.C_ = self.C or self._choose_penalty(features, labels, groups)
            model.set_params(C=self.C_).fit(features, labels)
        self.classes_ = model.classes_
        # For two classes scikit-learn keeps one logit; the first class's is zero.
        pad = len(self.classes_) - len(model.coef_)
        self.coef_ = np.pad(model.coef_, ((pad, 0), (0, 0)))
        self.intercept_ = np.pad(model.intercept_, (pad, 0))
        return self

    def _choose_penalty(
        self, features: NDArray[np.float32], labels: NDArray[Any], groups: ArrayLike | None
    ) -> float:
        train, held = hold_out(labels, groups, 0.2, self.seed)
        held = held[np.isin(labels[held], labels[train])]
        if len(held) == 0 or len(set(labels[train])) < 2:
            return 1.0
        model = LogisticRegression(max_iter=500, warm_start=True)
        losses: dict[float, float] = {}
        for C in C_PATH:
            model.set_params(C=C).fit(features[train], labels[train])
            probabilities = pd.DataFrame(model.predict_proba(features[held]), columns=model.classes_)
            losses[C] = score(labels[held], probabilities)["log_loss"]
            if losses[C] > min(losses.values()):
                break
        return min(losses, key=losses.__getitem__)

    def _features(self, X: pd.DataFrame) -> NDArray[np.float32]:
        logs = self.normaliser_.transform(X).to_numpy()
        return np.nan_to_num((logs - self.mean_) / self.scale_)

    def _logits(self, features: NDArray[np.float32]) -> NDArray[np.float64]:
        return np.asarray(features.astype(np.float64) @ self.coef_.T + self.intercept_)

    def predict_proba(self, X: pd.DataFrame) -> NDArray[np.float64]:
        """Probabilities, (samples, classes)."""
        return np.asarray(softmax(self._logits(self._features(X)), axis=1))

    def predict(self, X: pd.DataFrame) -> NDArray[Any]:
        """The likeliest class of each sample."""
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def contributions(self, X: pd.DataFrame, direction: np.ndarray | None = None) -> pd.DataFrame:
        """Each gene's exact share of the call's margin, or of `direction * logits`, then "(baseline)"."""
        features = self._features(X)
        if direction is None:
            direction = margin_direction(self._logits(features), self.classes_)
        shares = np.column_stack([features * (direction @ self.coef_), direction @ self.intercept_])
        return pd.DataFrame(shares, X.index, [*self.genes_, BASELINE])

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the weights into `folder` and return the rest of the fitted state."""
        arrays = {name: np.ascontiguousarray(getattr(self, f"{name}_")) for name in ARRAYS}
        arrays["reference"] = self.normaliser_.reference_.to_numpy()
        save_file(arrays, folder / "logistic.safetensors")
        return {"genes": self.genes_, "classes": self.classes_.tolist(), "C": self.C_}

    def restore(self, folder: Path, state: dict[str, Any]) -> Self:
        """The inverse of `save`."""
        arrays = load_file(folder / "logistic.safetensors")
        self.mean_, self.scale_, self.coef_, self.intercept_ = (arrays[name] for name in ARRAYS)
        self.genes_, self.classes_, self.C_ = state["genes"], np.array(state["classes"]), state["C"]
        self.normaliser_ = LogCpm()
        self.normaliser_.reference_ = pd.Series(arrays["reference"], self.genes_)
        return self
