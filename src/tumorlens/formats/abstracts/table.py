"""Abstracts in a CSV, TSV or Excel table.

Prose is full of commas and semicolons, and an empty row is a record to refuse, not padding to drop. So
the header alone decides the delimiter, where `formats.tables` would ask which cuts the rows most evenly.
"""

import csv
import io
from itertools import product

from tumorlens.errors import InputError
from tumorlens.formats.abstracts.records import Record
from tumorlens.formats.limits import MAX_TABLE_BYTES

# Each field's column names, in order of preference. "abstract note" is Zotero's.
COLUMNS = (
    ("pmid", "pubmed id", "sample id"),
    ("title", "article title"),
    ("abstract", "text", "abstract note"),
    ("label", "category"),
)
DELIMITERS = "\t,;"
HEADER_LINES = 10  # a title or Excel's "sep=" may stand above the header


def read_table_records(text: str, name: str) -> list[Record]:
    header, delimiter, body = _find_header(text, name)
    rows = _split(body, delimiter, len(header), name)
    if rows and all(len(row) == len(header) + 1 and row[0].isdecimal() for row in rows):
        header = ["", *header]  # R leaves out the header of its row numbers
    places = [next((header.index(n) for n in names if n in header), len(header)) for names in COLUMNS]
    records = []
    for number, row in enumerate(rows, 1):
        if any(row[len(header) :]):
            raise InputError(
                f"Row {number} of {name} has {len(row)} cells, but the header has {len(header)}. Put "
                "quotes around any cell that holds the delimiter."
            )
        cells = (row[at].strip() if at < len(row) else "" for at in places)
        records.append(Record(*("" if cell == "NA" else cell for cell in cells)))  # R's missing value
    return records


def _find_header(text: str, name: str) -> tuple[list[str], str, str]:
    """The column names in lower case, the delimiter, and the text below."""
    lines = text.split("\n", HEADER_LINES)
    for (at, line), delimiter in product(enumerate(lines[:HEADER_LINES]), DELIMITERS):
        header = [cell.lower().replace("_", " ") for cell in _cells(line, delimiter)]
        if set(header) & set(COLUMNS[2]):
            return header, delimiter, "\n".join(lines[at + 1 :])
    columns = max((_cells(text.lstrip().partition("\n")[0], mark) for mark in DELIMITERS), key=len)
    if not columns:
        raise InputError(f"{name} is empty. Expected a table with a column named abstract or text.")
    if {"PMID", "Citation", "First Author"} <= set(columns):
        raise InputError(
            f"{name} is PubMed's CSV export, which holds no abstracts. Save the search again in the "
            "format 'PubMed'. To classify the titles alone, rename the Title column to text."
        )
    shown = ", ".join(repr(column[:30]) for column in columns[:8]) + (", ..." if len(columns) > 8 else "")
    raise InputError(
        f"{name} has no column named abstract or text; its first line holds {shown}. Rename the column "
        "of abstracts, or give a PubMed XML, MEDLINE or RIS export."
    )


def _cells(line: str, delimiter: str) -> list[str]:
    return [
        cell.strip() for cell in next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
    ]


def _split(body: str, delimiter: str, width: int, name: str) -> list[list[str]]:
    body = body.rstrip("\n")
    # One overlong abstract is refused in its row, and must not stop the file.
    limit = csv.field_size_limit(MAX_TABLE_BYTES)
    try:
        rows = list(csv.reader(io.StringIO(body), delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as error:
        # Many programs write TSV without quoting, and then a title may simply begin with a quotation.
        rows = [line.split("\t") for line in body.split("\n")]
        if delimiter != "\t" or width == 1 or any(len(row) != width for row in rows):
            raise InputError(
                f"{name} is not a readable table ({error}). Look for a quote that is not closed, or a "
                "file that was cut short."
            ) from error
    finally:
        csv.field_size_limit(limit)
    # With one column, a blank line is how Excel writes an empty record.
    return [row for row in rows if len(row) > 1 or "".join(row).strip() or width == 1]
