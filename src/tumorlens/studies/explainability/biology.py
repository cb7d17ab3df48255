"""Whether textbook biology comes out of a model that was never told of it."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from tumorlens.formats.samples import Samples
from tumorlens.studies.explainability.cohort import Cohort

# For each class, a pattern of what a pathologist expects.
EXPECTED = [
    ("THCA", "gene", "TG"),
    ("PRAD", "gene", "KLK3"),
    ("SKCM", "gene", "MLANA|PMEL|TYR|TYRP1|DCT|SOX10"),
    ("PRAD", "pathway", "HALLMARK_ANDROGEN_RESPONSE"),
    ("basal-like", "gene", "KRT(5|6A|6C|7|14|15|16|17)"),
]


def expected_ranks(cohort: Cohort, evidence: pd.DataFrame, pathways: pd.DataFrame) -> pd.DataFrame:
    """Each expectation's best ``rank`` for its class, and how often patients' own tables list it.

    ``listed`` counts the rightly called ``patients`` in whose table it speaks for the call.
    """
    X, y = (pd.concat(parts) for parts in zip(cohort.ranking, cohort.held, strict=True))
    result = cohort.model.analyse(Samples(X, pd.DataFrame({"problem": ""}, X.index)))
    right = y[result.predictions["label"].to_numpy() == y.to_numpy()]
    ranked = {"gene": evidence, "pathway": pathways.assign(rank=pathways.groupby("class").cumcount() + 1)}
    rows = {}
    for label, kind, pattern in EXPECTED:
        table = ranked[kind][ranked[kind]["class"] == label]
        if len(table):
            found = table[table[kind].str.fullmatch(pattern)]
            reasons = result.contributions[kind]
            listed = reasons["sample_id"][
                reasons[kind].str.fullmatch(pattern) & (reasons["contribution"] > 0)
            ]
            patients = right.index[right == label]
            rows[f"{label} {pattern}"] = {
                "rank": found["rank"].min(),
                "of": len(table),
                "fdr": found["fdr"].min() if kind == "pathway" else np.nan,
                "listed": patients.isin(listed).sum(),
                "patients": len(patients),
            }
    return pd.DataFrame.from_dict(rows, orient="index")


def top_overlap(runs: Sequence[pd.DataFrame], n: int = 30) -> pd.Series:
    """For each class, how many of its top ``n`` genes two runs of ``class_evidence`` share on average."""
    tops = [run[run["rank"] <= n].groupby("class")["gene"].agg(set) for run in runs]
    shared = [first.combine(second, lambda a, b: len(a & b)) for first, second in combinations(tops, 2)]
    return pd.concat(shared, axis=1).astype(float).mean(axis=1)
