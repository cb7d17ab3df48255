"""One-sample files from STAR, HTSeq, RSEM, salmon, kallisto and the GDC: pick the column to use."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tumorlens.errors import InputError
from tumorlens.formats.headers import plain_name
from tumorlens.formats.matrix import Matrix, gene_column
from tumorlens.formats.sheet import Sheet

STRANDS = ("unstranded", "forward", "reverse")
_GDC_STRANDS = ("unstranded", "strandedfirst", "strandedsecond")
_READS = ("unstranded", "expectedcount", "numreads", "estcounts", "rawcount", "rawcounts")
# Best first. A tool's own TPM knows each isoform's length, so it comes before the tool's counts.
_UNITS: dict[str, str | None] = {
    "unstranded": "counts",
    **dict.fromkeys(("tpm", "tpmunstranded", "scaledestimate"), "tpm"),
    **dict.fromkeys((*_READS[1:], "readcount", "count", "counts"), "counts"),
    **dict.fromkeys(("fpkm", "fpkmunstranded", "rpkm"), "fpkm"),
    **dict.fromkeys(("fpkmuq", "fpkmuqunstranded"), "fpkm-uq"),
    "normalizedcount": "normalised-counts",
    "cpm": "cpm",
    **dict.fromkeys(("value", "expression", "x", "")),
}
# Unstranded libraries split their reads evenly; stranded ones put over 90% on one side.
_STRANDED_SHARE = 0.8


def check_strand(strand: str | None) -> None:
    """Refuse a value of --strand that is not one of STRANDS."""
    if strand is not None and strand not in STRANDS:
        raise InputError(f"Unknown strand {strand!r}. Use one of: {', '.join(STRANDS)}.")


def needed_columns(header: list[str], unit: str | None, strand: str | None) -> list[bool]:
    """All columns, except that a GDC file read as usual needs only two of its nine."""
    if unit or strand or header[:4] != ["gene_id", "gene_name", "gene_type", "unstranded"]:
        return [True] * len(header)
    return [name in ("gene_id", "unstranded") for name in header]


def read_quantified(sheet: Sheet, sample: str, unit: str | None, strand: str | None) -> Matrix | None:
    """The sheet's one sample, or None if its columns are samples rather than measures of one."""
    names = [plain_name(column) for column in sheet.columns[:50]]
    measures = [name for name in _UNITS if name in names]
    if not any(sheet.columns) and len(names) > 1:
        return _read_headerless(sheet, sample, strand)
    if not measures or (len(names) > 1 and len(set(measures) - {"", "x"}) < 2):
        return None
    if "unstranded" in names and strand and _GDC_STRANDS[STRANDS.index(strand)] in names:
        chosen, stated = _GDC_STRANDS[STRANDS.index(strand)], "counts"
    else:
        chosen = next((name for name in measures if unit and _UNITS[name] == unit), measures[0])
        stated = _UNITS[chosen] or ""
    column = names.index(chosen)
    matrix = _one_sample(sheet, sample, column)
    # A lone column's header is only a hint: people keep "count" on values they have transformed.
    if len(names) > 1 or chosen == "unstranded":
        matrix.unit = stated
        matrix.notes.append(f"read the column {sheet.columns[column]}")
    reads = next((name for name in _READS if name in names), None)
    if reads and stated != "counts":
        matrix.depth = float(np.nansum(_column(sheet, names.index(reads)), dtype=np.float64))
    return matrix


def _read_headerless(sheet: Sheet, sample: str, strand: str | None) -> Matrix:
    """STAR's ReadsPerGene: three columns of counts, one for each way the library may be made."""
    ids = sheet.annotations[0][1].to_pylist()
    if len(sheet.columns) != len(STRANDS) or "N_noFeature" not in ids:
        raise InputError(
            f"{sheet.name} has {len(sheet.columns)} columns of numbers but no header. "
            "Add a first row that names the samples."
        )
    if strand:
        why = "as asked"
    else:
        strand, why = _choose_strand(sheet.values[:][[not name.startswith("N_") for name in ids]])
    matrix = _one_sample(sheet, sample, STRANDS.index(strand))
    matrix.unit = "counts"
    matrix.notes.append(f"read the {strand} column ({why})")
    return matrix


def _choose_strand(counts: NDArray[np.float32]) -> tuple[str, str]:
    _, forward, reverse = np.nan_to_num(counts, posinf=0).sum(axis=0, dtype=np.float64)
    share = reverse / (forward + reverse) if forward + reverse else 0.5
    why = f"{share:.0%} of reads are on the reverse strand"
    if max(share, 1 - share) < _STRANDED_SHARE:
        return "unstranded", why
    return ("reverse" if share > 0.5 else "forward"), why


def _one_sample(sheet: Sheet, sample: str, column: int) -> Matrix:
    texts = {(0, row): cell for (row, at), cell in sheet.texts.items() if at == column}
    ids = gene_column(sheet)[1] if len(sheet.annotations) > 1 else sheet.annotations[0][1]
    return Matrix(sheet.name, [sample], _names(_Ids(ids)), _column(sheet, column), texts)


@dataclass(frozen=True)
class _Ids:
    cells: pa.Array

    def __hash__(self) -> int:
        return len(self.cells)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Ids) and bool(self.cells.equals(other.cells))


@lru_cache(
    maxsize=4
)  # the files of one cohort share their ids, and Arrow compares them without making strings
def _names(ids: _Ids) -> tuple[str, ...]:
    return tuple(ids.cells.to_numpy(zero_copy_only=False))


def _column(sheet: Sheet, at: int) -> NDArray[np.float32]:
    return sheet.values.T[at : at + 1]
