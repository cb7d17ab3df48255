"""The paper's two cohorts, with their clinical tables in the PDAC study's terms."""

from collections.abc import Mapping

import pandas as pd

from tumorlens.formats.samples import Samples

DAYS_A_MONTH = 30.4375
_DIED = {"deceased": "1", "dead": "1", "living": "0", "alive": "0"}
_DAYS = ["days_to_death", "days_to_last_followup", "follow_up_days"]


def _study_table(cohort: str, samples: Samples, clinical: pd.DataFrame) -> pd.DataFrame:
    """The samples' clinical rows, unlabelled, with `os_months` and `os_event`."""
    table = clinical.rename(columns=str.lower).reindex(samples.values.index).fillna("")
    table = table.loc[:, ~table.columns.duplicated()]
    days = table.reindex(columns=_DAYS).apply(pd.to_numeric, errors="coerce").bfill(axis=1).iloc[:, 0]
    status = table.get("vital_status", pd.Series("", table.index))
    return table.assign(
        label="",
        cohort=cohort,
        os_months=(days / DAYS_A_MONTH).round(2).astype("string").fillna("").astype(object),
        os_event=status.str.lower().map(_DIED).fillna(""),
    )


def join_cohorts(cohorts: Mapping[str, tuple[Samples, pd.DataFrame]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One expression frame and one sample table, from each cohort's samples and clinical table."""
    tables = [_study_table(name, *pair) for name, pair in cohorts.items()]
    return pd.concat([samples.values for samples, _ in cohorts.values()]), pd.concat(tables).fillna("")
