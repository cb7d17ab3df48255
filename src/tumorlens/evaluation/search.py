"""Hyperparameter search with Optuna: seeded, pruned, and resumable when it is stored."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import joblib
import numpy as np
import pandas as pd
from filelock import FileLock
from numpy.typing import ArrayLike
from sklearn.base import clone

from tumorlens import __version__
from tumorlens.compute.tasks import run_parallel
from tumorlens.evaluation.crossval import fit_fold
from tumorlens.evaluation.metrics import score
from tumorlens.evaluation.splits import Split

if TYPE_CHECKING:
    import optuna

logger = logging.getLogger(__name__)

Direction = Literal["minimize", "maximize"]
# Each setting is a list of choices or a range, {"low": 1e-4, "high": 1.0, "log": True}.
# A range whose bounds are both integers draws integers.
Space = Mapping[str, Sequence[Any] | Mapping[str, Any]]
Evaluate = Callable[[dict[str, Any], int], float]
LOSSES = ("log_loss", "brier", "calibration_error")
RANDOM_TRIALS = 5
# Larger rounds keep more workers busy, but each trial learns from fewer before it.
TRIALS_AT_ONCE = 4


@dataclass(frozen=True)
class SearchResult:
    """The best settings, their mean score, and every trial (`state`, `value`, then settings)."""

    params: dict[str, Any]
    value: float
    trials: pd.DataFrame


def _suggest(trial: "optuna.Trial", name: str, values: Sequence[Any] | Mapping[str, Any]) -> Any:
    if not isinstance(values, Mapping):
        return trial.suggest_categorical(name, values)
    if isinstance(values["low"], int) and isinstance(values["high"], int):
        return trial.suggest_int(name, **values)
    return trial.suggest_float(name, **values)


@contextmanager
def _open_study(storage: Path | None, name: str, direction: Direction) -> Iterator["optuna.Study"]:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    # One run at a time, since a trial that is found running is taken for one that was killed.
    with FileLock(f"{storage}.lock") if storage else nullcontext():
        study = optuna.create_study(
            storage=None if storage is None else f"sqlite:///{storage}",
            study_name=name,
            direction=direction,
            pruner=optuna.pruners.MedianPruner(n_startup_trials=3),
            load_if_exists=True,
        )
        for killed in study.get_trials(states=[optuna.trial.TrialState.RUNNING]):
            study.tell(killed.number, state=optuna.trial.TrialState.FAIL)
        yield study


def _run_round(
    trials: list["optuna.Trial"], evaluate: Evaluate, n_folds: int, *, spread: bool
) -> dict["optuna.Trial", float]:
    """The mean score of each trial that was not pruned. Only this process touches the study."""
    scores: dict[optuna.Trial, list[float]] = {trial: [] for trial in trials}
    for fold in range(n_folds):
        tasks = [(trial.params, fold) for trial in scores]
        values = run_parallel(evaluate, tasks, "Trials") if spread else starmap(evaluate, tasks)
        for (trial, own), value in zip(scores.items(), values, strict=True):
            own.append(value)
            trial.report(float(np.mean(own)), fold + 1)
        scores = {trial: own for trial, own in scores.items() if not trial.should_prune()}
    return {trial: float(np.mean(own)) for trial, own in scores.items()}


def run_search(
    evaluate: Evaluate,
    space: Space,
    n_trials: int,
    n_folds: int = 1,
    *,
    direction: Direction = "minimize",
    seed: int = 0,
    first: Mapping[str, Any] | None = None,
    at_once: int = 1,
    storage: Path | None = None,
    name: str = "search",
) -> SearchResult:
    """Find the settings in `space` with the best mean of `evaluate(settings, fold)` over the folds.

    A trial is abandoned once its running mean is worse than the median trial's. `first` is tried before
    anything else. Trials are drawn in rounds of `at_once`, which run side by side; the rounds do not
    depend on the machines, so neither does the result. With `storage`, a SQLite file, a call under the
    same `name` carries on until `n_trials` have finished, and ends where an unbroken search would have.
    """
    import optuna

    finished = [optuna.trial.TrialState.COMPLETE, optuna.trial.TrialState.PRUNED]

    def draw(study: optuna.Study, number: int) -> optuna.Trial:
        if number == 0 and first:
            study.enqueue_trial(dict(first))
        # A sampler's random state is not stored, so each trial gets a seed of its own.
        trial_seed = int(np.random.SeedSequence([seed, number]).generate_state(1)[0])
        study.sampler = optuna.samplers.TPESampler(seed=trial_seed, n_startup_trials=RANDOM_TRIALS)
        trial = study.ask()
        for key, values in space.items():
            _suggest(trial, key, values)
        return trial

    with _open_study(storage, name, direction) as study:
        for start in range(len(study.get_trials(states=finished)), n_trials, at_once):
            trials = [draw(study, number) for number in range(start, min(start + at_once, n_trials))]
            means = _run_round(trials, evaluate, n_folds, spread=at_once > 1)
            for trial in trials:
                study.tell(
                    trial, means.get(trial), None if trial in means else optuna.trial.TrialState.PRUNED
                )
            if at_once > 1:
                logger.info("Search: %d of %d trials done.", start + len(trials), n_trials)

    rows = [
        {"state": trial.state.name.lower(), "value": trial.value, **trial.params}
        for trial in study.get_trials(states=finished)
    ]
    return SearchResult(study.best_params, study.best_value, pd.DataFrame(rows).rename_axis("trial"))


def task_name(estimator: Any, space: Space, X: pd.DataFrame, y: ArrayLike, folds: Sequence[Split]) -> str:
    """A name for a stored study that changes with anything that would make its trials stale."""
    rows = pd.util.hash_pandas_object(X).to_numpy()
    text = repr((__version__, estimator.get_params(), space, list(X), np.asarray(y).tolist()))
    return f"{type(estimator).__name__}-{joblib.hash((rows, list(folds), text))}"


def _holds(values: Sequence[Any] | Mapping[str, Any], value: Any) -> bool:
    if isinstance(values, Mapping):
        return isinstance(value, int | float) and values["low"] <= value <= values["high"]
    return value in values


def tune(
    estimator: Any,
    space: Space,
    X: pd.DataFrame,
    y: ArrayLike,
    folds: Sequence[Split],
    groups: ArrayLike | None = None,
    *,
    n_trials: int,
    metric: str = "log_loss",
    seed: int = 0,
    at_once: int = TRIALS_AT_ONCE,
    storage: Path | None = None,
) -> SearchResult:
    """Search an estimator's settings by cross-validation, starting from those it already has.

    Pass training data only. `metric` is a key of `metrics.score`. A stored study is resumed only
    for the same data, folds, estimator and space.
    """
    labels = np.asarray(y)

    def evaluate(params: dict[str, Any], fold: int) -> float:
        fit = fit_fold(clone(estimator).set_params(**params), X, labels, folds[fold], groups)
        return score(labels[folds[fold][1]], fit.probabilities)[metric]

    current = estimator.get_params()
    name = "search" if storage is None else f"{task_name(estimator, space, X, labels, folds)}-{metric}-{seed}"
    return run_search(
        evaluate,
        space,
        n_trials,
        len(folds),
        direction="minimize" if metric in LOSSES else "maximize",
        seed=seed,
        first={key: current[key] for key in space if _holds(space[key], current.get(key))},
        at_once=at_once,
        storage=storage,
        name=name,
    )
