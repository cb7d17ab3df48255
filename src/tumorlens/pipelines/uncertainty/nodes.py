from typing import Any

import pandas as pd

from tumorlens.errors import InputError
from tumorlens.formats.samples import Samples
from tumorlens.model.cohort import is_simulated
from tumorlens.model.folder import load_model
from tumorlens.model.inputs import Reading, read_labelled
from tumorlens.model.model import Model
from tumorlens.pipelines.ingestion.nodes import as_paths
from tumorlens.studies.uncertainty.settings import UncertaintyStudy

Subject = tuple[Model, Any, pd.DataFrame]  # a model, its test data and their labels


def choose_subject(
    pdac: Model,
    X: pd.DataFrame,
    samples: pd.DataFrame,
    expression: Any,
    abstracts: Any,
    labels: str | None,
    reading: Reading,
    settings: UncertaintyStudy,
) -> Subject:
    """The run's PDAC model on its cohorts, unless another model is named."""
    if settings.model is None:
        return pdac, Samples(X, pd.DataFrame({"problem": ""}, X.index)), samples
    model = load_model(settings.model)
    text = model.genes is None
    files = abstracts if text else expression
    if files is None:
        wanted = "abstracts" if text else "expression and labels"
        raise InputError(
            f"uncertainty_study.model is set, so labelled data is needed to test it. Set {wanted}."
        )
    return model, *read_labelled(as_paths(files), None if text else labels, reading, text=text)


def study(subject: Subject, settings: UncertaintyStudy) -> tuple[pd.DataFrame, list[str]]:
    from tumorlens.studies.uncertainty.finished import study_model

    results = study_model(*subject, settings)
    return results.table, results.notes


def draw(subject: Subject, table: pd.DataFrame) -> Any:
    from tumorlens.studies.uncertainty.report import regime_figure

    figure = regime_figure(table[table["cohort"] == table["cohort"].iloc[0]])
    figure.suptitle("Simulated data" if _simulated(subject) else "")
    return figure


def write_report(subject: Subject, table: pd.DataFrame, notes: list[str], figure: bytes) -> str:
    from tumorlens.studies.uncertainty.report import render_report

    return render_report(table, notes, figure, subject[0].card["name"], simulated=_simulated(subject))


def _simulated(subject: Subject) -> bool:
    model, _, labels = subject
    return model.card["simulated"] or is_simulated(labels.index)
