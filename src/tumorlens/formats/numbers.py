"""Turn cells of text into numbers, marking those that are not."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tumorlens.errors import InputError

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "."})
PADDING = ' \t\u00a0"'
UNREADABLE = np.inf  # stands in for text, so that one bad cell spoils only its own sample

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_ANY_STYLE = re.compile(r"[-+]?[\d.,' \u00a0\u202f]*\d[.,]?(?:e[-+]?\d+)?|-?inf", re.IGNORECASE)
_MAX_QUOTED = 1000


def looks_numeric(cell: str) -> bool:
    """Whether a person would call this cell a number, whatever its separators."""
    return _ANY_STYLE.fullmatch(cell) is not None


def uses_decimal_comma(cells: pa.Array, name: str) -> bool:
    """Judge by cells such as 0,5 or 12,34 that cannot be thousands. 1,234 alone proves nothing."""
    cells = pc.utf8_trim(cells[:20_000], PADDING)

    def count(pattern: str) -> int:
        return int(pc.match_substring_regex(cells, pattern).true_count)

    points = count(r"\.")
    if count(r"^-?\d*,\d+([eE][-+]?\d+)?$") - count(r"^-?[1-9]\d{0,2},\d{3}$") > points:
        return True
    grouped = count(r"^[1-9]\d{0,2}(\.\d{3})+$")
    if points >= 5 and points == grouped and count(r"^[1-9]\d{0,2}$") > points / 50:
        raise InputError(
            f"{name} seems to write thousands with a point (as in 1.234), which would be read "
            "as a fraction. Save it without thousands separators."
        )
    return False


def parse_numbers(cells: pa.Array, decimal_comma: bool = False) -> tuple[NDArray[np.float32], dict[int, str]]:
    """The cells as numbers (NaN if missing, else UNREADABLE), and the first unreadable cells."""
    if not decimal_comma and (cast := cast_numbers(cells)) is not None:
        return cast.to_numpy(zero_copy_only=False), {}
    typed = pc.utf8_trim(pc.fill_null(cells, ""), PADDING)
    cells = pc.replace_substring(pc.ascii_lower(typed), "\u2212", "-")
    missing = pc.is_in(cells, pa.array(sorted(MISSING))).to_numpy(zero_copy_only=False)
    if decimal_comma:
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
    valid = pc.match_substring_regex(cells, f"^(?:{_NUMBER}|-inf)$")
    values = pc.cast(pc.if_else(valid, cells, "nan"), pa.float32()).to_numpy().copy()
    bad = np.flatnonzero(~valid.to_numpy(zero_copy_only=False) & ~missing)
    values[bad] = UNREADABLE
    quoted = bad[:_MAX_QUOTED]
    return values, dict(zip(quoted.tolist(), typed.take(quoted).to_pylist(), strict=True))


def cast_numbers(cells: pa.Array) -> pa.Array | None:
    """The cells as float32, or None if any is not a plain number."""
    try:
        pc.cast(cells[:500], pa.float32())  # a failing cast is slow, so try a little first
        return pc.cast(cells, pa.float32())
    except pa.ArrowInvalid:
        return None
