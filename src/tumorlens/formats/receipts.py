"""Let a converted frame carry its checks, valid only for the rows that nobody has changed."""

import json
import zlib

import numpy as np
import pandas as pd

from tumorlens.formats.samples import Check, Samples

_KEY = "tumorlens"


def with_receipt(samples: Samples) -> pd.DataFrame:
    """The values, with each sample's check and a checksum of its row in `attrs`."""
    frame = samples.values.copy(deep=False)
    checks = samples.checks.to_dict("records")
    # One string, because pandas deep-copies `attrs` in nearly every operation.
    frame.attrs[_KEY] = json.dumps(
        dict(zip(frame.index, zip(_checksums(frame), checks, strict=True), strict=True))
    )
    return frame


def unchanged_checks(frame: pd.DataFrame) -> list[Check | None]:
    """For each row, its original check if its genes and values are as they were read."""
    if _KEY not in frame.attrs or not all(dtype.kind == "f" for dtype in frame.dtypes):
        return [None] * len(frame)
    receipt = json.loads(frame.attrs[_KEY])
    found = (receipt.get(str(sample), (None, None)) for sample in frame.index)
    return [
        Check(**check) if then == now else None
        for (then, check), now in zip(found, _checksums(frame), strict=True)
    ]


def _checksums(frame: pd.DataFrame) -> list[int]:
    genes = frame.columns.astype(str)
    order = genes.argsort()
    seed = zlib.crc32("\n".join(genes[order]).encode())
    rows = frame.to_numpy()
    return [zlib.crc32(np.nan_to_num(row[order].astype("f4"), nan=-1).data, seed) for row in rows]
