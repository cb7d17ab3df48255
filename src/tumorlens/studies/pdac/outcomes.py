"""Survival by called subtype: the one test of the calls that is not a gene signature."""

import pandas as pd

from tumorlens.evaluation.survival import hazard_ratio
from tumorlens.studies.pdac.cohorts import text_column

POOLED = "all, stratified by cohort"


def follow_up(samples: pd.DataFrame, calls: pd.Series) -> pd.DataFrame:
    """`cohort`, `call`, `months` and `died` of the samples that have a call and a usable outcome."""
    table = samples[["cohort", "patient"]].assign(
        call=calls,
        months=pd.to_numeric(text_column(samples, "os_months"), errors="coerce"),
        died=pd.to_numeric(
            text_column(samples, "os_event").replace({"true": "1", "false": "0"}), errors="coerce"
        ),
    )
    allowed = ~text_column(samples, "survival_whitelist").isin(["false", "no", "0"])
    return table[allowed & (table["months"] >= 0) & table["died"].isin([0, 1])].dropna()


def hazard_table(patients: pd.DataFrame, exposed: str) -> pd.DataFrame:
    """The hazard ratio of the `exposed` call in each cohort, and over all of them with each patient once."""
    groups = {name: part for name, part in patients.groupby("cohort", sort=False)}  # noqa: C416
    if len(groups) > 1:
        groups[POOLED] = patients
    rows = {}
    for name, group in groups.items():
        part = group.drop_duplicates("patient")
        is_exposed = part["call"] == exposed
        counts = {
            "patients": len(part),
            f"called {exposed}": is_exposed.sum(),
            "deaths": int(part["died"].sum()),
        }
        rows[name] = counts | hazard_ratio(part["months"], part["died"], is_exposed, part["cohort"])
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("cohort")
