"""The science is imported inside each node, so that other pipelines do not wait for torch."""

from typing import Any

import pandas as pd

from tumorlens.methods.registry import make_estimator
from tumorlens.model.cohort import is_simulated
from tumorlens.studies.stacking.settings import StackingStudy


def cross_validate(
    X: pd.DataFrame, split: pd.DataFrame, settings: dict[str, Any], study: StackingStudy
) -> tuple[pd.DataFrame, ...]:
    from tumorlens.studies.stacking.comparison import compare

    return tuple(compare(X, split, make_estimator("stacking", settings), study))


def summarise(calls: pd.DataFrame) -> pd.DataFrame:
    from tumorlens.studies.stacking.summary import summarise_tasks

    return summarise_tasks(calls)


def write_report(
    split: pd.DataFrame, study: StackingStudy, summary: pd.DataFrame, *tables: pd.DataFrame
) -> str:
    from tumorlens.studies.stacking.comparison import Tables
    from tumorlens.studies.stacking.report import render_report

    return render_report(Tables(*tables), summary, study, simulated=is_simulated(split.index))
