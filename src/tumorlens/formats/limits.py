"""Limits on input, far above real use, so that a wrong or hostile file fails fast."""

from tumorlens.errors import InputError

MAX_SAMPLES = 200_000
MAX_ROWS = 1_000_000  # GENCODE lists about half a million transcripts
MAX_CELLS = 20_000_000_000
MAX_HELD_CELLS = 2_000_000_000  # in memory at once, as for training
MAX_BYTES = 256 * 2**30  # after decompression
MAX_WORKBOOK_BYTES = 16 * 2**30  # a workbook is unpacked in memory
MAX_LINE_BYTES = 64 * 2**20
MAX_EXPANSION = 200  # real matrices compress 3 to 20 times
MAX_TABLE_BYTES = 512 * 2**20  # labels and other tables that are read whole


def check_limit(name: str, found: float, limit: int, what: str) -> None:
    """Refuse the input called `name` when it has more than `limit` of `what`."""
    if found > limit:
        raise InputError(
            f"{name} has more than {limit:,} {what}, the most that tumorlens reads. "
            "Check that it is the right file, or split it."
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    """Refuse a matrix that is too large whichever way round it is."""
    check_limit(name, max(rows, columns), MAX_ROWS, "rows or columns")
    check_limit(name, rows * columns, MAX_CELLS, "cells")


def check_held(name: str, rows: int, columns: int) -> None:
    """Refuse a matrix that is too large to hold whole."""
    if rows * columns > MAX_HELD_CELLS:
        raise InputError(
            f"{name} has more than {MAX_HELD_CELLS:,} cells, the most that tumorlens holds in memory. "
            "Give fewer samples. Only predict takes more: in Python, through tumorlens.read_chunks."
        )


def check_size(name: str, size: int, on_disk: int) -> None:
    """Refuse a file by its size after decompression."""
    check_limit(name, size, MAX_BYTES, "bytes of data")
    if size > MAX_LINE_BYTES and on_disk:
        check_limit(name, size / on_disk, MAX_EXPANSION, "bytes of data for each byte on disk")
