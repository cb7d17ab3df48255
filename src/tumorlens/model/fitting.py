"""From an estimator and a split cohort to a calibrated model, for every method and interface."""

import hashlib
import logging
from collections.abc import Mapping
from contextlib import nullcontext
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from tumorlens import __version__
from tumorlens.conformal.calibration import Calibration
from tumorlens.evaluation.classes import truth_mask
from tumorlens.evaluation.intervals import wilson_interval
from tumorlens.methods.checkpoints import resumable
from tumorlens.methods.registry import method_name
from tumorlens.model.cohort import is_simulated
from tumorlens.model.fingerprints import fingerprints
from tumorlens.model.markers import marker_ranges
from tumorlens.model.model import MIN_GENE_SHARE, Model
from tumorlens.model.novelty import Novelty

log = logging.getLogger(__name__)

# Calibration is repeated with these shares of the genes kept, so that missing genes widen the sets.
GENE_LEVELS = (1.0, 0.65, 0.35, MIN_GENE_SHARE)


def fit_estimator(
    estimator: Any, X: pd.DataFrame, split: pd.DataFrame, checkpoints: Path | None = None
) -> Any:
    """A copy of ``estimator`` fitted on the training part. With ``checkpoints``, a killed fit resumes."""
    train = split[split["part"] == "train"]
    X = X.loc[train.index]
    log.info(
        "Fitting %s on %d samples of %d classes.", method_name(estimator), len(X), train["label"].nunique()
    )
    with resumable(checkpoints / _run_key(estimator, X, train)) if checkpoints else nullcontext():
        return clone(estimator).fit(X, train["label"].to_numpy(), groups=train["patient"].to_numpy())


def finish_model(estimator: Any, X: pd.DataFrame, split: pd.DataFrame) -> Model:
    """Calibrate a fitted estimator on the calibration part, which it has not seen."""
    train, held = (split[split["part"] == part] for part in ("train", "calibration"))
    source = f"{_counted(X.loc[held.index])} kept apart from training"
    raw = probabilities_by_level(estimator, X.loc[held.index])
    return assemble_model(
        estimator, X.loc[train.index], train["label"], raw, X.loc[held.index], held["label"], source
    )


def assemble_model(
    estimator: Any,
    X: pd.DataFrame,
    y: pd.Series,
    raw: Mapping[float, np.ndarray],
    X_held: pd.DataFrame,
    y_held: pd.Series,
    source: str,
) -> Model:
    """A model from an estimator fitted on ``X``, and probabilities for ``X_held`` by a fit without it.

    ``raw`` is as ``probabilities_by_level`` gives it, and ``source`` says in words what ``X_held`` is.
    """
    classes, genes = np.asarray(estimator.classes_), getattr(estimator, "genes_", None)
    truth = truth_mask(y_held, classes)
    calls = raw[max(raw)].argmax(axis=1)
    hits = int(truth[np.arange(len(calls)), calls].sum())
    low, high = wilson_interval(hits, len(calls))
    card = {
        "name": method_name(estimator),
        "version": f"{__version__}, fitted {date.today()}",
        "simulated": is_simulated(X.index),
        "trained_on": _counted(X),
        "class_sizes": {str(name): int(n) for name, n in y.value_counts().sort_index().items()},
        "metrics": {
            "held_out_accuracy": {"value": hits / len(calls), "low": low, "high": high, "n": len(calls)}
        },
    }
    return Model(
        estimator,
        Calibration.fit(raw, truth, classes, source),
        card,
        Novelty.fit(X, y, genes, classes).calibrated(X_held, calls) if genes else None,
        marker_ranges(X, y) if genes else {},
        frozenset(fingerprints(X, genes)),
    )


def probabilities_by_level(estimator: Any, X: pd.DataFrame) -> dict[float, np.ndarray]:
    """Uncalibrated probabilities, keyed by the mean share of the model's genes that the samples had."""
    if not hasattr(estimator, "genes_"):
        return {1.0: estimator.predict_proba(X)}
    X = X.reindex(columns=estimator.genes_)
    draw = np.random.default_rng(0).random(X.shape)
    thinned = (X.mask(draw >= kept) for kept in GENE_LEVELS)
    return {float(part.notna().to_numpy().mean()): estimator.predict_proba(part) for part in thinned}


def trained_on(model: Model, X: pd.DataFrame) -> pd.Index:
    """The ids of those samples that were in the model's training data."""
    same_values = np.isin(fingerprints(X, model.genes), list(model.seen))
    return X.index[same_values | X.index.str.startswith(tuple(model.card.get("trained_id_prefixes", ())))]


def _counted(X: pd.DataFrame) -> str:
    return f"{len(X):,} {'simulated ' * is_simulated(X.index)}{'abstracts' if 'text' in X else 'samples'}"


def _run_key(estimator: Any, X: pd.DataFrame, labels: pd.DataFrame) -> str:
    digest = hashlib.sha256(repr((__version__, estimator.get_params(), list(X.columns))).encode())
    for table in (X, labels):
        digest.update(pd.util.hash_pandas_object(table).to_numpy().tobytes())
    return f"{method_name(estimator)}-{digest.hexdigest()[:16]}"
