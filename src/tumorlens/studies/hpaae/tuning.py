"""Optuna's search of the network and of XGBoost, on the training part of the hold-out split alone."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import clone

from tumorlens.evaluation.crossval import fit_folds
from tumorlens.evaluation.metrics import score
from tumorlens.evaluation.search import SearchResult, Space, run_search, task_name, tune
from tumorlens.evaluation.splits import Split, hold_out, patient_folds
from tumorlens.methods.hpaae.boosting import PAPER_SETTINGS, fit_trees, tree_logits
from tumorlens.methods.hpaae.estimator import HpaaeClassifier
from tumorlens.methods.hpaae.fitting import default_rate
from tumorlens.studies.hpaae.models import HPAAE, PAPER, study_models
from tumorlens.studies.hpaae.settings import HpaaeStudy

NETWORK_SPACE: Space = {
    "learning_rate": {"low": 5e-4, "high": 2e-2, "log": True},
    "weight_decay": {"low": 3e-3, "high": 0.5, "log": True},
    "reconstruction_weight": {"low": 0.1, "high": 10.0, "log": True},
    "noise": {"low": 0.0, "high": 1.0},
    "dropout": {"low": 0.0, "high": 0.8},
    "variation": {"low": 0.0, "high": 1.5},
    "mixing": {"low": 0.0, "high": 0.5},
    "width": [64, 128, 256],
}
XGBOOST_SPACE: Space = {
    "learning_rate": {"low": 0.03, "high": 0.3, "log": True},
    "max_depth": {"low": 2, "high": 8},
    "subsample": {"low": 0.5, "high": 1.0},
    "colsample_bytree": {"low": 0.1, "high": 1.0},
    "reg_lambda": {"low": 0.1, "high": 10.0, "log": True},
}


def study_split(labels: pd.DataFrame, study: HpaaeStudy) -> Split:
    """The paper's 85/15 split, by patient."""
    return hold_out(labels["label"], labels["patient"], study.test_share, study.seed)


def search(
    X: pd.DataFrame,
    labels: pd.DataFrame,
    estimator: HpaaeClassifier,
    study: HpaaeStudy,
    storage: Path | None = None,
) -> pd.DataFrame:
    """Every trial: `model`, `trial`, `state`, `log_loss`, and the estimator's `settings` as JSON."""
    rows = []
    if study.trials:
        train, _ = study_split(labels, study)
        X, y, patients = X.iloc[train], labels["label"].iloc[train], labels["patient"].iloc[train]
        folds = patient_folds(y, patients, study.search_folds, study.seed)
        models = study_models(estimator, ["paper"], study)
        options: dict[str, Any] = {
            "n_trials": study.trials,
            "seed": study.seed,
            "at_once": study.trials_at_once,
            "storage": storage,
        }
        rate = estimator.learning_rate or default_rate(X.shape[1])
        network = tune(
            models[HPAAE].set_params(learning_rate=rate), NETWORK_SPACE, X, y, folds, patients, **options
        )
        trees = _tune_trees(models[PAPER], X, y.to_numpy(), folds, patients, **options)
        for name, result in ((HPAAE, network), (PAPER, trees)):
            for number, trial in enumerate(result.trials.to_dict("records")):
                state, loss = trial.pop("state"), trial.pop("value")
                settings = trial if name == HPAAE else {"xgboost": {**models[PAPER].xgboost, **trial}}
                rows.append((name, number, state, loss, json.dumps(settings)))
    return pd.DataFrame(rows, columns=["model", "trial", "state", "log_loss", "settings"])


def best_settings(trials: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """For each searched model, the settings of its best finished trial."""
    finished = trials[trials["state"] == "complete"].sort_values("log_loss", kind="stable")
    best = finished.drop_duplicates("model").sort_index()
    return dict(zip(best["model"], map(json.loads, best["settings"]), strict=True))


def _tune_trees(
    paper: HpaaeClassifier,
    X: pd.DataFrame,
    y: np.ndarray,
    folds: list[Split],
    patients: pd.Series,
    **options: Any,
) -> SearchResult:
    """The encoder does not depend on the trees, so each fold trains it once for all trials."""
    encoder = clone(paper).set_params(xgboost={"n_estimators": 1})
    latents = [fit.model.transform(X).to_numpy() for fit in fit_folds(encoder, X, y, folds, patients)]

    def evaluate(params: dict[Any, float], fold: int) -> float:
        latent, (train, test) = latents[fold], folds[fold]
        classes, codes = np.unique(y[train], return_inverse=True)
        trees = fit_trees(latent[train], codes, {**paper.xgboost, **params}, paper.seed)
        probabilities = softmax(tree_logits(trees, latent[test]), axis=1)
        return score(y[test], pd.DataFrame(probabilities, columns=classes))["log_loss"]

    name = task_name(paper, XGBOOST_SPACE, X, y, folds)
    first = {key: PAPER_SETTINGS[key] for key in XGBOOST_SPACE}
    return run_search(evaluate, XGBOOST_SPACE, n_folds=len(folds), first=first, name=name, **options)
