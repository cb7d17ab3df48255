"""The genes and pathways behind each call, cut to the leading ones without losing the sum."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from tumorlens.evaluation.margins import BASELINE, NO_PATHWAY
from tumorlens.genes.columns import take_genes
from tumorlens.genes.sets import load_gene_sets
from tumorlens.model.markers import coding_tpm
from tumorlens.transforms.leading import largest

LEADING = {"gene": 30, "pathway": 10}
_LEVELS = np.array(["", "high", "low"], dtype=object)


def explain(
    estimator: Any, X: pd.DataFrame, temperature: np.ndarray, rivals: np.ndarray
) -> dict[str, pd.DataFrame]:
    """Long tables whose rows for one sample sum to its calibrated log odds of the call against ``rivals``."""
    if "text" in X:
        words = (
            estimator.contributions(X)
            if len(X)
            else pd.DataFrame(columns=["sample_id", "word", "contribution"])
        )
        scale = pd.Series(temperature[:, 0], X.index)
        return {"word": words.assign(contribution=words["contribution"] / words["sample_id"].map(scale))}
    if X.empty:
        return {
            kind: pd.DataFrame(columns=["sample_id", kind, "contribution", "against"]) for kind in LEADING
        }
    genes = estimator.contributions(X)
    own = getattr(estimator, "pathway_contributions", None)
    tables = {"gene": genes, "pathway": own(X) if own else pathway_shares(genes, _hallmark())}
    leading = {kind: _leading(table / temperature, kind, rivals) for kind, table in tables.items()}
    shown = leading["gene"]
    names = list(shown["gene"].unique())
    cells = X.index.get_indexer(shown["sample_id"]), pd.Index(names).get_indexer(shown["gene"])
    levels = take_genes(estimator.levels(X), names)[cells]
    shown["level"] = _LEVELS[(levels > 0) + 2 * (levels < 0)]
    shown["tpm"] = coding_tpm(X, names).to_numpy()[cells]
    return leading


def pathway_shares(contributions: pd.DataFrame, gene_sets: dict[str, list[str]]) -> pd.DataFrame:
    """Gene contributions added up by pathway. A gene in several is divided equally among them."""
    genes = contributions.drop(columns=BASELINE)
    member = np.zeros((genes.shape[1] + 1, len(gene_sets) + 1))  # the last row takes genes that are absent
    for column, members in enumerate(gene_sets.values()):
        member[genes.columns.get_indexer(members), column] = 1
    member = member[:-1]
    used = [*np.flatnonzero(member.any(axis=0)), len(gene_sets)]
    member[:, -1] = ~member.any(axis=1)
    shares = genes.to_numpy() @ (member[:, used] / member.sum(axis=1, keepdims=True))
    names = pd.Index([*gene_sets, NO_PATHWAY])[used]
    return pd.DataFrame(shares, genes.index, names).join(contributions[BASELINE])


@cache
def _hallmark() -> dict[str, list[str]]:
    return load_gene_sets("hallmark")


def _leading(table: pd.DataFrame, kind: str, rivals: np.ndarray) -> pd.DataFrame:
    totals = [name for name in (NO_PATHWAY, BASELINE) if name in table]
    named = table.drop(columns=totals)
    values = named.to_numpy()
    top = largest(np.abs(values), LEADING[kind])
    leading = np.take_along_axis(values, top, axis=1)
    shares = np.column_stack([leading, values.sum(axis=1) - leading.sum(axis=1), table[totals]])
    names = np.column_stack(
        [named.columns.to_numpy()[top], np.tile([f"(other {kind}s)", *totals], (len(top), 1))]
    )
    return pd.DataFrame(
        {
            "sample_id": table.index.repeat(shares.shape[1]),
            kind: names.ravel(),
            "contribution": shares.ravel(),
            "against": rivals.repeat(shares.shape[1]),
        }
    )
