"""Read a data frame, or a Parquet or h5ad file, as a Sheet."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from tqdm import tqdm

from tumorlens.errors import InputError
from tumorlens.formats.grid import BAND_CELLS, Grid
from tumorlens.formats.headers import is_annotation_name
from tumorlens.formats.limits import check_shape
from tumorlens.formats.numbers import parse_numbers
from tumorlens.formats.sheet import MAX_TEXTS, Sheet, holds_annotation


def read_frame(frame: pd.DataFrame, name: str) -> Sheet:
    """The frame's index counts as annotation, as do its columns of text."""
    check_shape(name, *frame.shape)
    sheet = _split_columns(frame, name, starts_with_ids=isinstance(frame.index, pd.RangeIndex))
    sheet.annotations[:0] = _levels(frame.index)
    return sheet


def _levels(index: pd.Index) -> list[tuple[str, pa.Array]]:
    return [(str(level or ""), _text(index.get_level_values(at))) for at, level in enumerate(index.names)]


def _split_columns(frame: pd.DataFrame, name: str, *, starts_with_ids: bool) -> Sheet:
    headers = [str(column).strip() for column in frame.columns]
    annotations = []
    kept, parsed = [], {}
    for at, (header, dtype) in enumerate(zip(headers, frame.dtypes, strict=True)):
        if dtype.kind in "fiu" and not is_annotation_name(header):
            kept.append(at)
            continue
        cells = _text(frame.iloc[:, at])
        if holds_annotation(header, cells[:60].to_pylist()) or (at == 0 and starts_with_ids):
            annotations.append((header, cells))
        else:
            parsed[len(kept)] = parse_numbers(cells)
            kept.append(at)

    numbers = frame if len(kept) == len(headers) else frame.iloc[:, kept]
    if parsed:
        numbers = numbers.copy()
        for at, (values, _) in parsed.items():
            numbers.isetitem(at, values)
    texts = {(row, at): cell for at, (_, bad) in parsed.items() for row, cell in bad.items()}
    values = numbers.astype(np.float32, copy=False).to_numpy()
    return Sheet(name, [headers[at] for at in kept], values, annotations, texts)


def read_parquet(path: Path) -> Sheet:
    """Ids may be in a column or in the stored index."""
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path) as file:
            height = file.metadata.num_rows
            check_shape(path.name, height, file.metadata.num_columns)
            index = file.read([], use_pandas_metadata=True)
            stored = set(index.column_names)
            names = [name for name in dict.fromkeys(file.schema_arrow.names) if name not in stored]
            labels = (
                index.to_pandas().index if stored or index.schema.pandas_metadata else pd.RangeIndex(height)
            )
            # Parquet is stored by column, so the grid holds the table turned.
            values = Grid(path.name, height)
            sheet = Sheet(path.name, [], values.T, _levels(labels))
            for batch in _batches(path.name, len(names), height):
                frame = file.read(names[batch]).replace_schema_metadata().to_pandas()
                first = not batch.start and isinstance(labels, pd.RangeIndex)
                part = _split_columns(frame, path.name, starts_with_ids=first)
                for (row, at), cell in part.texts.items() if len(sheet.texts) < MAX_TEXTS else ():
                    sheet.texts[row, len(sheet.columns) + at] = cell
                sheet.columns += part.columns
                sheet.annotations += part.annotations
                values.append(part.values.T[:])
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{path.name} cannot be read as Parquet ({error}). Copy or write it again."
        ) from error
    values.finish()
    # Arrow keeps freed memory for itself, so training would carry it throughout.
    pa.default_memory_pool().release_unused()
    return sheet


def read_h5ad(path: Path) -> Sheet:
    """The main matrix `X`, with `obs` as samples and `var` as genes. Layers are never loaded."""
    import h5py
    from anndata.io import read_elem, sparse_dataset

    try:
        with h5py.File(path, "r") as file:
            dense = isinstance(file["X"], h5py.Dataset)
            X = file["X"] if dense else sparse_dataset(file["X"])
            check_shape(path.name, *X.shape)
            obs, var = (_names(read_elem(file[axis])) for axis in ("obs", "var"))
            if X.shape != (len(obs), len(var)):
                raise ValueError("obs and var do not match its shape")
            turned = not dense and X.format == "csc"
            height, width = X.shape[::-1] if turned else X.shape
            values = Grid(path.name, width)
            for batch in _batches(path.name, height, width):
                part = X[:, batch].T if turned else X[batch]
                values.append((part if dense else part.toarray()).astype(np.float32, copy=False))
    except InputError:
        raise
    except (OSError, KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{path.name} cannot be read as AnnData with a matrix X ({error}). Write it again."
        ) from error
    values.finish()
    return Sheet(path.name, _text(var).to_pylist(), values.T if turned else values, _levels(obs))


def _names(axis: pd.DataFrame | np.ndarray) -> pd.Index:
    """Files from before anndata 0.7 hold `obs` and `var` as records, with the names first."""
    return (
        axis.index if isinstance(axis, pd.DataFrame) else pd.Index(pd.DataFrame(axis).iloc[:, 0].to_numpy())
    )


def _batches(name: str, count: int, width: int) -> Iterable[slice]:
    """Slices of `count` rows or columns that each hold `width` cells."""
    step = 2 * BAND_CELLS // max(width, 1) + 1
    slices = [slice(start, min(start + step, count)) for start in range(0, count, step)]
    return tqdm(slices, name, unit=" blocks", delay=2, disable=None, leave=False)


def _text(cells: pd.Series | pd.Index) -> pa.Array:
    pairs = zip(cells.tolist(), pd.isna(cells), strict=True)
    return pa.array(["" if absent else str(cell).strip() for cell, absent in pairs], pa.string())
