"""Read a small table (labels, clinical data, a transcript map) with every cell kept as text."""

import csv
from collections import Counter
from pathlib import Path

import pandas as pd

from tumorlens.errors import InputError
from tumorlens.formats.headers import is_id_name
from tumorlens.formats.layout import find_layout, split_rows
from tumorlens.formats.limits import MAX_ROWS, MAX_TABLE_BYTES, check_limit
from tumorlens.formats.text import read_blocks


def read_table(path: str | Path) -> pd.DataFrame:
    """A delimited, gzipped or Excel table as trimmed text. Empty cells are "", never NaN."""
    path = Path(path)
    header, *rows = read_rows(path)
    if _lacks_header_of_row_names(header, rows):
        header = ["", *header]
    width = len(header)
    for row in rows:
        if any(row[width:]):
            raise InputError(
                f"The row of {path.name} that starts with {row[0]!r} has {len(row)} cells, but the "
                f"header has {width}. Put quotes around any cell that holds the delimiter."
            )
    repeated = [name for name, times in Counter(header).items() if name and times > 1]
    if repeated:
        raise InputError(f"{path.name} has two columns named {repeated[0]!r}. Rename one.")
    cells = [row[:width] + [""] * (width - len(row)) for row in rows if row != header]
    table = pd.DataFrame(cells, columns=header, dtype=object)
    return table.loc[:, (table.columns != "") | (table != "").any().to_numpy()]


def _lacks_header_of_row_names(header: list[str], rows: list[list[str]]) -> bool:
    """R's write.table leaves it out. The row names are then numbers, or else the table's only ids."""
    if not all(len(row) == len(header) + 1 for row in rows) or not any(row[-1] for row in rows):
        return False
    return not is_id_name(header[0]) or all(row[0].isdigit() for row in rows)


def read_rows(path: Path) -> list[list[str]]:
    """Every row that is not blank, from the header down."""
    text = read_text(path)
    layout = find_layout(text, path.name)
    body = text.split("\n", layout.first_line)[-1]
    try:
        rows = [row for _, row in split_rows(body, layout.delimiter) if any(row)]
    except csv.Error as error:
        raise InputError(
            f"{path.name} is not a readable table ({error}). Look for a quote that is not closed."
        ) from error
    if "\n" in rows[-1][-1] and not body.rstrip().endswith('"'):
        raise InputError(
            f"A quote in the row of {path.name} that starts with {rows[-1][0][:40]!r} is never closed."
        )
    return rows


def read_text(path: Path) -> str:
    """The whole text of a small file."""
    blocks, size, lines = [], 0, 0
    for block in read_blocks(path):
        size, lines = size + len(block), lines + block.count("\n")
        check_limit(path.name, size, MAX_TABLE_BYTES, "characters")
        check_limit(path.name, lines, MAX_ROWS, "rows")
        blocks.append(block)
    return "".join(blocks)
