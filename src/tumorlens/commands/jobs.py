"""What each subcommand does. Each fills an empty folder, and returns the lines to print."""

import math
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tumorlens.compute.settings import Compute, using
from tumorlens.conformal.calibration import NEVER_CONFIDENT
from tumorlens.errors import InputError
from tumorlens.evaluation.classes import same_class, truth_mask
from tumorlens.methods.registry import make_estimator
from tumorlens.model.cohort import labelled_cohort, split_cohort
from tumorlens.model.folder import load_model, write_model
from tumorlens.model.inputs import Reading, predict_files, read_labelled
from tumorlens.model.model import Model
from tumorlens.reporting.patients import percent
from tumorlens.reporting.results import write_result

_SHOWN = 10


def predict(
    data: Sequence[Path], model: str, alpha: float, samples: str | None, reading: Reading, folder: Path
) -> list[str]:
    loaded = load_model(model)
    result = predict_files(loaded, data, reading, alpha, samples)
    write_result(result, loaded, folder)
    table = result.predictions
    shown = table.head(_SHOWN)[["sample_id", "status", "label", "probability", "prediction_set"]]
    shown = shown.assign(probability=shown["probability"].map(percent))
    # As in the report: the nearest class of an unknown sample must not pass for a call.
    shown.loc[shown["status"] == "unknown", ["label", "probability", "prediction_set"]] = ""
    flagged = (table["flags"] != "").sum()
    return [
        shown.to_string(index=False, max_colwidth=50),
        f"... and {len(table) - _SHOWN:,} more" * (len(table) > _SHOWN),
        loaded.calibration.shortfall(loaded.classes, alpha),
        "The model was trained on simulated data." * loaded.card["simulated"],
        ", ".join(f"{n:,} {status}" for status, n in table["status"].value_counts().items())
        + (f"; {flagged:,} flagged for sex or site." if flagged else "."),
    ]


def train(
    method: str,
    data: Sequence[Path],
    labels: str | None,
    settings: Sequence[str],
    reading: Reading,
    checkpoints: Path,
    folder: Path,
    **machines: Any,
) -> list[str]:
    from tumorlens.model.fitting import finish_model, fit_estimator

    estimator = make_estimator(method, _parse_settings(settings))
    compute = Compute(**machines)
    compute.check()
    X, table = labelled_cohort(*read_labelled(data, labels, reading, text=method == "rgat"))
    split = split_cohort(table, seed=estimator.seed)
    try:
        with using(compute):
            model = finish_model(fit_estimator(estimator, X, split, checkpoints), X, split)
    finally:
        with suppress(OSError):
            checkpoints.rmdir()
    # What is left belongs to abandoned attempts with other settings.
    shutil.rmtree(checkpoints, ignore_errors=True)
    write_model(model, folder)
    return [
        f"Accuracy on {model.calibration.source}: {_rate(model.card['metrics']['held_out_accuracy'])}.",
        *_support(model, split.loc[split["part"] == "calibration", "label"]),
    ]


def evaluate(
    data: Sequence[Path],
    labels: str | None,
    model: str,
    alpha: float,
    by: str | None,
    reading: Reading,
    folder: Path,
) -> list[str]:
    from tumorlens.model.evaluate import evaluate as score
    from tumorlens.reporting.evaluation import write_evaluation

    loaded = load_model(model)
    evaluation = score(loaded, *read_labelled(data, labels, reading, text=loaded.genes is None), alpha, by)
    write_evaluation(evaluation, loaded, folder)
    overall = evaluation.metrics[evaluation.metrics["group"] == "all"].set_index("metric").to_dict("index")
    lines = [
        f"{name.replace('_', ' ')}: {_rate(row)} of {row['n']}"
        for name, row in overall.items()
        if name != "mean_set_size"
    ]
    return [*lines, *evaluation.cautions]


def calibrate(
    data: Sequence[Path], labels: str | None, model: str, reading: Reading, folder: Path
) -> list[str]:
    from tumorlens.model.recalibration import recalibrate

    loaded = load_model(model)
    calibrated = recalibrate(loaded, *read_labelled(data, labels, reading, text=loaded.genes is None))
    write_model(calibrated, folder)
    return [
        f"Calibrated on {calibrated.calibration.source}.",
        *_support(calibrated, calibrated.card["recalibration"]["labels"]),
    ]


def _support(model: Model, labels: Iterable[str]) -> list[str]:
    """What the calibration samples, which have these labels, are enough to promise."""
    calibration, classes = model.calibration, model.classes
    n = len(calibration.codes)
    # Rounded up, so that the alpha printed is one that works.
    smallest = math.ceil(10_000 / (n + 1)) / 10_000
    lines = [f"{n} samples support coverage of up to {100 * n // (n + 1)}% (alpha {smallest:g} or more)."]
    lines += (calibration.shortfall(classes, alpha) for alpha in (0.1, 0.05))
    lines += [NEVER_CONFIDENT] * (calibration.confident_above >= 1)
    if absent := ", ".join(classes[~(truth_mask(labels, classes) @ same_class(classes)).any(axis=0)]):
        lines.append(f"These classes can still be called, but had no sample to check coverage on: {absent}.")
    return lines


def _rate(row: dict[str, float]) -> str:
    return f"{row['value']:.1%} (95% interval {row['low']:.1%} to {row['high']:.1%})"


def _parse_settings(pairs: Sequence[str]) -> dict[str, Any]:
    """Read ``name=value`` as Kedro reads ``--params``."""
    from omegaconf import OmegaConf

    if bad := [pair for pair in pairs if "=" not in pair]:
        raise InputError(f"--set takes NAME=VALUE, as in --set seed=1, but got '{bad[0]}'.")
    settings: Any = OmegaConf.to_container(OmegaConf.from_dotlist(list(pairs)))
    return dict(settings)
