"""Tuning the base models and scoring each training sample with models that never saw it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tumorlens.evaluation.search import run_search
from tumorlens.methods.stacking.combiners import fit_weights
from tumorlens.methods.stacking.features import Inputs
from tumorlens.methods.stacking.members import make_base, search_plan

# A trial is scored on as many folds as it takes to hold this many samples.
TUNING_SAMPLES = 1500


@dataclass(frozen=True)
class Fold:
    """A fold with its preprocessing done, once for all base models and trials."""

    train: Inputs
    train_codes: np.ndarray
    test: Inputs
    test_codes: np.ndarray


@dataclass(frozen=True)
class Tuned:
    """A base model's chosen settings, its trials, and its scores for the folds' test rows in turn."""

    settings: dict[str, Any]
    trials: pd.DataFrame
    scores: np.ndarray


def tune_base(
    name: str, given: Mapping[str, Any], folds: Sequence[Fold], n_classes: int, trials: int, seed: int
) -> Tuned:
    """Search for the least log loss. The first trial is the defaults, and no fit is made twice."""
    fixed, space = search_plan(name, given)
    done: dict[tuple[str, int], np.ndarray] = {}

    def scores(params: Mapping[str, Any], number: int) -> np.ndarray:
        key = (repr(sorted(params.items())), number)
        if key not in done:
            done[key] = _fold_scores(name, {**fixed, **params}, folds[number], n_classes, seed)
        return done[key]

    def evaluate(params: dict[str, Any], number: int) -> float:
        return fit_weights(scores(params, number)[:, None], folds[number].test_codes)[1]

    before = np.cumsum([0, *(len(fold.test_codes) for fold in folds[:-1])])
    n_folds = int(np.sum(before < TUNING_SAMPLES))
    best, table = {}, pd.DataFrame()
    if space and (trials > 1 or set(space) & set(given)):
        defaults = {key: value for key, value in vars(make_base(name, {})).items() if key in space}
        first = {key: value for key, value in defaults.items() if key not in given}
        search = run_search(evaluate, space, trials, n_folds, seed=seed, first=first, name=name)
        best, table = search.params, search.trials
    return Tuned({**fixed, **best}, table, np.concatenate([scores(best, i) for i in range(len(folds))]))


def _fold_scores(name: str, settings: Mapping[str, Any], fold: Fold, n_classes: int, seed: int) -> np.ndarray:
    known, codes = np.unique(fold.train_codes, return_inverse=True)
    model = make_base(name, settings)
    model.fit(fold.train, codes, seed)
    scores = model.scores(fold.test)
    # A class of one patient is absent from one training part, and there it ties for last.
    filled = np.repeat(scores.min(axis=1, keepdims=True), n_classes, axis=1).astype(np.float64)
    filled[:, known] = scores
    return filled
