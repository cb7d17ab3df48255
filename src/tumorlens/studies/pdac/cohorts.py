"""Which samples enter the study, and with which label."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tumorlens.errors import InputError
from tumorlens.methods.pdac.moffitt import moffitt_labels
from tumorlens.studies.pdac.settings import PdacStudy
from tumorlens.transforms.relative import relative_log

logger = logging.getLogger(__name__)

MAX_MISSING = 0.3
_TCGA_SAMPLE_CODE = r"^TCGA-\w\w-\w{4}-(\d\d)"


@dataclass(frozen=True)
class Cohorts:
    """Labelled samples of one discovery cohort and any number of external ones, in aligned frames."""

    X: pd.DataFrame
    samples: pd.DataFrame

    @property
    def discovery(self) -> np.ndarray:
        return np.asarray(self.samples["role"] == "discovery")

    @property
    def classes(self) -> list[str]:
        return sorted(set(self.samples["label"]))

    @property
    def y(self) -> np.ndarray:
        """1 for the second class, which is classical when the labels are Moffitt's, as in the paper."""
        return np.asarray(self.samples["label"] == self.classes[1], dtype=int)

    def external(self) -> Iterator[tuple[str, np.ndarray]]:
        for name in self.samples["cohort"][~self.discovery].unique():
            yield name, np.asarray(self.samples["cohort"] == name)

    def shared_logs(self) -> pd.DataFrame:
        """Log expression of the genes that every cohort measures."""
        measured = self.X.notna().groupby(self.samples["cohort"]).mean().min() >= 1 - MAX_MISSING
        if measured.sum() < 10:
            raise InputError(
                f"The cohorts share only {measured.sum()} measured genes, and the study needs 10. "
                "Leave out the cohort with the fewest genes."
            )
        return relative_log(self.X.loc[:, measured])


def text_column(table: pd.DataFrame, *names: str) -> pd.Series:
    """The first of `names` that each sample has a value for, in lower case; empty when it has none."""
    found = pd.Series("", table.index)
    for name in reversed([name for name in names if name in table]):
        text = table[name].astype("string").fillna("").str.strip().str.lower().astype(object)
        found = text.where(text != "", found)
    return found


def parse_cellularity(cells: pd.Series) -> pd.Series:
    """The mean percentage of cells such as `35;35` and `40;NA;5`."""
    regions = cells.str.replace("%", "").str.split(";", expand=True)
    return regions.apply(pd.to_numeric, errors="coerce").mean(axis=1)


def _exclusions(X: pd.DataFrame, samples: pd.DataFrame, settings: PdacStudy) -> pd.Series:
    """The first rule that each sample fails. A rule passes a sample that lacks its field."""

    def outside(values: pd.Series, allowed: list[str] | None) -> pd.Series:
        return ~values.isin(["", *map(str.lower, allowed)] if allowed else values)

    barcodes = samples.assign(code=samples.index.str.extract(_TCGA_SAMPLE_CODE, expand=False))
    rules = {
        "unusable expression": ~(X.sum(axis=1) > 0),
        "withdrawn by its study": text_column(samples, "tumor_included_for_the_study") == "no",
        "sample type": outside(text_column(barcodes, "code", "sample_type"), settings.sample_types),
        "histology": outside(text_column(samples, "histological_type"), settings.histology),
        "cellularity": samples["cellularity"] < settings.min_cellularity,
    }
    return pd.Series(np.select(list(rules.values()), list(rules), ""), samples.index)


def _label(X: pd.DataFrame, samples: pd.DataFrame, settings: PdacStudy) -> pd.DataFrame:
    """One cohort with `label`, `label_source` and, where the signature can be scored, its margin."""
    given = settings.labels == "given" or (settings.labels == "auto" and (samples["label"] != "").any())
    try:
        scored = moffitt_labels(X)
    except InputError as error:
        if not given:
            raise InputError(f"Cohort {samples['cohort'].iloc[0]}: {error}") from None
        scored = pd.DataFrame({"score": np.nan, "margin": np.nan, "borderline": False}, samples.index)
    return samples.assign(
        label=samples["label"] if given else scored["label"],
        label_source="given" if given else "Moffitt score",
        moffitt_score=scored["score"],
        margin=scored["margin"],
        borderline=scored["borderline"],
    )


def prepare_cohorts(
    X: pd.DataFrame, table: pd.DataFrame, settings: PdacStudy
) -> tuple[Cohorts, pd.DataFrame]:
    """Apply the cohort rules and labels. Also returns the count of samples by cohort and fate.

    `table` is aligned with `X` and has `label` (may be empty), `patient` and `cohort`.
    """
    cellularity = parse_cellularity(text_column(table, "neoplastic_cellularity", "cellularity"))
    samples = table.assign(cellularity=cellularity, cohort=table["cohort"].replace("", "unnamed"))
    names = list(samples["cohort"].unique())
    discovery = settings.discovery or names[0]
    if discovery not in names:
        raise InputError(f"There is no cohort '{discovery}' to train on. Choose among {', '.join(names)}.")

    fate = _exclusions(X, samples, settings)
    parts = [_label(X.loc[part.index], part, settings) for _, part in samples[fate == ""].groupby("cohort")]
    labelled = pd.concat(parts or [samples]).reindex(samples.index)
    fate[(fate == "") & (labelled["label"] == "")] = "no label"
    is_discovery = samples["cohort"] == discovery
    trained_on = samples["patient"].isin(samples["patient"][is_discovery & (fate == "")])
    fate[(fate == "") & trained_on & ~is_discovery] = "patient is in the discovery cohort"

    flow = pd.crosstab(samples["cohort"], fate.replace("", "kept")).reindex(names).rename_axis(columns=None)
    left_out = ", ".join(f"{n} for {reason}" for reason, n in fate[fate != ""].value_counts().items())
    logger.info("PDAC cohorts: kept %d samples; left out %s.", (fate == "").sum(), left_out or "none")
    kept = labelled.assign(role=np.where(is_discovery, "discovery", "external"))[fate == ""]
    classes, trained = sorted(set(kept["label"])), set(kept["label"][kept["role"] == "discovery"])
    if len(classes) != 2 or len(trained) != 2:
        raise InputError(
            f"PDAC subtyping needs two subtypes, both in the discovery cohort '{discovery}'. Found "
            f"{len(classes)} ({', '.join(classes[:6])}) after leaving out {left_out or 'no sample'}. Check "
            "the labels and the pdac_study rules, or set pdac_study.labels=moffitt to score the signature."
        )
    return Cohorts(X.loc[kept.index], kept.astype({"borderline": bool})), flow


def describe(cohorts: Cohorts) -> pd.DataFrame:
    """The paper's first table: one row a cohort."""
    by_cohort = cohorts.samples.groupby("cohort", sort=False)
    table = by_cohort.agg(
        role=("role", "first"),
        labels=("label_source", "first"),
        samples=("label", "size"),
        patients=("patient", "nunique"),
    )
    return table.join(pd.crosstab(cohorts.samples["cohort"], cohorts.samples["label"])).assign(
        median_margin=by_cohort["margin"].median(),
        borderline=by_cohort["borderline"].sum(),
        median_cellularity=by_cohort["cellularity"].median(),
    )
