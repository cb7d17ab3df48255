"""Tables as text files that are safe to open in a spreadsheet."""

from pathlib import Path

import pandas as pd


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    text = table.select_dtypes(object).columns
    safe = table.assign(**{name: table[name].map(_as_text) for name in text}).rename(columns=_as_text)
    safe.to_csv(path, sep="\t", index=False, float_format="%.7g", lineterminator="\n")


def _as_text(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return (
        f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
    )
