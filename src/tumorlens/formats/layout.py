"""Find the delimiter and the header of a delimited table, below any title or comments."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from tumorlens.errors import InputError
from tumorlens.formats.headers import is_annotation_name, is_id_name

# In order of preference: a semicolon file may hold as many decimal commas as semicolons.
DELIMITERS = "\t;,| "
_HEAD_ROWS = 60
_HEAD_SIZE = 500_000
# Blank lines, Excel's "sep=", GEO's "!" lines, and GCT's version and dimensions.
_PREAMBLE = re.compile(r'(?:"?#1\.[23]\b.*\n.*\n|"?!.*\n|sep=.\n|[\s,;"]*\n)*')


@dataclass(frozen=True)
class Layout:
    """How a table is written. `rows` are its first rows, starting with the header if it has one."""

    delimiter: str
    rows: list[list[str]]
    first_line: int  # lines above rows[0]
    second_line: int  # lines above rows[1]
    comment: list[str]  # the cells of a "#" line just above rows[0], which may be the header


def split_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's trimmed cells, with the number of the line on which the row ends."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        yield reader.line_num, [cell.strip() for cell in row]


def find_layout(text: str, name: str) -> Layout:
    """Work out the layout from the start of a table's text."""
    if "\0" in text[:_HEAD_SIZE]:
        raise InputError(f"{name} is not UTF-8 text: it holds null bytes. Save it as UTF-8.")
    preamble = _PREAMBLE.match(text)
    start = preamble.end() if preamble else 0
    skipped = text.count("\n", 0, start)
    head = _head(text, start)
    tried = {mark: _first_rows(head, mark) for mark in DELIMITERS if mark in head or mark == "\t"}
    delimiter = max(tried, key=lambda mark: _regularity(tried[mark], mark))
    rows = tried[delimiter]
    body = [row for _, _, row in rows if not _is_comment(row)]
    if not body:
        raise InputError(f"{name} is empty. Expected a table with a header and at least one row.")

    usual = sorted(map(_filled, body))[len(body) // 2]
    first = next(
        (at for at, (_, _, row) in enumerate(rows) if not _is_comment(row) and not _is_title(row, usual)),
        0,
    )
    if first + 1 < len(rows) and _is_better_header(rows[first + 1][2], rows[first][2]):
        first += 1
    above = rows[first - 1][2] if first else []
    return Layout(
        delimiter=delimiter,
        rows=[row for _, _, row in rows[first:]],
        first_line=skipped + rows[first][0],
        second_line=skipped + rows[first][1],
        comment=[above[0].lstrip("# "), *above[1:]] if above else [],
    )


def _head(text: str, start: int) -> str:
    """Enough whole lines to judge by, even when each holds 60,000 genes."""
    end = start
    for lines in range(10 * _HEAD_ROWS):
        end = text.find("\n", end) + 1 or len(text)
        if lines >= 5 and end - start > _HEAD_SIZE:
            break
    return text[start:end]


def _first_rows(head: str, delimiter: str) -> list[tuple[int, int, list[str]]]:
    """The rows that are not blank, each with the number of lines above it and up to its end."""
    rows, above = [], 0
    try:
        for line, row in islice(split_rows(head, delimiter), _HEAD_ROWS):
            if any(row):
                rows.append((above, line, row))
            above = line
    except csv.Error:  # a whole wide line became one cell: this is not the delimiter
        return []
    return rows


def _regularity(rows: list[tuple[int, int, list[str]]], delimiter: str) -> float:
    """The share of rows that the delimiter cuts into the same number of cells."""
    widths = [len(row) for _, _, row in rows if not _is_comment(row)]
    if not widths:
        return -1.0
    split = Counter(width for width in widths if width > 1)
    width, times = max(split.items(), key=lambda item: item[::-1], default=(1, 0))
    times += widths[0] == width - 1  # R leaves out the header of the row names
    share = times / len(widths)
    if delimiter in "| ":  # these also occur inside ids and labels
        return share - 0.45 if share > 0.6 else -0.5
    if share < 0.5:
        return 0.0 if delimiter == "\t" else -0.5
    return share + 0.3 * (delimiter == "\t") + 0.15 * (delimiter == ";")


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _is_comment(row: list[str]) -> bool:
    return row[0].startswith("#") and row[0] != "#"


def _is_better_header(row: list[str], above: list[str]) -> bool:
    """A title with a comma in it, or a row of group names, can look like a header."""
    if _filled(row) < _filled(above) or any(map(is_id_name, above[:3])):
        return False
    return (is_id_name(row[0]) and is_annotation_name(row[0])) or (not row[0] and len(row) > len(above))


def _is_title(row: list[str], usual: int) -> bool:
    """A title fills few cells. An empty corner cell does not make a header one."""
    return _filled(row) + (row[0] == "" and row[-1] != "") <= usual / 2
