"""Tables as text files that are safe to open in a spreadsheet."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd

_ROWS_AT_ONCE = 50_000


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(map(_as_text, table.columns))
        for start in range(0, len(table), _ROWS_AT_ONCE):
            part = table.iloc[start : start + _ROWS_AT_ONCE]
            writer.writerows(zip(*(_cells(column) for _, column in part.items()), strict=True))


def _cells(column: pd.Series) -> list[object]:
    """Several times faster than pandas, which makes a few Python calls for each cell."""
    if column.dtype.kind == "f":
        text = "%.7g\n" * len(column) % tuple(column.to_numpy(float, na_value=np.nan).tolist())
        return list(text.replace("nan", "").split("\n")[:-1])
    codes, distinct = pd.factorize(column)
    return list(np.array([*map(_as_text, distinct), ""], dtype=object)[codes].tolist())


def _as_text(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return (
        f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
    )
