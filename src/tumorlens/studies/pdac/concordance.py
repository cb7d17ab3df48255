"""How far the study's labels agree with PurIST, by label margin."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.stats.inter_rater import cohens_kappa

from tumorlens.errors import InputError
from tumorlens.evaluation.metrics import confusion_table
from tumorlens.methods.pdac.moffitt import BASAL, CLASSICAL, margin_bands
from tumorlens.methods.pdac.purist import purist
from tumorlens.studies.pdac.cohorts import Cohorts, text_column


def agreement(a: ArrayLike, b: ArrayLike) -> dict[str, float]:
    """The share of equal calls, and Cohen's kappa with its large-sample 95% interval."""
    counts = confusion_table(a, b).to_numpy()
    plain = {"n": counts.sum(), "agreement": np.trace(counts) / counts.sum()}
    if not (counts.sum(axis=0).all() and counts.sum(axis=1).all() and len(counts) > 1):
        # Kappa says nothing when one side always gives the same answer.
        return plain | dict.fromkeys(("kappa", "kappa_low", "kappa_high"), np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        result = cohens_kappa(counts)
    return plain | {
        "kappa": result.kappa,
        "kappa_low": np.maximum(result.kappa_low, -1),
        "kappa_high": np.minimum(result.kappa_upp, 1),
    }


def purist_probabilities(cohorts: Cohorts) -> pd.Series:
    """The sample table's `purist_prob` where it has one, since a panel may lack PurIST's genes."""
    given = pd.to_numeric(text_column(cohorts.samples, "purist_prob"), errors="coerce")
    return given if given.notna().any() else purist(cohorts.X)["probability"]


def purist_concordance(cohorts: Cohorts, calls: pd.Series) -> pd.DataFrame:
    """Agreement with PurIST by cohort: of the labels, overall and by margin, and of a model's `calls`."""
    if cohorts.classes != [BASAL, CLASSICAL]:
        raise InputError(
            f"PurIST calls {BASAL} and {CLASSICAL}, and the labels are {' and '.join(cohorts.classes)}. "
            "Rename them, or switch PurIST off."
        )
    samples = cohorts.samples.assign(probability=purist_probabilities(cohorts), call=calls)
    rows = {}
    for name, part in samples.dropna(subset="probability").groupby("cohort", sort=False):
        theirs = pd.Series(np.where(part["probability"] > 0.5, BASAL, CLASSICAL), part.index)
        bands = part["label"].groupby(margin_bands(part["margin"]), observed=True)
        compared = {
            "all labels": part["label"],
            "labels, not borderline": part["label"][~part["borderline"]],
            **{f"labels, margin {band}": labels for band, labels in bands},
            "the default model's calls": part["call"].dropna(),
        }
        for subset, ours in compared.items():
            if len(ours):
                rows[name, subset] = agreement(ours, theirs[ours.index])
        rows[name, "all labels"]["spearman"] = part["moffitt_score"].corr(part["probability"], "spearman")
    return pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(rows, names=["cohort", "compared"]))
