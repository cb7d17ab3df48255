"""The study's model fits: the 85/15 split with its seeds, and cross-validation.

Probabilities are returned as one frame: index (`model`, `sample_id`), one column a class.
"""

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from tumorlens.compute.tasks import run_parallel
from tumorlens.evaluation.crossval import fit_fold, fit_models, fold_scores, pool_folds
from tumorlens.evaluation.metrics import score
from tumorlens.evaluation.splits import patient_folds
from tumorlens.methods.hpaae.estimator import HpaaeClassifier
from tumorlens.studies.hpaae.models import HPAAE, study_models
from tumorlens.studies.hpaae.robustness import robustness_table
from tumorlens.studies.hpaae.settings import HpaaeStudy
from tumorlens.studies.hpaae.tuning import best_settings, study_split


def run_hold_out(
    X: pd.DataFrame, labels: pd.DataFrame, estimator: HpaaeClassifier, study: HpaaeStudy, trials: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The test part's probabilities, H-PAAE's scores by seed, the loss histories and the t-SNE."""
    untuned = study_models(estimator, study.comparators, study)
    models = dict(untuned)
    searched = study_models(estimator, ["paper"], study)
    for name, settings in best_settings(trials).items():
        models[f"{name}, tuned"] = clone(searched[name]).set_params(**settings)
    seeds = range(estimator.seed, estimator.seed + study.seeds)
    repeats = [clone(models[HPAAE]).set_params(seed=seed) for seed in seeds[1:]]

    split = study_split(labels, study)
    tasks = [(model, X, labels["label"], split, labels["patient"]) for model in [*models.values(), *repeats]]
    results = run_parallel(fit_fold, tasks, "Hold-out split")
    fits = dict(zip(models, results, strict=False))
    y = labels["label"].iloc[split[1]]
    by_seed = [score(y, fit.probabilities) for fit in [fits[HPAAE], *results[len(models) :]]]
    histories = {name: fits[name].model.history_ for name in untuned if hasattr(fits[name].model, "history_")}
    return (
        pd.concat({name: fit.probabilities for name, fit in fits.items()}, names=["model", "sample_id"]),
        pd.DataFrame(by_seed, pd.Index(list(seeds), name="seed")),
        pd.concat(histories, names=["model"]),
        embed(fits[HPAAE].model, X.iloc[split[1]], study.seed),
    )


def run_folds(
    X: pd.DataFrame, labels: pd.DataFrame, estimator: HpaaeClassifier, study: HpaaeStudy
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Out-of-fold probabilities, each model's scores by fold, and the robustness of the same fits.

    The search saw most of these samples, so its settings are not used here.
    """
    y, patients = labels["label"], labels["patient"]
    folds = patient_folds(y, patients, study.folds, study.seed)
    models = study_models(estimator, study.cross_validated, study)
    fits = fit_models(models, X, y, folds, patients)
    pooled = {name: pool_folds(own, folds) for name, own in fits.items()}
    return (
        pd.concat(pooled, names=["model", "sample_id"]),
        pd.concat({name: fold_scores(y, own, folds) for name, own in pooled.items()}, names=["model"]),
        robustness_table(fits, X, labels, folds, study),
    )


def embed(model: HpaaeClassifier, X: pd.DataFrame, seed: int) -> pd.DataFrame:
    """t-SNE `x` and `y` by (`space`, `sample_id`). Pass test samples: training ones look too well parted."""
    spaces = {
        "Raw": X[model.genes_],
        "Normalised": model.scaler_.normaliser_.transform(X),
        "Latent": model.transform(X),
    }
    points = {}
    for name, space in spaces.items():
        values = np.nan_to_num(space.fillna(space.mean()).to_numpy())
        components = PCA(min(50, *values.shape), random_state=seed).fit_transform(values)
        tsne = TSNE(perplexity=min(30, (len(X) - 1) / 3), random_state=seed)
        points[name] = pd.DataFrame(tsne.fit_transform(components), X.index, ["x", "y"])
    return pd.concat(points, names=["space", "sample_id"])
