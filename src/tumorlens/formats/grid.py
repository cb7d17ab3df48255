"""A matrix of any size that is written once, row after row, and read back by rows or by columns.

A file with genes as rows completes no sample before its last line, so its numbers wait here: in memory while
they are few, and then in a scratch file that has no name, so that it cannot outlive the process.
"""

import tempfile
import weakref
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Protocol

import numpy as np

from tumorlens.errors import InputError
from tumorlens.formats.units import Values

IN_MEMORY_BYTES = 2**28
BAND_CELLS = 2**22
TILE_WIDTH = 256


class Cells(Protocol):
    """The little that readers ask of a matrix. A NumPy array has it too."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def T(self) -> "Cells": ...

    def __getitem__(self, rows: slice, /) -> Values: ...


class Grid:
    """Rows are gathered into bands, and a band is stored as tiles, so that either way reads long runs."""

    def __init__(self, name: str, width: int) -> None:
        self._name, self._width = name, width
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)
        self._bands: list[range] = []
        self._waiting: list[Values] = []
        self._stored = self._height = 0

    @property
    def shape(self) -> tuple[int, int]:
        return self._height, self._width

    @property
    def T(self) -> Cells:
        return _Turned(self)

    def __getitem__(self, rows: slice) -> Values:
        return self.read(range(self._height)[rows], range(self._width))

    def append(self, rows: Values) -> None:
        self._waiting.append(rows)
        self._height += len(rows)
        if self._height - self._stored >= max(BAND_CELLS // max(self._width, 1), 1):
            self._store()

    def finish(self) -> "Grid":
        """Store the last rows. Reading may then begin."""
        if self._waiting:
            self._store()
        return self

    def read(self, rows: range, columns: range) -> Values:
        out = np.empty((len(rows), len(columns)), np.float32)
        for band in self._bands:
            top, bottom = max(band.start, rows.start), min(band.stop, rows.stop)
            if top >= bottom:
                continue
            for left in range(columns.start - columns.start % TILE_WIDTH, columns.stop, TILE_WIDTH):
                tile = np.empty((bottom - top, min(TILE_WIDTH, self._width - left)), np.float32)
                before = band.start * self._width + left * len(band) + (top - band.start) * tile.shape[1]
                self._file.seek(before * tile.itemsize)
                self._file.readinto(tile.data)
                part = tile[:, max(columns.start - left, 0) : columns.stop - left]
                at = max(left - columns.start, 0)
                out[top - rows.start : bottom - rows.start, at : at + part.shape[1]] = part
        return out

    def _store(self) -> None:
        try:
            for left in range(0, self._width, TILE_WIDTH):
                parts = [rows[:, left : left + TILE_WIDTH] for rows in self._waiting]
                self._file.write(np.ascontiguousarray(np.concatenate(parts), np.float32).data)
            self._file.flush()
        except OSError as error:
            raise ScratchError(
                f"{self._name} is too large to hold in memory, and its scratch file in "
                f"{tempfile.gettempdir()} cannot be written ({error.strerror}). It needs 4 bytes a cell. "
                "Free some space, or set TMPDIR to a folder with more."
            ) from error
        self._bands.append(range(self._stored, self._height))
        self._stored, self._waiting = self._height, []


class ScratchError(InputError):
    """The machine's fault and not the file's, so it stops a run over several files too."""


@dataclass(frozen=True)
class _Turned:
    T: Grid

    @property
    def shape(self) -> tuple[int, int]:
        return self.T.shape[::-1]

    def __getitem__(self, rows: slice) -> Values:
        height, width = self.T.shape
        return self.T.read(range(height), range(width)[rows]).T


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # closing tries again to write what a full disk refused
        file.close()
