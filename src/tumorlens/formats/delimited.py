"""Read a delimited matrix block by block.

Each block is cut into one flat Arrow array of cells and converted in a single call. Parsers that
build a column at a time slow down with every extra sample; this costs the same for every cell.
"""

import csv
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tumorlens.errors import InputError
from tumorlens.formats.layout import Layout, find_layout, split_rows
from tumorlens.formats.limits import check_shape
from tumorlens.formats.numbers import PADDING, looks_numeric, parse_numbers, uses_decimal_comma
from tumorlens.formats.sheet import Sheet, holds_annotation, is_annotation_name
from tumorlens.formats.text import read_blocks
from tumorlens.genes.identifiers import resolve

_Parsed = tuple[NDArray[np.float32], list[pa.Array], dict[int, str]]
_MAX_THREADS = 4


def read_delimited(path: Path) -> Sheet:
    """The file as a Sheet. Columns are named "" when the file has no header."""
    blocks = read_blocks(path)
    text = next(blocks, "")
    layout = find_layout(text, path.name)
    header, rows, skip = _find_header(layout)
    if not rows:
        raise InputError(f"{path.name} has a header but no rows. Check that it was saved whole.")
    is_text = np.array(
        [holds_annotation(*column) for column in zip(header, zip(*rows, strict=True), strict=True)]
    )
    # The ids are the first column that holds anything, even if they are numbers.
    is_text[next(at for at in range(len(header)) if any(row[at] for row in rows))] = True
    first_cells = pa.array(np.array(rows, dtype=object)[:, ~is_text].ravel(), pa.string())
    parser = _Parser(path.name, layout.delimiter, is_text, uses_decimal_comma(first_cells, path.name))

    numbers: list[NDArray[np.float32]] = []
    labels: list[list[pa.Array]] = []
    texts: dict[tuple[int, int], str] = {}
    height, body = 0, chain([text.split("\n", skip)[-1]], blocks)
    for values, cells, bad in parser.parse_all(body, skip):
        for at, cell in bad.items():
            texts[height + at // values.shape[1], at % values.shape[1]] = cell
        height += len(values)
        numbers.append(values)
        labels.append(cells)
    names = np.array(header, dtype=object)
    annotations = [pa.concat_arrays(parts) for parts in zip(*labels, strict=True)]
    return Sheet(
        name=path.name,
        columns=names[~is_text].tolist(),
        values=np.concatenate(numbers),
        annotations=list(zip(names[is_text], annotations, strict=True)),
        texts=texts,
    )


def _find_header(layout: Layout) -> tuple[list[str], list[list[str]], int]:
    """The header, the first rows of data at its width, and the number of lines above them."""
    header, *rows = layout.rows
    skip = layout.second_line
    if _is_data(header):
        above = layout.comment
        # A header that is commented out, or R's for a single sample, was taken for a title.
        fits = len(above) == len(header) or (len(above) == 1 and len(header) == 2)
        rows, skip = layout.rows, layout.first_line
        header = above if fits and " " not in above[-1] else [""] * len(header)
    widths = sorted(len(row) for row in rows) or [0]
    if widths[len(widths) // 2] == len(header) + 1 and any(row[-1] for row in rows):
        header = ["", *header]  # R leaves out the header of the row names
    return header, [(row + [""] * len(header))[: len(header)] for row in rows], skip


def _is_data(row: list[str]) -> bool:
    """Tell a first row such as "A1BG, 12" from a header with numbered samples: "gene, 001"."""
    if not row[0] or is_annotation_name(row[0]) or not looks_numeric(row[-1]):
        return False
    if looks_numeric(row[0]) and len(row) > 2:
        return False
    return len(row) == 2 or row[0].startswith(("ENS", "N_")) or resolve(row[:1])[0] is not None


@dataclass(frozen=True)
class _Parser:
    name: str
    delimiter: str
    is_text: NDArray[np.bool_]
    decimal_comma: bool

    def parse_all(self, blocks: Iterator[str], lines: int) -> Iterator[_Parsed]:
        """Parse blocks on several threads, in order, holding only a few at a time."""
        threads = min(pa.cpu_count(), _MAX_THREADS)
        with ThreadPoolExecutor(threads) as pool:
            pending: deque[Future[_Parsed]] = deque()
            for block in blocks:
                rows = pc.split_pattern(pa.array([block.removesuffix("\n")]), "\n").flatten()
                check_shape(self.name, lines + len(rows) - 1, len(self.is_text) - 1)
                pending.append(pool.submit(self._parse, rows, lines))
                lines += len(rows)
                if len(pending) > threads:
                    yield pending.popleft().result()
            yield from (future.result() for future in pending)

    def _parse(self, lines: pa.Array, lines_above: int) -> _Parsed:
        cells, width = self._cells(lines, lines_above), len(self.is_text)
        height = len(cells) // width
        labels = [
            pc.utf8_trim(cells.take(np.arange(at, len(cells), width)), PADDING)
            for at in np.flatnonzero(self.is_text)
        ]
        numbers = cells.filter(pa.array(np.tile(~self.is_text, height)))
        values, bad = parse_numbers(numbers, self.decimal_comma)
        return values.reshape(height, width - len(labels)), labels, bad

    def _cells(self, lines: pa.Array, lines_above: int) -> pa.Array:
        """Every cell, row after row. Only lines with the wrong number of cells go through csv."""
        rows = pc.split_pattern(lines, self.delimiter)
        odd = np.flatnonzero(pc.list_value_length(rows).to_numpy() != len(self.is_text))
        if not len(odd):
            return rows.flatten()
        mended = [
            self._mend(line, lines_above + at + 1)
            for at, line in zip(odd.tolist(), lines.take(odd).to_pylist(), strict=True)
        ]
        order = np.arange(len(rows))
        order[odd] = len(rows) + np.arange(len(odd))
        return pa.concat_arrays([rows, pa.array(mended, rows.type)]).take(order).flatten()

    def _mend(self, line: str, number: int) -> list[str]:
        width = len(self.is_text)
        try:
            _, cells = next(split_rows(line.rstrip(" "), self.delimiter), (0, []))
        except csv.Error:
            cells = [line, line]
        if len(cells) >= width and not any(cells[width:]):
            return cells[:width]
        if not any(cells) or line.startswith(("#", "!")) or _is_note(cells):
            return []
        raise InputError(
            f"Line {number} of {self.name} has {len(cells)} cells where {width} were expected. "
            "The file may be cut short, or a cell may hold the delimiter without quotes around it."
        )


def _is_note(cells: list[str]) -> bool:
    """A sentence under the table, as opposed to what is left of a row that was cut."""
    return bool(re.search(r"[A-Za-z:] +\S", cells[0])) and not any(map(looks_numeric, cells[1:]))
