"""The units that expression comes in, and how a user names one."""

import math
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tumorlens.errors import InputError

Values = NDArray[np.float32]

MEASURES = {
    "counts": "counts",
    "normalised-counts": "normalised counts",
    "cpm": "CPM",
    "tpm": "TPM",
    "fpkm": "FPKM",
    "fpkm-uq": "FPKM-UQ",
}
# What detection reports where the values alone cannot name one measure.
_DETECTED = {
    "tpm-or-fpkm": "TPM or FPKM",
    "tag-counts": "counts without length bias",
    "array": "array intensities",
    "panel": "panel values",
}
_SPELLINGS = {
    "count": "counts",
    "raw-counts": "counts",
    "rpkm": "fpkm",
    "normalized-counts": "normalised-counts",
}
BASES = {"log2": 2.0, "ln": math.e, "log10": 10.0}
_NAME = re.compile(r"(?:(log2|log10|ln)[-(]?)?([a-z-]+)(?:\+(\d*\.?\d+))?\)?")


@dataclass(frozen=True)
class Unit:
    """A measure, stored as it is or as log(measure + offset). No offset means: work it out."""

    measure: str
    log: str = ""
    offset: float | None = None

    def __str__(self) -> str:
        return f"{self.log} {(MEASURES | _DETECTED)[self.measure]}".strip()

    @property
    def grows_with_length(self) -> bool:
        """Whether a gene twice as long gets twice the value."""
        return self.measure in ("counts", "normalised-counts", "cpm")

    def to_linear(self, values: Values) -> Values:
        """Undo the logarithm. What falls to the offset or below, rounding allowed for, is zero."""
        if not self.log:
            return np.maximum(values, 0)
        offset = self.offset or 0.0
        linear = np.exp(values * math.log(BASES[self.log])) - offset
        linear *= linear > offset * (0.03 if offset < 1 else 1e-6)
        return linear


def parse_unit(name: str | None) -> Unit | None:
    """Read a value of --units: ``tpm``, ``log2-counts``, ``log2(tpm+0.001)``; None for auto."""
    if name is None or name.strip().lower() in ("", "auto"):
        return None
    found = _NAME.fullmatch(name.lower().replace("_", "-").replace(" ", ""))
    measure = _SPELLINGS.get(found[2], found[2]) if found else ""
    if not found or measure not in MEASURES or (found[3] and not found[1]):
        raise InputError(
            f"Unknown unit {name!r}. Use one of {', '.join(MEASURES)}, or a logarithm of one, "
            "such as log2-tpm or log2(tpm+0.001)."
        )
    return Unit(measure, found[1] or "", float(found[3]) if found[3] else None)
