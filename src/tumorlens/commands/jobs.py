"""What each subcommand does. Each returns the lines to print."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tumorlens.conformal.calibration import NEVER_CONFIDENT
from tumorlens.errors import InputError
from tumorlens.methods.registry import make_estimator
from tumorlens.model.cohort import labelled_cohort, split_cohort
from tumorlens.model.folder import load_model, save_model
from tumorlens.model.inputs import Reading, predict_files, read_labelled
from tumorlens.model.model import Model
from tumorlens.output import staged_folder
from tumorlens.reporting.results import write_result

_SHOWN = 10


def predict(
    data: Sequence[Path],
    model: str,
    alpha: float,
    samples: str | None,
    reading: Reading,
    out: Path,
    force: bool,
) -> str:
    loaded = load_model(model)
    result = predict_files(loaded, data, reading, alpha, samples)
    with staged_folder(out, force=force) as folder:
        write_result(result, loaded, folder)
    table = result.predictions
    shown = table.head(_SHOWN)[["sample_id", "status", "label", "probability", "prediction_set"]]
    counts = ", ".join(f"{n} {status}" for status, n in table["status"].value_counts().items())
    lines = [
        shown.to_string(index=False, na_rep="", float_format="{:.3f}".format, max_colwidth=40),
        f"... and {len(table) - _SHOWN:,} more" * (len(table) > _SHOWN),
        loaded.calibration.shortfall(loaded.classes, alpha),
        "The model was trained on simulated data." * loaded.card["simulated"],
        f"{counts}. Report: {out / 'report.html'}",
    ]
    return "\n".join(filter(None, lines))


def train(
    method: str,
    data: Sequence[Path],
    labels: str | None,
    settings: Sequence[str],
    reading: Reading,
    out: Path,
    force: bool,
) -> str:
    from tumorlens.model.fitting import finish_model, fit_estimator

    estimator = make_estimator(method, _parse_settings(settings))
    X, table = labelled_cohort(*read_labelled(data, labels, reading, text=method == "rgat"))
    split = split_cohort(table, seed=estimator.seed)
    checkpoints = out.resolve().with_name(f".{out.resolve().name}.checkpoints")
    try:
        model = finish_model(fit_estimator(estimator, X, split, checkpoints), X, split)
    finally:
        with suppress(OSError):
            checkpoints.rmdir()
    save_model(model, out, force=force)
    held = model.card["metrics"]["held_out_accuracy"]
    accuracy = f"Accuracy on {model.calibration.source}: {_rate(held)}."
    return "\n".join([accuracy, *_support(model), f"Model: {out}"])


def evaluate(
    data: Sequence[Path],
    labels: str | None,
    model: str,
    alpha: float,
    by: str | None,
    reading: Reading,
    out: Path,
    force: bool,
) -> str:
    from tumorlens.model.evaluate import evaluate as score
    from tumorlens.reporting.evaluation import write_evaluation

    loaded = load_model(model)
    evaluation = score(loaded, *read_labelled(data, labels, reading, text=loaded.genes is None), alpha, by)
    with staged_folder(out, force=force) as folder:
        write_evaluation(evaluation, loaded, folder)
    overall = evaluation.metrics[evaluation.metrics["group"] == "all"].set_index("metric").to_dict("index")
    lines = [
        f"{name.replace('_', ' ')}: {_rate(row)} of {row['n']}"
        for name, row in overall.items()
        if name != "mean_set_size"
    ]
    return "\n".join([*lines, f"Report: {out / 'report.html'}"])


def calibrate(
    data: Sequence[Path], labels: str | None, model: str, reading: Reading, out: Path, force: bool
) -> str:
    from tumorlens.model.fitting import recalibrate

    loaded = load_model(model)
    calibrated = recalibrate(loaded, *read_labelled(data, labels, reading, text=loaded.genes is None))
    save_model(calibrated, out, force=force)
    return "\n".join(
        [f"Calibrated on {calibrated.calibration.source}.", *_support(calibrated), f"Model: {out}"]
    )


def _support(model: Model) -> list[str]:
    """What the calibration samples are enough to promise."""
    calibration, classes = model.calibration, model.classes
    n = len(calibration.codes)
    lines = [
        f"{n} samples support coverage of up to {100 * n // (n + 1)}% (alpha {1 / (n + 1):.3g} or more)."
    ]
    lines += filter(None, (calibration.shortfall(classes, alpha) for alpha in (0.1, 0.05)))
    lines += [NEVER_CONFIDENT] * (calibration.confident_above >= 1)
    if absent := [name for code, name in enumerate(classes) if code not in set(calibration.codes)]:
        lines.append(
            f"These classes can still be called, but had no sample to check coverage on: {', '.join(absent)}."
        )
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
