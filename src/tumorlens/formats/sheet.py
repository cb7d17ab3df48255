"""A table split into its annotation columns and its block of numbers, not yet oriented."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from tumorlens.formats.grid import Cells
from tumorlens.formats.headers import is_annotation_name
from tumorlens.formats.numbers import MISSING, looks_numeric
from tumorlens.genes.identifiers import resolve

MAX_TEXTS = 500_000  # bad cells kept for quoting; a file may hold billions


@dataclass
class Sheet:
    """`values` has one column for each of `columns`; `texts` maps (row, column) to a bad cell."""

    name: str
    columns: list[str]
    values: Cells
    annotations: list[tuple[str, pa.Array]]
    texts: dict[tuple[int, int], str] = field(default_factory=dict)


def find_annotations(headers: Sequence[str], first_cells: Sequence[Sequence[str]]) -> list[bool]:
    """Which columns describe their rows, judged by their headers and their first cells."""
    found = [holds_annotation(*column) for column in zip(headers, first_cells, strict=True)]
    # The first column that holds anything is the ids, even if they are numbers, unless the genes
    # are plainly named further along.
    first = next((at for at, cells in enumerate(first_cells) if any(cells)), 0)
    genes_elsewhere = any(
        sum(bool(gene) for gene in resolve(cells)) > len(cells) / 2
        for at, cells in enumerate(first_cells)
        if found[at] and not any(map(looks_numeric, cells))
    )
    numeric = any(map(looks_numeric, first_cells[first]))
    found[first] = found[first] or not (headers[first] and numeric and genes_elsewhere)
    return found


def holds_annotation(header: str, cells: Sequence[str]) -> bool:
    """As `find_annotations`, for one column that is not the first."""
    if is_annotation_name(header):
        return True
    words = []
    for seen, cell in enumerate(cells):
        if not looks_numeric(cell):
            if cell.lower() not in MISSING:
                words.append(cell)
        elif seen >= 2 * len(words):  # numbers are not in the minority
            return False
    # One word repeated ("FAILED") is a broken sample, and text under a gene is a broken cell.
    return len(set(words)) > 1 and resolve([header])[0] is None
