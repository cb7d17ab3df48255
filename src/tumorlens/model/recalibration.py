"""A model's probabilities and sets, fitted again to a laboratory's own labelled samples."""

import logging
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from tumorlens.conformal.calibration import Calibration
from tumorlens.errors import InputError
from tumorlens.evaluation.classes import same_class, truth_mask
from tumorlens.model.cohort import foreign_labels, match_labels
from tumorlens.model.fingerprints import fingerprints
from tumorlens.model.fitting import probabilities_by_level, trained_on
from tumorlens.model.model import Input, Model
from tumorlens.model.novelty import Novelty

log = logging.getLogger(__name__)

# When this share of a laboratory's samples is unknown, the cause is its platform and not a few bad files.
OTHER_PLATFORM = 0.2


def recalibrate(model: Model, samples: Input, labels: pd.DataFrame) -> Model:
    X, y = _usable(model, samples, labels)
    raw, truth = probabilities_by_level(model.estimator, X), truth_mask(y, model.classes)
    best = raw[max(raw)]
    _name_outright_errors(y, best, truth, model.classes)
    card = {
        **model.card,
        "version": f"{model.card['version'].split('; ')[0]}; recalibrated {date.today()}",
        "recalibration": {"labels": sorted(set(y)), "seen": sorted(fingerprints(X, model.genes))},
    }
    return replace(
        model,
        calibration=Calibration.fit(raw, truth, model.classes, f"{len(X):,} of the user's labelled samples"),
        card=card,
        novelty=model.novelty and _for_platform(model.novelty, X, best.argmax(axis=1)),
    )


def recalibrated_on(model: Model, X: pd.DataFrame) -> pd.Index:
    """The ids of those samples that ``recalibrate`` fitted this model to."""
    return X.index[np.isin(fingerprints(X, model.genes), model.card.get("recalibration", {}).get("seen", []))]


def _usable(model: Model, samples: Input, labels: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    X, checks = model.screen(samples)
    table = match_labels(X.index, labels)
    usable = table[checks.loc[table.index, "problem"] == ""]
    if usable.empty:
        raise InputError(f"No labelled sample can be scored. {checks.loc[table.index[0], 'problem']}")
    known = usable[truth_mask(usable["label"], model.classes).any(axis=1)]
    if known.empty:
        raise InputError(
            f"None of the labels (such as '{usable['label'].iloc[0]}') is a class of the model: "
            f"{', '.join(model.classes)}."
        )
    if len(usable) < len(table):
        log.warning("Left out as unusable: %d of %d samples.", len(table) - len(usable), len(table))
    if foreign := foreign_labels(usable["label"], model.classes):
        log.warning("%s Those samples are left out.", foreign)
    if len(seen := trained_on(model, X.loc[known.index])):
        raise InputError(
            f"{len(seen)} of these samples, such as '{seen[0]}', were used to train the model, so sets "
            "fitted to them would be too small. Calibrate on other patients."
        )
    # A patient's samples are alike, so counting each would overstate what the number supports.
    first = known.drop_duplicates("patient")
    if len(first) < len(known):
        log.warning("Only the first sample of each patient is used: %d of %d.", len(first), len(known))
    return X.loc[first.index], first["label"]


def _name_outright_errors(y: pd.Series, raw: np.ndarray, truth: np.ndarray, classes: np.ndarray) -> None:
    """Among a few dozen samples, one of these can leave the model with no confident call."""
    calls = raw.argmax(axis=1)
    wrong = np.flatnonzero(~(truth & same_class(classes)[calls]).any(axis=1) & (raw.max(axis=1) > 0.95))
    if len(wrong):
        log.warning(
            "The model's surest errors (%d) weigh heavily, so check their labels: %s.",
            len(wrong),
            "; ".join(f"{y.index[row]} is {y.iloc[row]}, called {classes[calls[row]]}" for row in wrong[:5]),
        )


def _for_platform(novelty: Novelty, X: pd.DataFrame, calls: np.ndarray) -> Novelty:
    """Lower the floor for another platform, but at most by half, so that nonsense stays unknown."""
    overall, floor = novelty.scores(X, calls)[0], novelty.overall_floor
    unknown = overall < floor
    if unknown.mean() < OTHER_PLATFORM:
        return novelty
    lower = float(np.clip(0.5 * np.median(overall), 0.5 * floor, floor))
    log.warning(
        "%d of these %d samples were unknown to the model, as on another platform. The new model accepts a "
        "correlation of %.2f in place of %.2f, which leaves %d unknown.",
        *(unknown.sum(), len(X), lower, floor, (overall < lower).sum()),
    )
    return replace(novelty, overall_floor=lower)
