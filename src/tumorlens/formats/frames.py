"""Read a data frame, or a Parquet or h5ad file, as a Sheet."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from tumorlens.errors import InputError
from tumorlens.formats.headers import is_annotation_name
from tumorlens.formats.limits import check_shape
from tumorlens.formats.numbers import parse_numbers
from tumorlens.formats.sheet import Sheet, holds_annotation


def read_frame(frame: pd.DataFrame, name: str) -> Sheet:
    """The frame's index counts as annotation, as do its columns of text."""
    check_shape(name, *frame.shape)
    headers = [str(column).strip() for column in frame.columns]
    annotations = [
        (str(level or ""), _text(frame.index.get_level_values(at)))
        for at, level in enumerate(frame.index.names)
    ]
    unlabelled = isinstance(frame.index, pd.RangeIndex)
    kept, parsed = [], {}
    for at, (header, dtype) in enumerate(zip(headers, frame.dtypes, strict=True)):
        if dtype.kind in "fiu" and not is_annotation_name(header):
            kept.append(at)
            continue
        cells = _text(frame.iloc[:, at])
        if holds_annotation(header, cells[:60].to_pylist()) or (at == 0 and unlabelled):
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
        file = parquet.ParquetFile(path)
        check_shape(path.name, file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas(memory_pool=pa.system_memory_pool())
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{path.name} cannot be read as Parquet ({error}). Copy or write it again."
        ) from error
    # Arrow keeps freed memory for itself, so training would carry the file's size throughout.
    pa.default_memory_pool().release_unused()
    return read_frame(frame, path.name)


def read_h5ad(path: Path) -> Sheet:
    """The main matrix `X`, with `obs` as samples and `var` as genes."""
    import anndata

    try:
        data = anndata.read_h5ad(path, backed="r")
        try:
            check_shape(path.name, *data.shape)
            frame = data.to_memory().to_df()
        finally:
            data.file.close()
    except InputError:
        raise
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path.name} cannot be read as AnnData with a matrix X ({error}). Write it again."
        ) from error
    return read_frame(frame, path.name)


def _text(cells: pd.Series | pd.Index) -> pa.Array:
    pairs = zip(cells.tolist(), pd.isna(cells), strict=True)
    return pa.array(["" if absent else str(cell).strip() for cell, absent in pairs], pa.string())
