import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from tumorlens.errors import InputError
from tumorlens.formats.labels import read_sample_table
from tumorlens.methods.registry import make_estimator
from tumorlens.model.cohort import is_simulated, split_cohort
from tumorlens.model.inputs import Reading, read_data
from tumorlens.pipelines.ingestion.nodes import as_paths
from tumorlens.pipelines.preprocessing.nodes import Split
from tumorlens.pipelines.public.nodes import Public, download_pdac
from tumorlens.sources.pdac_panels import TRAINING, read_panels
from tumorlens.sources.pdac_public import join_cohorts
from tumorlens.sources.simulated_pdac import simulate_pdac
from tumorlens.studies.pdac.cohorts import Cohorts, prepare_cohorts
from tumorlens.studies.pdac.settings import PdacStudy
from tumorlens.studies.pdac.table import align_table, names_other_classes

logger = logging.getLogger(__name__)


def _read(
    expression: Any, labels: str | None, reading: Reading, public: Public, panels: str | None
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    if expression is not None:
        table = read_sample_table(labels) if labels else None
        if table is None or not names_other_classes(table):
            return read_data(as_paths(expression), reading, text=False, sheet=labels).values, table
        # A run of all pipelines on a cohort of tumour types must not stop here.
        logger.warning("The labels are not PDAC subtypes, so pdac_subtyping does not use these files.")
    elif labels is not None:
        raise InputError("'labels' is set but 'expression' is not. Give the expression file too.")
    if panels is not None:
        return read_panels(Path(panels), TRAINING)
    return join_cohorts(download_pdac(public)) if public.download else simulate_pdac()


def read_cohorts(
    expression: Any,
    labels: str | None,
    reading: Reading,
    public: Public,
    panels: str | None,
    study: PdacStudy,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    X, given = _read(expression, labels, reading, public, panels)
    table = align_table(X.index, given)
    cohorts, flow = prepare_cohorts(X.loc[table.index], table, study)
    return cohorts.X, cohorts.samples, flow


def split_discovery(samples: pd.DataFrame, split: Split) -> pd.DataFrame:
    return split_cohort(samples[samples["role"] == "discovery"], split.calibration_share, split.seed)


def run_study(X: pd.DataFrame, samples: pd.DataFrame, settings: dict[str, Any], study: PdacStudy) -> Any:
    from tumorlens.studies.pdac.study import run_study

    return run_study(Cohorts(X, samples), make_estimator("pdac", settings), study)


def tabulate(results: Any) -> tuple[pd.DataFrame, ...]:
    external = pd.DataFrame() if results.external is None else results.external.scores
    return results.fold_scores, results.frequency, external


def draw_batches(results: Any, samples: pd.DataFrame) -> Any:
    from tumorlens.studies.pdac.figures import pca_figure

    return pca_figure(results.batch, samples)


def write_report(
    X: pd.DataFrame,
    samples: pd.DataFrame,
    flow: pd.DataFrame,
    results: Any,
    study: PdacStudy,
    fold_scores: pd.DataFrame,
    frequency: pd.DataFrame,
    external_scores: pd.DataFrame,
    batch_figure: bytes,
) -> str:
    from tumorlens.studies.pdac.report import render_report

    external = results.external and replace(results.external, scores=external_scores)
    results = replace(results, fold_scores=fold_scores, frequency=frequency, external=external)
    return render_report(
        Cohorts(X, samples), flow, results, study, batch_figure, simulated=is_simulated(X.index)
    )
