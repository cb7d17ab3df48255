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


def choose_subject(
    pdac: Model,
    X: pd.DataFrame,
    samples: pd.DataFrame,
    expression: Any,
    abstracts: Any,
    labels: str | None,
    reading: Reading,
    settings: UncertaintyStudy,
) -> tuple[Model, Any, pd.DataFrame]:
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


def study(
    subject: tuple[Model, Any, pd.DataFrame], settings: UncertaintyStudy
) -> tuple[pd.DataFrame, Any, str]:
    from tumorlens.studies.uncertainty.finished import study_model
    from tumorlens.studies.uncertainty.report import regime_figure, render_report

    model, _, labels = subject
    results = study_model(*subject, settings)
    table, simulated = results.table, model.card["simulated"] or is_simulated(labels.index)
    first = table[(table["by"] == "all") & (table["cohort"] == table["cohort"].iloc[0])]
    figure = regime_figure(first)
    figure.suptitle("Simulated data" if simulated else "")
    return table, figure, render_report(results, model.card["name"], simulated=simulated)
