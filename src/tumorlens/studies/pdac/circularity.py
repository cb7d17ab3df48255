"""The labels come from a gene signature: do the models only read that signature back?"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import pandas as pd

from tumorlens.genes.identifiers import display_name
from tumorlens.methods.pdac.moffitt import signature
from tumorlens.studies.pdac.cohorts import Cohorts
from tumorlens.studies.pdac.concordance import agreement
from tumorlens.studies.pdac.settings import PdacStudy
from tumorlens.studies.pdac.transfer import (
    ENSEMBLE,
    NAIVE,
    RAW,
    SINGLE,
    score_external,
    transfer_estimators,
    transfer_paper,
)


def signature_overlap(panels: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """How many of each named panel's genes are Moffitt's."""
    rows = {name: (len(genes), len(set(genes) & set(signature()))) for name, genes in panels.items()}
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["genes", "in_signature"])
    return table.assign(share=table["in_signature"] / table["genes"]).rename_axis("panel")


def selection_frequency(panels: Sequence[Sequence[str]]) -> pd.DataFrame:
    """The share of folds that chose each gene, and the subtype that it marks in the signature."""
    counts = Counter(gene for panel in panels for gene in panel).most_common()
    rows = {display_name(gene): (n / len(panels), signature().get(gene, "")) for gene, n in counts}
    return pd.DataFrame.from_dict(rows, orient="index", columns=["share_of_folds", "signature"]).rename_axis(
        "gene"
    )


def model_agreement(probabilities: pd.DataFrame) -> pd.DataFrame:
    """Kappa between the models' calls over all external samples, under naive transfer where it applies."""
    single, naive = (
        probabilities.loc[:, probabilities.columns.droplevel("model").isin([(scenario, RAW)])].droplevel(
            [1, 2], axis=1
        )
        for scenario in (SINGLE, NAIVE)
    )
    calls = naive.combine_first(single)[single.columns] > 0.5
    pairs = combinations(calls.columns, 2)
    return pd.DataFrame([{"model": a, "other": b, **agreement(calls[a], calls[b])} for a, b in pairs])


def refit_without_signature(
    cohorts: Cohorts, estimators: Mapping[str, Any], algorithms: Sequence[str], settings: PdacStudy
) -> pd.DataFrame:
    """External scores of the estimators and the paper's ensemble once the signature's genes are gone."""
    blinded = Cohorts(cohorts.X.drop(columns=list(signature()), errors="ignore"), cohorts.samples)
    paper = transfer_paper(blinded, algorithms, settings)[0]
    ensemble = paper.loc[:, paper.columns.isin([(ENSEMBLE, NAIVE, RAW)])]
    return score_external(blinded, transfer_estimators(blinded, estimators).join(ensemble), settings)
