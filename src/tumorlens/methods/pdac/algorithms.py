"""The paper's thirteen algorithms, each with a search over the range that its grid spans.

The number of trees is not searched: more never hurt a forest, and a booster trades it against its
learning rate. Forests are compared at a fifth of their size and only the winner is grown in full.
"""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score

from tumorlens.evaluation.search import Space, run_search
from tumorlens.evaluation.splits import Split


@dataclass(frozen=True)
class Algorithm:
    """A class by its import path, its fixed settings, and what to search with how many trials."""

    path: str
    fixed: Mapping[str, Any] = field(default_factory=dict)
    space: Space = field(default_factory=dict)
    trials: int = 0
    while_searching: Mapping[str, Any] = field(default_factory=dict)


def _between(low: float, high: float) -> dict[str, Any]:
    return {"low": low, "high": high, "log": True}


_LOGISTIC = "sklearn.linear_model.LogisticRegression"
_FOREST = {"n_estimators": 200}
_SMALL_FOREST = {"n_estimators": 40}

ALGORITHMS = {
    "lasso": Algorithm(_LOGISTIC, {"l1_ratio": 1, "solver": "liblinear"}, {"C": _between(0.1, 10.0)}, 4),
    "ridge": Algorithm(_LOGISTIC, {"max_iter": 1000}, {"C": _between(0.1, 10.0)}, 4),
    "elastic_net": Algorithm(
        _LOGISTIC, {"l1_ratio": 0.5, "solver": "saga", "tol": 1e-3}, {"C": _between(0.1, 1.0)}, 3
    ),
    "svm": Algorithm("sklearn.svm.SVC", {}, {"C": _between(0.5, 2.0)}, 3),
    "neighbours": Algorithm(
        "sklearn.neighbors.KNeighborsClassifier", {"n_neighbors": 11}, {"n_neighbors": _between(5, 21)}, 4
    ),
    "naive_bayes": Algorithm("sklearn.naive_bayes.GaussianNB"),
    "random_forest": Algorithm(
        "sklearn.ensemble.RandomForestClassifier", _FOREST, {"max_depth": _between(3, 12)}, 2, _SMALL_FOREST
    ),
    "extra_trees": Algorithm(
        "sklearn.ensemble.ExtraTreesClassifier", _FOREST, {"max_depth": _between(3, 12)}, 2, _SMALL_FOREST
    ),
    "gradient_boosting": Algorithm(
        "sklearn.ensemble.GradientBoostingClassifier",
        {"n_estimators": 100, "max_features": "sqrt"},
        {"learning_rate": _between(0.05, 0.2)},
        2,
    ),
    "xgboost": Algorithm(
        "xgboost.XGBClassifier",
        {"n_estimators": 200, "max_bin": 32, "n_jobs": 1},
        {"max_depth": _between(3, 6), "learning_rate": _between(0.05, 0.2)},
        4,
    ),
    "lightgbm": Algorithm(
        "lightgbm.LGBMClassifier",
        {"n_estimators": 200, "max_bin": 32, "n_jobs": 1, "verbose": -1},
        {"num_leaves": _between(15, 31), "learning_rate": _between(0.05, 0.2)},
        2,
    ),
    "catboost": Algorithm(
        "catboost.CatBoostClassifier",
        {"iterations": 200, "border_count": 16, "rsm": 0.3, "thread_count": 1}
        | {"verbose": False, "allow_writing_files": False},
        {"depth": _between(4, 6), "learning_rate": _between(0.01, 0.05)},
        2,
    ),
    "perceptron": Algorithm(
        "sklearn.neural_network.MLPClassifier",
        {"max_iter": 500},
        {"layers": [1, 2], "alpha": _between(1e-4, 1e-3)},
        3,
    ),
}


def installed_algorithms() -> list[str]:
    """All thirteen with the `boosters` extra, and otherwise all but LightGBM and CatBoost."""
    return [name for name, algorithm in ALGORITHMS.items() if find_spec(algorithm.path.split(".")[0])]


def _build(name: str, params: Mapping[str, Any], n_samples: int, seed: int) -> Any:
    settings = {**ALGORITHMS[name].fixed, **params}
    if "layers" in settings:
        settings["hidden_layer_sizes"] = (64, 32)[: settings.pop("layers")]
    if "n_neighbors" in settings:
        settings["n_neighbors"] = min(settings["n_neighbors"], n_samples // 2)
    elif name != "naive_bayes":
        settings["random_state"] = seed
    module, cls = ALGORITHMS[name].path.rsplit(".", 1)
    return getattr(import_module(module), cls)(**settings)


def _fit(model: Any, X: np.ndarray, y: np.ndarray) -> Any:
    # On a hundred samples, checking each tree's settings costs as much as growing it.
    with (
        config_context(skip_parameter_validation=True, assume_finite=True),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        return model.fit(X, y)


def fit_algorithm(name: str, params: Mapping[str, Any], X: np.ndarray, y: np.ndarray, seed: int) -> Any:
    """A model with `predict_proba`, fitted on a panel (samples, genes) and labels of 0 and 1."""
    model = _build(name, params, len(X), seed)
    if name == "svm":
        from sklearn.calibration import CalibratedClassifierCV

        model = CalibratedClassifierCV(model, cv=min(5, np.bincount(y).min()), ensemble=False)
    return _fit(model, X, y)


def search_algorithm(
    name: str, X: np.ndarray, y: np.ndarray, folds: Sequence[Split], seed: int, effort: float = 1
) -> dict[str, Any]:
    """The settings with the best AUROC over `folds`, from `effort` times the usual number of trials."""
    algorithm = ALGORITHMS[name]
    usable = [(train, test) for train, test in folds if np.ptp(y[train]) and np.ptp(y[test])]
    trials = round(algorithm.trials * effort)
    if not (trials and usable):
        return {}

    def evaluate(params: dict[str, Any], fold: int) -> float:
        train, test = usable[fold]
        model = _build(name, {**params, **algorithm.while_searching}, len(train), seed)
        _fit(model, X[train], y[train])
        scores = model.decision_function(X[test]) if name == "svm" else model.predict_proba(X[test])[:, 1]
        return float(roc_auc_score(y[test], scores))

    return run_search(evaluate, algorithm.space, trials, len(usable), direction="maximize", seed=seed).params
