"""A softmax on log expression, which predicts and explains with NumPy alone."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from safetensors.numpy import load_file, save_file
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from tumorlens.bounds import Amount, Count, Positive, ShareOrZero, Whole
from tumorlens.evaluation.margins import BASELINE, margin_direction
from tumorlens.transforms.expression import ExpressionScaler
from tumorlens.transforms.factors import Factors


@dataclass(eq=False, repr=False)
class LinearClassifier(ClassifierMixin, BaseEstimator):
    """Logistic regression under Gaussian ``noise`` and gene ``dropout``, for ``steps`` steps of Adam.

    Adam moves every gene's weight at the same pace, which spreads the evidence over many genes. That carries
    to other laboratories better than the ridge solution does. ``smoothing`` is the label smoothing.
    In prediction, missing genes are inferred from the others through ``n_factors`` factors.
    """

    noise: Amount = 0.3
    dropout: ShareOrZero = 0.5
    smoothing: ShareOrZero = 0.02
    learning_rate: Positive = 6e-4
    steps: Count = 2500
    n_factors: Count = 64
    seed: Whole = 0

    def fit(self, X: pd.DataFrame, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """``X`` holds linear expression (samples, genes), with NaN where a gene is missing."""
        from tumorlens.methods.linear.plan import LinearPlan, train_weights

        self.classes_, codes = np.unique(np.asarray(y), return_inverse=True)
        self.scaler_ = ExpressionScaler("log_ratio", equal_spread=False)
        x = self.scaler_.fit_transform(X, codes)
        self.genes_ = list(x.columns)
        sizes = len(self.genes_), len(self.classes_)
        plan = LinearPlan(*sizes, self.noise, self.dropout, self.learning_rate, self.smoothing)
        self.weights_ = train_weights(plan, x.to_numpy(), codes, self.steps, self.seed)
        self.weights_ |= vars(Factors.fit(x.to_numpy(), self.n_factors, self.seed))
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return softmax(self._logits(self.scaler_.transform(X).to_numpy(float)), axis=1)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def contributions(self, X: pd.DataFrame, direction: np.ndarray | None = None) -> pd.DataFrame:
        """Each gene's share of the log odds of the call against the runner-up. A row sums to that margin.

        ``direction`` (samples, classes) asks for another weighted sum of the logits instead.
        """
        x = self.scaler_.transform(X).to_numpy(float)
        if direction is None:
            direction = margin_direction(self._logits(x), self.classes_)
        weight, bias = (direction.astype(float) @ self.weights_[name] for name in ("weight", "bias"))
        shares = np.column_stack([np.nan_to_num(x) * self._factors.measured_weights(x, weight), bias])
        return pd.DataFrame(shares, X.index, [*self.genes_, BASELINE])

    def levels(self, X: pd.DataFrame) -> pd.DataFrame:
        """Above zero where a gene is higher than in the average training sample; NaN if missing."""
        return self.scaler_.transform(X)

    def save(self, folder: Path) -> dict[str, Any]:
        save_file(self.weights_, folder / "linear.safetensors")
        return {"classes": self.classes_.tolist(), "preprocessing": self.scaler_.state()}

    def restore(self, folder: Path, state: dict[str, Any]) -> Self:
        self.classes_ = np.array(state["classes"], dtype=object)
        self.scaler_ = ExpressionScaler("log_ratio").restore(state["preprocessing"])
        self.genes_ = list(self.scaler_.table_.index)
        self.weights_ = load_file(folder / "linear.safetensors")
        return self

    @property
    def _factors(self) -> Factors:
        return Factors(self.weights_["loadings"], self.weights_["noise"])

    def _logits(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(self._factors.fill(x) @ self.weights_["weight"].T + self.weights_["bias"])
