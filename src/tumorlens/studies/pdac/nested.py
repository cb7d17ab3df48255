"""The nested cross-validation of the algorithms. Every fitted step sees only its fold's training part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from tumorlens.compute.tasks import run_parallel
from tumorlens.evaluation.binary import binary_scores
from tumorlens.evaluation.crossval import fit_models
from tumorlens.evaluation.paired import compare_models
from tumorlens.evaluation.splits import Split, patient_folds
from tumorlens.methods.pdac.algorithms import installed_algorithms
from tumorlens.methods.pdac.panel_models import PanelModels
from tumorlens.studies.pdac.settings import PdacStudy
from tumorlens.transforms.consensus import ConsensusPanel


@dataclass(frozen=True)
class Benchmark:
    """`scores` has a row for each fold and model; `panels` lists each fold's genes."""

    scores: pd.DataFrame
    panels: list[list[str]]

    def best(self, n: int = 3) -> list[str]:
        means = self.scores.groupby("model", sort=False)["auroc"].mean()
        return list(means.sort_values(ascending=False, kind="stable").index[:n])


def outer_folds(y: np.ndarray, patients: np.ndarray, settings: PdacStudy) -> list[Split]:
    seeds = range(settings.seed, settings.seed + settings.n_repeats)
    return [fold for seed in seeds for fold in patient_folds(y, patients, settings.n_folds, seed)]


def paper_recipe(algorithms: Sequence[str], settings: PdacStudy) -> PanelModels:
    panel = ConsensusPanel(settings.n_genes, settings.n_variable, seed=settings.seed)
    return PanelModels(panel, algorithms, settings.n_inner_folds, settings.search_effort, settings.seed)


def _score_fold(number: int, y: np.ndarray, probabilities: pd.DataFrame) -> list[dict[str, Any]]:
    return [
        {"fold": number, "model": name, **binary_scores(y, probabilities[name], n_boot=0)}
        for name in probabilities
    ]


def run_benchmark(
    logs: pd.DataFrame, y: np.ndarray, patients: np.ndarray, folds: Sequence[Split], settings: PdacStudy
) -> Benchmark:
    def run_fold(number: int, fold: Split) -> tuple[list[dict[str, Any]], list[str]]:
        train, test = fold
        recipe = paper_recipe(settings.algorithms or installed_algorithms(), settings)
        recipe.fit(logs.iloc[train], y[train], patients[train])
        probabilities = recipe.probabilities(recipe.panel.transform(logs.iloc[test]))
        return _score_fold(number, y[test], probabilities), recipe.panel.genes_

    results = run_parallel(run_fold, enumerate(folds), description="Nested cross-validation")
    return Benchmark(pd.DataFrame([row for rows, _ in results for row in rows]), [g for _, g in results])


def score_references(
    estimators: Mapping[str, Any],
    X: pd.DataFrame,
    y: np.ndarray,
    patients: np.ndarray,
    folds: Sequence[Split],
) -> pd.DataFrame:
    """Rows like `Benchmark.scores` for whole estimators, which choose their own genes."""
    rows = []
    for name, fits in fit_models(estimators, X, y, folds, patients).items():
        for number, fit in enumerate(fits):
            rows += _score_fold(number, y[folds[number][1]], fit.probabilities[1].to_frame(name))
    return pd.DataFrame(rows)


def summarise(scores: pd.DataFrame, n_folds: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Mean scores, best first, and the paired tests of the best model's AUROC against each other's."""
    auroc = scores.pivot(index="fold", columns="model", values="auroc").dropna()
    n, test_to_train = len(auroc), 1 / (n_folds - 1)
    half = stats.t.ppf(0.975, n - 1) * auroc.std() * np.sqrt(1 / n + test_to_train)
    means = scores.groupby("model")[["auroc", "auprc", "f1", "balanced_accuracy", "brier"]].mean()
    table = means.assign(auroc_low=means["auroc"] - half, auroc_high=(means["auroc"] + half).clip(upper=1))
    table = table.sort_values("auroc", ascending=False, kind="stable")
    return table, compare_models(auroc[table.index], test_to_train, reference=table.index[0])
