"""Which genes speak for each class, from a model's own contributions."""

from typing import Any

import numpy as np
import pandas as pd

from tumorlens.evaluation.classes import same_class
from tumorlens.evaluation.margins import BASELINE
from tumorlens.transforms.relative import relative_log

# Columns that stand beside those of the classes.
OVERALL, UNTRAINED = "(all classes)", "(untrained)"


def standardised(values: pd.DataFrame) -> pd.DataFrame:
    """Each column's z-scores, with zero where a value is missing or never varies."""
    return ((values - values.mean()) / values.std(ddof=0).where(lambda spread: spread > 1e-9)).fillna(0.0)


def expression_scores(X: pd.DataFrame) -> pd.DataFrame:
    return standardised(relative_log(X))


def class_contributions(estimator: Any, X: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    """Each gene's share (samples, genes) of the log odds of the sample's label against the mean other class.

    A patient's page sets the call against its runner-up, which hides what the two have in common.
    """
    classes = np.asarray(estimator.classes_)
    if len(classes) == 2:
        towards_label = np.where(estimator.predict(X) == y.to_numpy(), 1, -1)
        return estimator.contributions(X).drop(columns=BASELINE).mul(towards_label, axis=0)
    # Only the cohort's classes are compared, since "high" and "low" are measured among those.
    present, codes = np.unique(y.to_numpy(), return_inverse=True)
    others = ~same_class(present)[codes]
    among_present = np.eye(len(present))[codes] - others / others.sum(axis=1, keepdims=True)
    direction = among_present @ (present[:, None] == classes)
    return estimator.contributions(X, direction).drop(columns=BASELINE)


def class_evidence(estimator: Any, X: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    """A row for each ``class`` and ``gene``, by ``rank`` within the class.

    ``contribution`` is the mean over the class's samples, ``size`` the mean of its absolute value, and
    ``expression`` says whether the gene is "high" or "low" there, against the mean class.
    """
    shares, labels = class_contributions(estimator, X, y), y.to_numpy()
    levels = expression_scores(X.reindex(columns=shares.columns)).groupby(labels).mean()
    columns = {
        "contribution": shares.groupby(labels).mean().stack(),
        "size": shares.abs().groupby(labels).mean().stack(),
        "expression": (levels >= levels.mean()).stack().map({True: "high", False: "low"}),
    }
    table = pd.DataFrame(columns).rename_axis(["class", "gene"]).reset_index()
    table = table.sort_values(["class", "contribution"], ascending=[True, False], ignore_index=True)
    return table.assign(rank=table.groupby("class").cumcount() + 1)


def signed_ranking(evidence: pd.DataFrame) -> pd.DataFrame:
    """(genes, classes): above zero where high expression speaks for the class, below where low does."""
    signed = evidence["contribution"] * np.where(evidence["expression"] == "high", 1, -1)
    return evidence.assign(signed=signed).pivot(index="gene", columns="class", values="signed")


def marked_class(evidence: pd.DataFrame) -> pd.DataFrame:
    """For each gene, the ``class`` that it speaks for most, and its ``expression`` there."""
    # Of two classes a gene speaks for both, and marks the one where it is high.
    rows = evidence[evidence["expression"] == "high"] if evidence["class"].nunique() == 2 else evidence
    best = rows.sort_values("contribution", ascending=False).drop_duplicates("gene")
    return best.set_index("gene")[["class", "expression"]]


def leading_genes(evidence: pd.DataFrame, n: int) -> list[str]:
    """Every class's best gene, then every class's second, and so on, so that no class fills the list."""
    in_turn = evidence.sort_values(["rank", "contribution"], ascending=[True, False])
    return list(in_turn["gene"].drop_duplicates().head(n))
