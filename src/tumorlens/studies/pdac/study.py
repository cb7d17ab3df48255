"""The whole PDAC study in one call. Each stage is also public in its own module."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from tumorlens.evaluation.baseline import LogisticBaseline
from tumorlens.evaluation.crossval import out_of_fold
from tumorlens.methods.pdac.estimator import PdacClassifier
from tumorlens.studies.pdac import circularity, nested, transfer
from tumorlens.studies.pdac.batch import BatchCheck, check_batches
from tumorlens.studies.pdac.cohorts import Cohorts
from tumorlens.studies.pdac.concordance import purist_concordance, purist_probabilities
from tumorlens.studies.pdac.outcomes import follow_up
from tumorlens.studies.pdac.settings import PdacStudy

DEFAULT, BASELINE = "tumorlens", "logistic baseline"


@dataclass(frozen=True)
class External:
    probabilities: pd.DataFrame
    scores: pd.DataFrame
    delong: pd.DataFrame
    agreement: pd.DataFrame
    without_signature: pd.DataFrame


@dataclass(frozen=True)
class PdacResults:
    """`external` is None without an external cohort, and `purist` unless it was switched on."""

    batch: BatchCheck
    fold_scores: pd.DataFrame
    top: list[str]
    frequency: pd.DataFrame
    overlap: pd.DataFrame
    external: External | None
    follow_up: pd.DataFrame
    purist: pd.DataFrame | None


def run_study(cohorts: Cohorts, estimator: PdacClassifier, settings: PdacStudy) -> PdacResults:
    if settings.purist:
        purist_probabilities(cohorts)  # so that absent genes stop the run before the long part
    inside = cohorts.discovery
    X, y, patients = cohorts.X[inside], cohorts.y[inside], cohorts.samples["patient"].to_numpy()[inside]
    references: dict[str, Any] = {DEFAULT: estimator, BASELINE: LogisticBaseline(seed=settings.seed)}
    folds = nested.outer_folds(y, patients, settings)
    benchmark = nested.run_benchmark(cohorts.shared_logs()[inside], y, patients, folds, settings)
    fold_scores = pd.concat([benchmark.scores, nested.score_references(references, X, y, patients, folds)])

    top, external = benchmark.best(), None
    panels = {DEFAULT: clone(estimator).fit(X, y, patients).genes_}
    # No sample is called by a model that saw it.
    unseen = [out_of_fold(estimator, X, y, folds[: settings.n_folds], patients)[1]]
    if not inside.all():
        paper, recipe = transfer.transfer_paper(cohorts, top, settings)
        probabilities = transfer.transfer_estimators(cohorts, references).join(paper)
        panels["consensus"] = recipe.panel.genes_
        unseen.append(probabilities.iloc[:, 0])
        external = External(
            probabilities,
            transfer.score_external(cohorts, probabilities, settings),
            transfer.compare_external(cohorts, probabilities),
            circularity.model_agreement(probabilities),
            circularity.refit_without_signature(cohorts, references, top, settings),
        )
    else:
        panels["consensus, first fold"] = benchmark.panels[0]
    probability = pd.concat(unseen)
    calls = pd.Series(np.take(cohorts.classes, probability.to_numpy() > 0.5), probability.index)
    return PdacResults(
        batch=check_batches(cohorts, settings.seed),
        fold_scores=fold_scores.reset_index(drop=True),
        top=top,
        frequency=circularity.selection_frequency(benchmark.panels),
        overlap=circularity.signature_overlap(panels),
        external=external,
        follow_up=follow_up(cohorts.samples, calls),
        purist=purist_concordance(cohorts, calls) if settings.purist else None,
    )
