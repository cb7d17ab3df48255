"""Read a delimited matrix block by block.

Each block's cells are converted in a single call. Parsers that build a column at a time slow down
with every extra sample; this costs the same for every cell.
"""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from tqdm import tqdm

from tumorlens.errors import InputError
from tumorlens.formats.grid import Grid
from tumorlens.formats.headers import is_annotation_name, is_id_name
from tumorlens.formats.layout import Layout, find_layout, split_rows
from tumorlens.formats.limits import check_shape
from tumorlens.formats.numbers import PADDING, looks_numeric, parse_numbers, uses_decimal_comma
from tumorlens.formats.sheet import MAX_TEXTS, Sheet, find_annotations
from tumorlens.formats.spans import Spans
from tumorlens.formats.text import read_blocks
from tumorlens.formats.threads import map_in_order
from tumorlens.genes.identifiers import resolve

_Parsed = tuple[NDArray[np.float32], list[pa.Array], dict[int, str]]
_CONTENT = re.compile(r"^[^!#\n]", re.MULTILINE)


def read_delimited(path: Path, wanted: Callable[[list[str]], list[bool]]) -> Sheet:
    """The file as a Sheet. Columns are named "" when the file has no header.

    `wanted` is given the header and says which columns are worth reading.
    """
    blocks = read_blocks(path)
    head = _first_blocks(blocks)
    layout = find_layout("".join(head), path.name)
    header, rows, skip = _find_header(layout)
    if not rows:
        geo = "GEO keeps RNA-seq values in a series' supplementary files: give one of those."
        remedy = geo if header[0] == "ID_REF" else "Check that it was saved whole."
        raise InputError(f"{path.name} has a header but no rows. {remedy}")
    check_shape(path.name, 1, len(header) - 1)
    is_text = np.array(find_annotations(header, list(zip(*rows, strict=True))))
    read = np.array(wanted(header))
    words, numbers = np.flatnonzero(read & is_text), np.flatnonzero(read & ~is_text)
    first_cells = pa.array([row[at] for row in rows for at in numbers[:500]], pa.string())
    comma = uses_decimal_comma(first_cells, path.name)
    parser = _Parser(path.name, layout.delimiter, len(header), words, numbers, comma)

    values = Grid(path.name, len(numbers))
    labels: list[list[pa.Array]] = []
    texts: dict[tuple[int, int], str] = {}
    for block, cells, bad in parser.parse_all(_skip_lines(chain(head, blocks), skip), skip):
        for at, cell in bad.items() if len(texts) < MAX_TEXTS else ():
            texts[values.shape[0] + at // len(numbers), at % len(numbers)] = cell
        values.append(block)
        labels.append(cells)
    columns = zip(words, zip(*labels, strict=True), strict=True)
    annotations = [(header[at], pc.utf8_trim(pa.concat_arrays(parts), PADDING)) for at, parts in columns]
    return Sheet(path.name, [header[at] for at in numbers], values.finish(), annotations, texts)


def _first_blocks(blocks: Iterator[str]) -> list[str]:
    """Enough of the file to hold its header and a few rows, below even GEO's long preamble."""
    head, lines = [], 0
    for block in blocks:
        head.append(block)
        lines += len(list(islice(_CONTENT.finditer(block), 9)))
        if lines > 8 or len(head) > 64:
            break
    return head


def _skip_lines(blocks: Iterator[str], count: int) -> Iterator[str]:
    for block in blocks:
        *skipped, block = block.split("\n", count)
        count -= len(skipped)
        if block and not count:
            yield block


def _find_header(layout: Layout) -> tuple[list[str], list[list[str]], int]:
    """The header, the first rows of data at its width, and the number of lines above them."""
    header, *rows = layout.rows
    rows = [row for row in rows if not row[0].startswith("!")]
    skip = layout.second_line
    if _is_data(header):
        above = layout.comment
        # A header that is commented out, or R's for a single sample, was taken for a title.
        fits = len(above) == len(header) or (len(above) == 1 and len(header) == 2)
        rows, skip = layout.rows, layout.first_line
        header = above if fits and (len(header) > 2 or " " not in above[-1]) else [""] * len(header)
    widths = sorted(len(row) for row in rows) or [0]
    if widths[len(widths) // 2] == len(header) + 1 and any(row[-1] for row in rows):
        header = ["", *header]  # R leaves out the header of the row names
    return header, [(row + [""] * len(header))[: len(header)] for row in rows], skip


def _is_data(row: list[str]) -> bool:
    """Tell a first row such as "A1BG, 12" from a header with numbered samples: "gene, 001"."""
    if not row[0] or is_id_name(row[0]) or is_annotation_name(row[0]) or not looks_numeric(row[-1]):
        return False
    if looks_numeric(row[0]) and len(row) > 2:
        return False
    return len(row) == 2 or row[0].startswith(("ENS", "N_")) or resolve(row[:1])[0] is not None


@dataclass(frozen=True)
class _Parser:
    name: str
    delimiter: str
    width: int
    words: NDArray[np.intp]
    numbers: NDArray[np.intp]
    decimal_comma: bool

    def parse_all(self, blocks: Iterator[str], lines: int) -> Iterator[_Parsed]:
        """Parse the blocks that follow the first `lines` lines of the file."""
        return map_in_order(lambda block: self._parse(*block), self._numbered(blocks, lines))

    def _numbered(self, blocks: Iterator[str], lines: int) -> Iterator[tuple[bytes, int]]:
        with tqdm(desc=self.name, unit=" rows", delay=2, disable=None, leave=False) as bar:
            for block in blocks:
                data = block.encode() if block.endswith("\n") else f"{block}\n".encode()
                height = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
                check_shape(self.name, lines + height - 1, self.width - 1)
                yield data, lines
                lines += height
                bar.update(height)

    def _parse(self, data: bytes, lines_above: int) -> _Parsed:
        spans = Spans.find(data, self.delimiter, self.width)
        if spans and (values := spans.numbers(self.numbers, self.decimal_comma)) is not None:
            return values, [spans.text(at) for at in self.words], {}
        lines = pc.split_pattern(pa.array([data[:-1]], pa.string()), "\n").flatten()
        cells = self._cells(lines, lines_above)
        rows = np.arange(0, len(cells), self.width)
        values, bad = parse_numbers(cells.take((rows[:, None] + self.numbers).ravel()), self.decimal_comma)
        labels = [cells.take(rows + at) for at in self.words]
        return values.reshape(len(rows), len(self.numbers)), labels, bad

    def _cells(self, lines: pa.Array, lines_above: int) -> pa.Array:
        """Every cell, row after row. Only lines with the wrong number of cells go through csv."""
        rows = pc.split_pattern(lines, self.delimiter)
        odd = np.flatnonzero(pc.list_value_length(rows).to_numpy() != self.width)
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
        width = self.width
        try:
            _, cells = next(split_rows(line.rstrip(" "), self.delimiter), (0, []))
        except csv.Error:
            cells = [line, line]
        if len(cells) >= width and not any(cells[width:]):
            return cells[:width]
        if not any(cells) or line.startswith(("#", "!")) or _is_note(cells):
            return []
        raise InputError(
            f"Line {number} of {self.name} has {len(cells)} cell{'s' * (len(cells) > 1)} where {width} were "
            "expected. The file may be cut short, or a cell may hold the delimiter without quotes around it."
        )


def _is_note(cells: list[str]) -> bool:
    """A sentence under the table, as opposed to what is left of a row that was cut."""
    return bool(re.search(r"[A-Za-z:] +\S", cells[0])) and not any(map(looks_numeric, cells[1:]))
