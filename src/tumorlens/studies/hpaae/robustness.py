"""How much accuracy each fold's models lose on spoilt copies of their test samples."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from tumorlens.compute.tasks import run_parallel
from tumorlens.evaluation.crossval import FoldFit, class_probabilities
from tumorlens.evaluation.metrics import score, wilson_interval
from tumorlens.evaluation.paired import paired_difference
from tumorlens.evaluation.splits import Split
from tumorlens.studies.hpaae.perturbations import perturbed
from tumorlens.studies.hpaae.settings import HpaaeStudy

KEYS = ["experiment", "level", "model"]


def _score_fold(
    fits: Mapping[str, FoldFit], X: pd.DataFrame, fold: Split, study: HpaaeStudy, number: int
) -> dict[tuple[str, float, str], pd.DataFrame]:
    genes = sorted({gene for fit in fits.values() for gene in fit.model.genes_})
    train, test = (X.iloc[rows][genes] for rows in fold)
    return {
        (experiment, level, name): class_probabilities(fit.model, spoilt)
        for experiment, level, spoilt in perturbed(
            train, test, study, np.random.default_rng([study.seed, number])
        )
        for name, fit in fits.items()
    }


def robustness_table(
    fits: Mapping[str, Sequence[FoldFit]],
    X: pd.DataFrame,
    labels: pd.DataFrame,
    folds: Sequence[Split],
    study: HpaaeStudy,
) -> pd.DataFrame:
    """One row an experiment, level and model, pooled over the folds. All models get the same spoilt samples.

    `lost` is clean accuracy minus `accuracy`, paired by sample; both have `_low` and `_high`.
    """
    tasks = [
        ({name: own[n] for name, own in fits.items()}, X, fold, study, n) for n, fold in enumerate(folds)
    ]
    results = run_parallel(_score_fold, tasks, "Robustness")
    tested = labels.iloc[np.concatenate([test for _, test in folds])]
    y = tested["label"]
    clean = {
        name: pd.concat(fit.probabilities.idxmax(axis=1) for fit in own) == y for name, own in fits.items()
    }
    rows = []
    for key in results[0]:
        probabilities = pd.concat(result[key] for result in results).fillna(0)
        hits = probabilities.idxmax(axis=1) == y
        lost = paired_difference(clean[key[-1]], hits, tested["patient"], study.bootstraps, study.seed)
        auroc = score(y, probabilities)["macro_auroc"]
        rows.append((*key, hits.mean(), *wilson_interval(hits.sum(), len(y)), *lost.values(), auroc))
    measures = [name + end for name in ("accuracy", "lost") for end in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=[*KEYS, *measures, "macro_auroc"])
