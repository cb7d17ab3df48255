"""The uncertainty study of one finished model, which it never changes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tumorlens.errors import InputError
from tumorlens.evaluation.crossval import fit_folds
from tumorlens.evaluation.splits import hold_out, patient_folds
from tumorlens.methods.pdac.moffitt import margin_bands
from tumorlens.setting_checks import check_names
from tumorlens.studies.uncertainty import regimes
from tumorlens.studies.uncertainty.regimes import Target, Trial
from tumorlens.studies.uncertainty.settings import UncertaintyStudy
from tumorlens.studies.uncertainty.summary import summarise_sets

STORED, SMALL, ENLARGED, LOCAL = "as saved", "source", "source, enlarged", "local"
HELD_OUT_SHARE = 0.3
MIN_TARGET = 10
StoredSets = Callable[[pd.DataFrame, float], np.ndarray]


@dataclass(frozen=True)
class UncertaintyResults:
    """`table` has a row for each cohort, regime, procedure, alpha and group ("all", a class, a margin)."""

    table: pd.DataFrame
    notes: list[str]


def _groups(target: Target, probabilities: np.ndarray) -> Iterator[tuple[str, str, np.ndarray]]:
    """Margins are the labels' where Moffitt's score gives them, and otherwise the model's own."""
    samples = target.samples
    yield "all", "all", np.ones(len(samples), dtype=bool)
    for label in sorted(set(samples["label"])):
        yield "class", label, np.asarray(samples["label"] == label)
    margin = pd.to_numeric(samples.get("margin", pd.Series(np.nan, samples.index)), errors="coerce")
    kind, bands = "label margin", margin_bands(margin)
    if margin.isna().all():
        second, first = np.sort(probabilities, axis=1)[:, -2:].T
        names = ["under 0.5", "0.5 to 0.9", "0.9 or more"]
        kind, bands = "probability margin", pd.cut(pd.Series(first - second), [-1, 0.5, 0.9, 2], labels=names)
    for band in bands.cat.remove_unused_categories().cat.categories:
        yield kind, band, np.asarray(bands == band)


def study_uncertainty(
    estimator: Any,
    X: pd.DataFrame,
    samples: pd.DataFrame,
    external: np.ndarray,
    settings: UncertaintyStudy,
    stored_sets: StoredSets | None = None,
) -> UncertaintyResults:
    """Test a fitted `estimator` on each cohort of the `external` rows; the other rows are its source.

    `samples` has `label`, `patient` and `cohort`. The source regimes need splits of their own, so they fit
    copies of the estimator. `stored_sets` gives the finished model's own sets at an alpha.
    """
    classes, notes = pd.Index(estimator.classes_), []
    check_names(settings.class_costs, list(classes), "uncertainty_study.class_costs.")
    known = np.asarray(samples["label"].isin(classes))
    if not known.all():
        notes.append(f"{np.sum(~known)} samples are left out: the model does not know their label.")
    X, samples, external = X[known], samples[known], external[known]
    refit = not external.any()
    if refit:
        held = hold_out(samples["label"], samples["patient"], HELD_OUT_SHARE, settings.seed)[1]
        external, stored_sets = np.isin(np.arange(len(X)), held), None
        samples = samples.assign(cohort="held-out patients")
        notes.append("There is no external cohort, so a copy of the model is tested on held-out patients.")

    source, y, patients = X[~external], samples["label"][~external], samples["patient"][~external]
    shares = {SMALL: settings.small_share, ENLARGED: settings.enlarged_share} if len(source) else {}
    splits = [hold_out(y, patients, share, settings.seed) for share in shares.values()]
    folds = (
        patient_folds(y, patients, settings.cv_folds, settings.seed)
        if shares and settings.cv_folds > 1
        else []
    )
    fits = fit_folds(estimator, source, y, [*splits, *folds], patients)
    if not shares:
        notes.append("None of the model's training samples was given, so the source regimes are not run.")
    model = fits[0].model if refit else estimator

    def trials(target: Target, probabilities: np.ndarray) -> Iterator[tuple[str, int | None, Trial]]:
        if stored_sets is not None:
            for alpha in settings.alphas:
                yield (
                    STORED,
                    None,
                    regimes.single_trial(regimes.PRODUCT, alpha, stored_sets(target.X, alpha)),
                )
        for regime, fit, (_, held) in zip(shares, fits, splits, strict=False):
            for trial in regimes.split_trials(fit, source.iloc[held], y.iloc[held], target, settings):
                yield regime, len(held), trial
        if folds:
            labels = [y.iloc[test] for _, test in folds]
            for trial in regimes.cv_plus_trials(fits[len(splits) :], labels, target, settings):
                yield SMALL, len(source), trial
        for trial in regimes.local_trials(probabilities, target, settings):
            yield LOCAL, regimes.local_size(target.samples, settings), trial

    rows = []
    for cohort, part in samples[external].groupby("cohort", sort=False):
        if part["patient"].nunique() < MIN_TARGET:
            notes.append(f"{cohort} is left out: it has fewer than {MIN_TARGET} patients.")
            continue
        target = Target(X.loc[part.index], part, classes)
        probabilities, codes = target.probabilities(model), target.codes(part["label"])
        groups = list(_groups(target, probabilities))
        for regime, size, trial in trials(target, probabilities):
            key = {"cohort": cohort, "regime": regime, "procedure": trial.procedure, "alpha": trial.alpha}
            rows += [
                key
                | {"calibrated_on": size, "by": by, "group": group}
                | summarise_sets(trial, codes, members)
                for by, group, members in groups
            ]
            if trial.note:
                place = f"A typical draw from {cohort}" if regime == LOCAL else f"Regime '{regime}'"
                notes.append(f"{place}: {trial.note}")
    if not rows:
        raise InputError(
            f"The uncertainty study needs a test cohort of {MIN_TARGET} patients with labels that the model "
            f"knows ({', '.join(map(str, classes[:6]))}). Found {int(external.sum())} such samples in all."
        )
    return UncertaintyResults(
        pd.DataFrame(rows).astype({"calibrated_on": "Int64"}), list(dict.fromkeys(notes))
    )
