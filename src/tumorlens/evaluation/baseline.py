"""The plain linear model that every method is reported beside."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from tumorlens.bounds import Positive
from tumorlens.evaluation.metrics import score
from tumorlens.evaluation.splits import hold_out
from tumorlens.transforms.filter import ExpressionFilter
from tumorlens.transforms.normalise import LogCpm

C_PATH = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)


@dataclass(eq=False, repr=False)
class LogisticBaseline(ClassifierMixin, BaseEstimator):
    """Ridge logistic regression on standardised log1p-CPM; a missing gene sits at its mean.

    So that it is a fair opponent, its penalty is tuned too: unless `C` is given, it is the value
    with the least log loss on a fifth of the training patients.
    """

    C: Positive | None = None
    seed: int = 0

    def fit(self, X: pd.DataFrame, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit on linear-scale expression, samples as rows."""
        labels = np.asarray(y)
        self.genes_ = ExpressionFilter().fit(X, labels).genes_
        self.normaliser_ = LogCpm().fit(X[self.genes_])
        logs = self.normaliser_.transform(X).to_numpy()
        self.mean_, self.scale_ = np.nanmean(logs, axis=0), np.nanstd(logs, axis=0) + 1e-3
        features = self._features(X)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.C_ = self.C or self._choose_penalty(features, labels, groups)
            self.model_ = LogisticRegression(C=self.C_, max_iter=500).fit(features, labels)
        self.classes_ = self.model_.classes_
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

    def predict_proba(self, X: pd.DataFrame) -> NDArray[np.float64]:
        """Probabilities, (samples, classes)."""
        return np.asarray(self.model_.predict_proba(self._features(X).astype(np.float64)))

    def predict(self, X: pd.DataFrame) -> NDArray[Any]:
        """The likeliest class of each sample."""
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])
