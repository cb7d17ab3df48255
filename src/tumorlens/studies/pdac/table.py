"""A user's sample table, as the PDAC study needs it."""

import pandas as pd

from tumorlens.methods.pdac.moffitt import BASAL, CLASSICAL
from tumorlens.model.cohort import match_labels

_SPELLINGS = {CLASSICAL: CLASSICAL} | dict.fromkeys(
    (BASAL, "basal", "basal like", "basal_like", "basallike"), BASAL
)


def _labels(table: pd.DataFrame) -> pd.Series:
    given = table.get("label", pd.Series("", table.index))
    return given.str.lower().map(_SPELLINGS).fillna(given)


def names_other_classes(table: pd.DataFrame) -> bool:
    """Whether the labels are plainly about something else: three or more, and none of them a subtype."""
    names = set(_labels(table)) - {""}
    return len(names) > 2 and not names & {BASAL, CLASSICAL}


def align_table(ids: pd.Index, table: pd.DataFrame | None) -> pd.DataFrame:
    """The table's rows for `ids`, in its own order, with `patient`, `cohort` and `label` (may be empty)."""
    table = pd.DataFrame(index=ids) if table is None else table
    # Unlabelled samples stay, since the signature can label them.
    listed = match_labels(ids, table.assign(label="any"))
    listed = listed.loc[table.index.intersection(listed.index, sort=False)]
    return listed.assign(label=_labels(table), cohort=listed.get("cohort", "")).rename_axis("sample_id")
