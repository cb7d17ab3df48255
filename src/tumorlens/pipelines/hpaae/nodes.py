"""The science is imported inside each node, so that other pipelines do not wait for torch."""

from pathlib import Path
from typing import Any

import pandas as pd

from tumorlens.methods.registry import make_estimator
from tumorlens.model.cohort import is_simulated
from tumorlens.studies.hpaae.settings import HpaaeStudy

FIGURES = (
    "comparison",
    "radar",
    "confusion",
    "curves",
    "reliability",
    "class_reliability",
    "loss",
    "tsne",
    "noise",
    "batch",
)
REPORTED_TABLES = ("scores", "classes", "paired", "seeds", "robustness", "trials")


def _sized(study: HpaaeStudy, labels: pd.DataFrame) -> HpaaeStudy:
    return study.for_data(is_simulated(labels.index))


def search(
    X: pd.DataFrame, labels: pd.DataFrame, settings: dict[str, Any], study: HpaaeStudy, checkpoints: str
) -> pd.DataFrame:
    from tumorlens.studies.hpaae import tuning

    storage = Path(checkpoints, "hpaae_search.db")
    with study.machines():
        return tuning.search(X, labels, make_estimator("hpaae", settings), _sized(study, labels), storage)


def hold_out(
    X: pd.DataFrame, labels: pd.DataFrame, settings: dict[str, Any], study: HpaaeStudy, trials: pd.DataFrame
) -> tuple[pd.DataFrame, ...]:
    from tumorlens.studies.hpaae.experiments import run_hold_out

    with study.machines():
        return run_hold_out(X, labels, make_estimator("hpaae", settings), _sized(study, labels), trials)


def cross_validate(
    X: pd.DataFrame, labels: pd.DataFrame, settings: dict[str, Any], study: HpaaeStudy
) -> tuple[pd.DataFrame, ...]:
    from tumorlens.studies.hpaae.experiments import run_folds

    with study.machines():
        return run_folds(X, labels, make_estimator("hpaae", settings), _sized(study, labels))


def summarise(
    held: pd.DataFrame,
    out_of_fold: pd.DataFrame,
    fold_scores: pd.DataFrame,
    labels: pd.DataFrame,
    study: HpaaeStudy,
) -> tuple[pd.DataFrame, ...]:
    from tumorlens.studies.hpaae import summary

    return *summary.summarise(held, out_of_fold, labels, _sized(study, labels)), summary.paired_table(
        fold_scores
    )


def draw(labels: pd.DataFrame, *tables: pd.DataFrame) -> dict[str, Any]:
    from tumorlens.studies.hpaae.figures import draw_figures

    return draw_figures(labels, *tables)


def write_report(labels: pd.DataFrame, study: HpaaeStudy, *parts: Any) -> str:
    """`parts` are REPORTED_TABLES, then FIGURES."""
    from tumorlens.studies.hpaae.report import render_report

    tables = dict(zip(REPORTED_TABLES, parts, strict=False))
    figures = dict(zip(FIGURES, parts[len(tables) :], strict=True))
    return render_report(tables, figures, labels, _sized(study, labels))
