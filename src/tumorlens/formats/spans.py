"""The fast way through a regular block of text: find the cells with NumPy, convert them in place.

No cell is copied. Arrow is handed the block's own bytes as an array of strings in which the wanted
cells alternate with nulls that cover everything between them.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tumorlens.formats.numbers import cast_numbers

_SWAP_MARKS = bytes.maketrans(b",.", b".,")


@dataclass(frozen=True)
class Spans:
    """Where each cell of `data` starts and ends, as rows by columns."""

    data: bytes
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]

    @classmethod
    def find(cls, data: bytes, delimiter: str, width: int) -> "Spans | None":
        """None unless every line, each ending in a newline, has exactly `width` cells."""
        letters = np.frombuffer(data, np.uint8)
        newline = letters == ord("\n")
        ends = np.flatnonzero(newline | (letters == ord(delimiter))).astype(np.int32)
        if len(ends) != width * np.count_nonzero(newline) or not newline[ends[width - 1 :: width]].all():
            return None
        starts = np.zeros_like(ends)
        starts[1:] = ends[:-1] + 1
        return cls(data, starts.reshape(-1, width), ends.reshape(-1, width))

    def text(self, column: int) -> pa.Array:
        """One column as strings."""
        cells = _with_gaps(self.data, self.starts[:, column], self.ends[:, column]).drop_null()
        return pa.concat_arrays([cells])  # a copy, or a block of one line would stay alive for its id

    def numbers(self, columns: NDArray[np.intp], decimal_comma: bool) -> NDArray[np.float32] | None:
        """Some columns as numbers, or None if a cell is neither a plain number, empty nor NA."""
        adjacent = len(columns) and columns[-1] - columns[0] == len(columns) - 1
        wanted = slice(columns[0], columns[-1] + 1) if adjacent else columns
        starts, ends = self.starts[:, wanted], self.ends[:, wanted]
        missing = starts == ends
        letters = np.frombuffer(self.data, np.uint8)
        if np.any(letters[np.flatnonzero(letters == ord("N")) + 1] == ord("A")):  # quicker than `in`
            short = np.nonzero(ends - starts == 2)
            missing[short] = (letters[starts[short]] == ord("N")) & (letters[starts[short] + 1] == ord("A"))
        data = self.data.translate(_SWAP_MARKS) if decimal_comma else self.data
        cast = cast_numbers(_with_gaps(data, starts, ends, missing))
        if cast is None:
            return None
        values = np.frombuffer(cast.buffers()[1], np.float32, len(cast))[::2].reshape(starts.shape).copy()
        values[missing] = np.nan
        return values


def _with_gaps(
    data: bytes, starts: NDArray[np.int32], ends: NDArray[np.int32], missing: NDArray[np.bool_] | None = None
) -> pa.Array:
    offsets = np.stack([starts, ends], axis=-1).ravel()
    valid = np.zeros(len(offsets), dtype=bool)
    valid[::2] = True if missing is None else ~missing.ravel()
    buffers = map(pa.py_buffer, (offsets, data, np.packbits(valid, bitorder="little")))
    return pa.StringArray.from_buffers(max(len(offsets) - 1, 0), *buffers)
