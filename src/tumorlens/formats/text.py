"""The text of a table, in blocks of whole lines, from a plain, gzipped or Excel file."""

import csv
import gzip
import io
import logging
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from tumorlens.errors import InputError
from tumorlens.formats.limits import (
    MAX_LINE_BYTES,
    MAX_WORKBOOK_BYTES,
    check_held,
    check_limit,
    check_shape,
    check_size,
)

logger = logging.getLogger(__name__)

BLOCK_SIZE = 2**19  # small enough for its working arrays to stay in the processor's cache
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def read_blocks(path: Path) -> Iterator[str]:
    """Yield the file's text, with line ends as newlines. A workbook gives its largest sheet."""
    try:
        if path.suffix.lower() in WORKBOOKS:
            yield from _blocks(io.StringIO(_workbook_text(path)), path)
        else:
            opener = gzip.open if path.suffix.lower() == ".gz" else open
            with opener(path, "rt", encoding="utf-8-sig") as file:
                yield from _blocks(file, path)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path.name} is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8); "
            "if it is gzipped, end its name in .gz."
        ) from error
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path.name} is damaged, cut short or not what its extension says ({error}). "
            "Copy or download it again."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _blocks(file: io.TextIOBase, path: Path) -> Iterator[str]:
    size, on_disk = 0, path.stat().st_size
    check_size(path.name, on_disk, on_disk)
    while block := file.read(BLOCK_SIZE):
        rest = file.readline(MAX_LINE_BYTES + 1)
        check_limit(path.name, len(rest), MAX_LINE_BYTES, "characters on one line")
        size += len(block) + len(rest)
        check_size(path.name, size, on_disk)
        yield block + rest


def _workbook_text(path: Path) -> str:
    from python_calamine import CalamineError, CalamineWorkbook

    if path.suffix.lower() != ".xls":
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        check_limit(path.name, unpacked, MAX_WORKBOOK_BYTES, "bytes of data")
        check_size(path.name, unpacked, path.stat().st_size)
    try:
        book = CalamineWorkbook.from_path(path)
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        check_shape(path.name, sheet.height, sheet.width)
        check_held(path.name, sheet.height, sheet.width)
        if len(book.sheet_names) > 1:
            logger.info("Reading the sheet %r, the largest in %s.", sheet.name, path.name)
        rows = sheet.to_python()
    except CalamineError as error:
        raise InputError(
            f"{path.name} cannot be opened as a workbook ({error}). Save it again, or as CSV."
        ) from error
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows([_as_shown(cell) for cell in row] for row in rows)
    return text.getvalue()


def _as_shown(cell: object) -> str:
    """Excel stores every number as a float, so the id 7157 arrives as 7157.0."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).replace("\n", " ")
