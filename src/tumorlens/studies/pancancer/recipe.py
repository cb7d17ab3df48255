"""From reference data to the calibrated pan-cancer model and its card."""

import logging
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from annotated_types import Ge
from pydantic import BaseModel

from tumorlens.bounds import Whole
from tumorlens.evaluation.classes import NORMAL, truth_mask
from tumorlens.formats.samples import Samples
from tumorlens.methods.registry import make_estimator
from tumorlens.model.cohort import split_cohort
from tumorlens.model.fingerprints import fingerprints
from tumorlens.model.fitting import assemble_model, probabilities_by_level
from tumorlens.model.markers import marker_ranges
from tumorlens.model.model import Model
from tumorlens.sources.reference_sets import read_profile_table, read_quartiles, read_sets
from tumorlens.studies.pancancer.atlas import Atlas, Profiles
from tumorlens.studies.pancancer.synthesis import STATES, Synthesis, Synthesiser

log = logging.getLogger(__name__)

KEPT_APART = "TCGA, kept apart"


class Recipe(BaseModel, extra="forbid"):
    """conf/base/parameters_pancancer.yml describes each setting."""

    reference: str | None
    damaged: list[str]
    n_genes: Annotated[int, Ge(500)]
    method: str
    estimator: dict[str, Any]
    synthesis: Synthesis
    seed: Whole


@dataclass(frozen=True)
class Reference:
    """Real samples and profiles to fit on, and samples from other hospitals, which are never fitted on."""

    X: pd.DataFrame
    labels: pd.DataFrame
    profiles: Profiles = field(default_factory=Profiles)
    outside: pd.DataFrame = field(default_factory=pd.DataFrame)
    outside_labels: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["label", "cohort"]))

    @classmethod
    def read(cls, folder: Path | None, cohort: tuple[Samples, pd.DataFrame] | None = None) -> Self:
        """``folder`` may hold whole/, profiles/ and external/. A ``cohort`` replaces the first two."""
        samples, labels = cohort or read_sets(Path(folder or "") / "whole")
        labels = labels[samples.checks["problem"].reindex(labels.index) == ""]
        reference = cls(samples.values.loc[labels.index], labels)
        if folder and not cohort:
            quartiles, sizes = read_quartiles(folder / "profiles" / "tcga_quartiles.parquet")
            tables = (
                folder / "profiles" / f"{name}.parquet" for name in ("tcga_fpkm", "normal_tissues_ntpm")
            )
            second, tissues = map(read_profile_table, tables)
            reference = replace(reference, profiles=Profiles(quartiles, second, tissues, sizes))
        if folder and (folder / "external").is_dir():
            outside, table = read_sets(folder / "external")
            return replace(reference, outside=outside.values, outside_labels=table)
        # With no other hospital to calibrate on, some patients are set aside to stand in.
        kept = (split_cohort(labels)["part"] == "train").to_numpy()
        apart = labels[~kept].assign(cohort=KEPT_APART)
        return replace(
            reference.keeping(np.flatnonzero(kept)), outside=reference.X[~kept], outside_labels=apart
        )

    def keeping(self, rows: np.ndarray) -> Self:
        return replace(self, X=self.X.iloc[rows], labels=self.labels.iloc[rows])

    def without_type(self, name: str) -> Self:
        profiles = replace(
            self.profiles,
            quartiles={label: table for label, table in self.profiles.quartiles.items() if label != name},
            second=self.profiles.second.drop(name, errors="ignore"),
        )
        return replace(self.keeping(np.flatnonzero(self.labels["label"] != name)), profiles=profiles)

    def outside_tumours(self, recipe: Recipe, classes: np.ndarray) -> pd.DataFrame:
        """The labels of outside tumours of known types, in cohorts that are not damaged."""
        table = self.outside_labels
        known = truth_mask(table["label"], classes).any(axis=1)
        return table[known & (table["label"] != NORMAL) & ~table["cohort"].isin(recipe.damaged)]


@dataclass(frozen=True)
class Fitted:
    """An estimator, and the drawn cohort that it was fitted on."""

    estimator: Any
    X: pd.DataFrame
    y: pd.Series

    def calibrated(self, X: pd.DataFrame, y: pd.Series, source: str) -> Model:
        raw = probabilities_by_level(self.estimator, X)
        return assemble_model(self.estimator, self.X, self.y, raw, X, y, source)


def fit(reference: Reference, recipe: Recipe) -> Fitted:
    atlas = Atlas.build(reference.X, reference.labels, reference.profiles)
    genes = atlas.telling_genes(recipe.n_genes, " ".join(STATES.values()).split())
    X, y = Synthesiser(atlas.keep(genes), recipe.synthesis, recipe.seed).cohort()
    log.info("Fitting %s on %d drawn samples of %d classes.", recipe.method, len(X), y.nunique())
    return Fitted(make_estimator(recipe.method, {"seed": recipe.seed, **recipe.estimator}).fit(X, y), X, y)


def build_model(fitted: Fitted, reference: Reference, recipe: Recipe) -> Model:
    held = reference.outside_tumours(recipe, fitted.estimator.classes_)
    X_held = reference.outside.loc[held.index]
    origin = f"{held['cohort'].nunique()} cohorts outside TCGA, many metastatic or FFPE"
    source = f"{len(held):,} tumours from {'TCGA patients kept apart' if _only_tcga(held) else origin}"
    model = fitted.calibrated(X_held, held["label"], source)
    return replace(
        model,
        card=model.card | _card(model, reference, held),
        markers=_markers(reference, recipe),
        seen=frozenset(fingerprints(reference.X, model.genes)),
    )


def _markers(reference: Reference, recipe: Recipe) -> dict[str, dict[str, list[float]]]:
    """From undiluted draws, since most types have too few real tumours to give a range."""
    atlas = Atlas.build(reference.X, reference.labels, reference.profiles)
    synthesiser = Synthesiser(atlas, recipe.synthesis, recipe.seed)
    ranges = marker_ranges(
        reference.X[reference.labels["label"] == NORMAL], reference.labels["label"].loc[lambda y: y == NORMAL]
    )
    for name in atlas.quartiles:
        drawn = pd.DataFrame(np.exp2(synthesiser.tumours(name, 200)) - 1, columns=atlas.genes)
        ranges |= marker_ranges(drawn, pd.Series(name, drawn.index))
    return ranges


def _card(model: Model, reference: Reference, held: pd.DataFrame) -> dict[str, Any]:
    real = reference.labels.groupby("label")["patient"].nunique().reindex(model.classes, fill_value=0)
    truth = truth_mask(held["label"], model.classes)
    profiles, notes = reference.profiles, {}
    for code, name in enumerate(model.classes):
        summary = (
            f" and profiles of {len(profiles.tissues)} normal tissues" * bool(len(profiles.tissues))
            if name == NORMAL
            else f" and a summary of {profiles.sizes[name]:,} tumours"
            if name in profiles.sizes
            else ""
        )
        tested = (
            (reference.outside_labels["label"] == NORMAL).sum() if name == NORMAL else truth[:, code].sum()
        )
        outside = (
            f"Tested on {tested} samples from outside TCGA, which were also used in development."
            if tested and not _only_tcga(held)
            else "Never tested outside TCGA."
        )
        notes[name] = (
            f"Fitted on {real[name]} individual TCGA patient{'s' * int(real[name] != 1)}{summary}. {outside}"
        )
    summaries = (
        f", summary profiles of {len(profiles.sizes)} types and of {len(profiles.tissues)} normal tissues"
    )
    return {
        "name": "pancancer",
        "trained_on": f"{len(reference.X):,} TCGA samples{summaries * bool(profiles.sizes)}",
        "class_sizes": {name: int(n) for name, n in real.items()},
        "class_notes": notes,
        # The summaries include nearly every TCGA patient.
        "trained_id_prefixes": ["TCGA-", "TCGA."] * bool(profiles.sizes),
    }


def _only_tcga(held: pd.DataFrame) -> bool:
    return bool((held["cohort"] == KEPT_APART).all())
