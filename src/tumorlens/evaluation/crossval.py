"""Cross-validation of any estimator on folds that the caller has split by patient."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from tumorlens.compute.tasks import run_parallel
from tumorlens.evaluation.metrics import score
from tumorlens.evaluation.splits import Split


@dataclass(frozen=True)
class FoldFit:
    """A model fitted on a fold's training part, with its probabilities for the test part."""

    model: Any
    probabilities: pd.DataFrame
    seconds: float


def class_probabilities(model: Any, X: pd.DataFrame) -> pd.DataFrame:
    """`predict_proba` labelled with samples and classes."""
    return pd.DataFrame(model.predict_proba(X), index=X.index, columns=model.classes_)


def fit_fold(
    estimator: Any, X: pd.DataFrame, y: ArrayLike, fold: Split, groups: ArrayLike | None = None
) -> FoldFit:
    """Fit a copy of `estimator` on one fold. A class absent from training gets probability zero."""
    train, test = fold
    labels = np.asarray(y)
    model = clone(estimator)
    by_patient = groups is not None and has_fit_parameter(model, "groups")
    options = {"groups": np.asarray(groups)[train]} if by_patient else {}
    started = time.perf_counter()
    model.fit(X.iloc[train], labels[train], **options)
    seconds = time.perf_counter() - started
    probabilities = class_probabilities(model, X.iloc[test])
    return FoldFit(model, probabilities.reindex(columns=np.unique(labels), fill_value=0.0), seconds)


def fit_models(
    estimators: Mapping[str, Any],
    X: pd.DataFrame,
    y: ArrayLike,
    folds: Sequence[Split],
    groups: ArrayLike | None = None,
) -> dict[str, list[FoldFit]]:
    """`fit_fold` for every estimator and fold, all side by side."""
    tasks = [(estimator, X, y, fold, groups) for estimator in estimators.values() for fold in folds]
    fits = iter(run_parallel(fit_fold, tasks, "Cross-validation"))
    return {name: [next(fits) for _ in folds] for name in estimators}


def fit_folds(
    estimator: Any, X: pd.DataFrame, y: ArrayLike, folds: Sequence[Split], groups: ArrayLike | None = None
) -> list[FoldFit]:
    return fit_models({"": estimator}, X, y, folds, groups)[""]


def pool_folds(fits: Sequence[FoldFit], folds: Sequence[Split]) -> pd.DataFrame:
    """The folds' test probabilities as one frame, in the order of the samples."""
    tested = np.concatenate([test for _, test in folds])
    return pd.concat([fit.probabilities for fit in fits]).iloc[np.argsort(tested, kind="stable")]


def out_of_fold(
    estimator: Any,
    X: pd.DataFrame,
    y: ArrayLike,
    folds: Sequence[Split],
    groups: ArrayLike | None = None,
) -> pd.DataFrame:
    """Each sample's probabilities from the model that did not train on it (samples x classes)."""
    return pool_folds(fit_folds(estimator, X, y, folds, groups), folds)


def fold_scores(y: ArrayLike, probabilities: pd.DataFrame, folds: Sequence[Split]) -> pd.DataFrame:
    """The metrics of out-of-fold probabilities, one row a fold."""
    labels = np.asarray(y)
    rows = [score(labels[test], probabilities.iloc[test]) for _, test in folds]
    return pd.DataFrame(rows).rename_axis("fold")
