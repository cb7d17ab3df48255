"""Abstracts as a text model takes them."""

from typing import Any

import pandas as pd

from tumorlens.errors import InputError


def as_texts(table: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ``text`` column and its input checks, from what ``read_abstracts`` gives or a user's own frame."""
    if not isinstance(table, pd.DataFrame) or "text" not in table or table.empty:
        raise InputError("This model reads abstracts: give it a data frame with rows and a 'text' column.")
    if "sample_id" in table:
        table = table.set_index("sample_id")
    table = table.rename(index=str)
    if table.index.has_duplicates:
        raise InputError(f"The id '{table.index[table.index.duplicated()][0]}' names several abstracts.")
    text = table["text"].fillna("").astype(str)
    problem = table["problem"] if "problem" in table else pd.Series("", table.index)
    problem = problem.mask((problem == "") & (text.str.strip() == ""), "The record has no text.")
    return text.to_frame(), pd.DataFrame({"problem": problem, "model_share": 1.0})
