"""Prediction sets for a target cohort under each procedure and calibration regime."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tumorlens.conformal.calibration import Calibration
from tumorlens.conformal.cv_plus import cv_plus_sets
from tumorlens.conformal.mondrian import class_thresholds, shortfall
from tumorlens.conformal.risk import risk_threshold
from tumorlens.conformal.split import conformal_threshold, nonconformity, prediction_sets, samples_needed
from tumorlens.conformal.weighted import density_ratios, weighted_class_thresholds
from tumorlens.evaluation.crossval import FoldFit, class_probabilities
from tumorlens.studies.uncertainty.settings import UncertaintyStudy
from tumorlens.transforms.relative import relative_log

MARGINAL, MONDRIAN, WEIGHTED, CV_PLUS, RISK = "marginal", "Mondrian", "weighted", "CV+", "risk control"
PRODUCT = "tumorlens"
SHIFT_GENES = 2000
UNLIKE = (
    "Few calibration samples resemble the test cohort, so most weighted sets hold every class. "
    "Weighting needs cohorts that overlap; recalibrate locally instead."
)


@dataclass(frozen=True)
class Trial:
    """Sets (draws, samples, classes), and which samples each draw tests. `note` is a warning or empty."""

    procedure: str
    alpha: float
    sets: np.ndarray
    tested: np.ndarray
    note: str = ""


@dataclass(frozen=True)
class Target:
    X: pd.DataFrame
    samples: pd.DataFrame
    classes: pd.Index

    def codes(self, labels: Any) -> np.ndarray:
        return self.classes.get_indexer(labels)

    def probabilities(self, model: Any) -> np.ndarray:
        return self.aligned(class_probabilities(model, self.X))

    def aligned(self, probabilities: pd.DataFrame) -> np.ndarray:
        return probabilities.reindex(columns=self.classes, fill_value=0.0).to_numpy()


def single_trial(procedure: str, alpha: float, sets: np.ndarray, note: str = "") -> Trial:
    return Trial(procedure, alpha, sets[None], np.ones((1, len(sets)), dtype=bool), note)


def _true_scores(probabilities: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return nonconformity(probabilities[np.arange(len(codes)), codes])


def _thresholds(
    scores: np.ndarray, codes: np.ndarray, classes: pd.Index, alpha: float, settings: UncertaintyStudy
) -> dict[str, float | np.ndarray]:
    costs = np.array([settings.class_costs.get(name, 1.0) for name in classes])
    return {
        MARGINAL: conformal_threshold(scores, alpha),
        MONDRIAN: class_thresholds(scores, codes, len(classes), alpha),
        RISK: risk_threshold(scores, costs[codes], alpha),
    }


def _notes(counts: np.ndarray, classes: pd.Index, alpha: float) -> dict[str, str]:
    """Why a procedure's sets say little, where they do."""
    notes = {MONDRIAN: shortfall(dict(zip(classes, counts, strict=True)), alpha)}
    if counts.sum() < (needed := samples_needed(alpha)):
        notes[MARGINAL] = (
            f"Any set at alpha {alpha:g} needs {needed} calibration samples, and there are {counts.sum()}."
        )
    return notes


def _shift_features(X: pd.DataFrame) -> np.ndarray:
    """What the domain classifier sees: word weights, or the most variable genes that both sides measure."""
    if "text" in X:
        from sklearn.feature_extraction.text import TfidfVectorizer

        return np.asarray(TfidfVectorizer(max_features=SHIFT_GENES).fit_transform(X["text"]).toarray())
    logs = relative_log(X.loc[:, X.notna().mean() > 0.9])
    logs = logs[logs.var().nlargest(SHIFT_GENES).index]
    return logs.fillna(logs.mean()).to_numpy()


def split_trials(
    fit: FoldFit, held_X: pd.DataFrame, held_labels: Any, target: Target, settings: UncertaintyStudy
) -> Iterator[Trial]:
    """Calibrate on source samples that `fit` held out."""
    codes, classes = target.codes(held_labels), target.classes
    scores = _true_scores(target.aligned(fit.probabilities), codes)
    probabilities = target.probabilities(fit.model)
    features = _shift_features(pd.concat([held_X, target.X], join="inner"))
    weights = density_ratios(features[: len(codes)], features[len(codes) :], settings.seed)
    for alpha in settings.alphas:
        thresholds = _thresholds(scores, codes, classes, alpha, settings)
        thresholds[WEIGHTED] = weighted_class_thresholds(scores, codes, len(classes), *weights, alpha)
        notes = _notes(np.bincount(codes, minlength=len(classes)), classes, alpha)
        if np.isinf(thresholds[WEIGHTED]).mean() > 0.5 and not notes[MONDRIAN]:
            notes[WEIGHTED] = UNLIKE
        for name, threshold in thresholds.items():
            yield single_trial(name, alpha, prediction_sets(probabilities, threshold), notes.get(name, ""))


def cv_plus_trials(
    fits: list[FoldFit], labels: list[Any], target: Target, settings: UncertaintyStudy
) -> Iterator[Trial]:
    """Class-conditional for two classes, as in the paper. With more, rare classes would fill every set."""
    held_out = [target.aligned(fit.probabilities) for fit in fits]
    test = [target.probabilities(fit.model) for fit in fits]
    codes = [target.codes(part) for part in labels]
    for alpha in settings.alphas:
        yield single_trial(
            CV_PLUS, alpha, cv_plus_sets(held_out, codes, test, alpha, len(target.classes) == 2)
        )


def local_size(samples: pd.DataFrame, settings: UncertaintyStudy) -> int:
    return min(settings.n_local, samples["patient"].nunique() * 2 // 3)


def local_trials(probabilities: np.ndarray, target: Target, settings: UncertaintyStudy) -> Iterator[Trial]:
    """Recalibrate on random target patients, one sample each, and test on the other patients."""
    codes, classes = target.codes(target.samples["label"]), target.classes
    scores = _true_scores(probabilities, codes)
    patients = pd.factorize(target.samples["patient"])[0]
    firsts = np.unique(patients, return_index=True)[1]
    rng, size = np.random.default_rng(settings.seed), local_size(target.samples, settings)
    draws = [rng.choice(firsts, size, replace=False) for _ in range(settings.n_draws)]
    tested = np.array([~np.isin(patients, patients[draw]) for draw in draws])
    typical = np.median([np.bincount(codes[draw], minlength=len(classes)) for draw in draws], axis=0)
    truth, whole = np.eye(len(classes), dtype=bool)[codes], np.ones(len(codes))
    # What `tumorlens calibrate` would make of each draw.
    products = [
        Calibration.fit({1.0: probabilities[draw]}, truth[draw], classes.to_numpy(), "") for draw in draws
    ]
    for alpha in settings.alphas:
        own = [fit.sets(fit.probabilities(probabilities, whole), whole, alpha) for fit in products]
        yield Trial(PRODUCT, alpha, np.array(own), tested)
        drawn = [_thresholds(scores[draw], codes[draw], classes, alpha, settings) for draw in draws]
        notes = _notes(typical.astype(int), classes, alpha)
        for name in drawn[0]:
            sets = np.array([prediction_sets(probabilities, thresholds[name]) for thresholds in drawn])
            yield Trial(name, alpha, sets, tested, notes.get(name, ""))
