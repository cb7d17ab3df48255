"""Decide which way round a Sheet is, and which of its columns holds the ids."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from tumorlens.errors import InputError
from tumorlens.formats.gene_axis import counts_up, gene_evidence, spread_out
from tumorlens.formats.grid import TILE_WIDTH, Cells
from tumorlens.formats.headers import is_quantity_name, is_summary_name, plain_name
from tumorlens.formats.limits import MAX_SAMPLES, check_limit
from tumorlens.formats.sheet import Sheet
from tumorlens.formats.units import Values

_BAM = re.compile(r"[._]?(Aligned)?(\.sortedByCoord)?(\.out|\.sorted)?\.(bam|sam|cram)$")


@dataclass
class Matrix:
    """Samples by features, as the file gave them. `skipped` are the rows that are not samples after all."""

    source: str
    samples: list[str]
    features: Sequence[str]
    values: Cells
    texts: dict[tuple[int, int], str] = field(default_factory=dict)  # (sample, feature): bad cell
    unit: str | None = None  # what the format itself says that the values are
    depth: float | None = None  # reads, when a one-sample file gives them beside an abundance
    notes: list[str] = field(default_factory=list)
    skipped: set[int] = field(default_factory=set)

    @property
    def kept(self) -> list[int]:
        return [at for at in range(len(self.samples)) if at not in self.skipped]

    def rows(self, rising: list[int]) -> Values:
        """The values of some samples that lie close together."""
        values = self.values[rising[0] : rising[-1] + 1]
        return values if len(values) == len(rising) else values[np.subtract(rising, rising[0])]


def gene_column(sheet: Sheet) -> tuple[float, pa.Array]:
    """The annotation column that looks most like genes, and the evidence for it."""
    some = spread_out(sheet.values.shape[0])
    best, cells = -1.0, sheet.annotations[0][1]
    for header, column in sheet.annotations:
        if is_quantity_name(header):
            continue
        ids = column.take(some).to_pylist()
        evidence = gene_evidence(ids, len(set(ids)) * len(column) // max(len(ids), 1))
        if evidence > 1.25 * best:  # the first column wins unless another is clearly better
            best, cells = evidence, column
    return best, cells


def orient(sheet: Sheet) -> Matrix:
    """The sheet as samples by features, whichever way round it was written."""
    if 0 in sheet.values.shape:
        raise InputError(
            f"{sheet.name} holds no numbers. Expected a matrix of genes and samples, with ids in "
            "its first column and its header."
        )
    down, genes = gene_column(sheet)
    across = gene_evidence([sheet.columns[at] for at in spread_out(len(sheet.columns))], len(sheet.columns))
    if across > max(down, 0.5):
        ids = _sample_column(sheet)
        matrix = Matrix(sheet.name, ids, sheet.columns, sheet.values, sheet.texts)
    else:
        texts = {(column, row): cell for (row, column), cell in sheet.texts.items()}
        ids = _without_bam_paths(sheet.columns)
        matrix = Matrix(sheet.name, ids, genes.to_pylist(), sheet.values.T, texts)
        _refuse_values_as_ids(matrix)
    check_limit(sheet.name, len(ids), MAX_SAMPLES, "samples")
    return _only_samples(matrix)


def _refuse_values_as_ids(matrix: Matrix) -> None:
    """Without its column of ids, a matrix's first counts would pass for Entrez ids."""
    numbers = [name for name in matrix.features[:2000] if name.replace(".", "").isdigit()]
    if len(numbers) > 0.9 * len(matrix.features[:2000]) and len(set(numbers)) < 0.9 * len(numbers):
        raise InputError(
            f"{matrix.source} seems to have no column of gene ids: its first column holds numbers that "
            "repeat. Add a column of gene symbols, Ensembl ids or Entrez ids."
        )


def _sample_column(sheet: Sheet) -> list[str]:
    columns = [(plain_name(header), cells.to_pylist()) for header, cells in sheet.annotations]
    for header, cells in columns:
        if header in ("sampleid", "sample", "samplename"):
            return list(cells)
    named = (
        cells
        for header, cells in columns
        if (header or not counts_up(cells)) and header not in ("label", "class", "cohort", "type")
    )
    return list(next(named, columns[0][1]))


def _without_bam_paths(names: list[str]) -> list[str]:
    """featureCounts heads each column with the path of an alignment."""
    if not all(_BAM.search(name) for name in names):
        return names
    paths = [["", *_BAM.sub("", name).rstrip("/").split("/")] for name in names]
    for part in (-1, -2):
        if len({path[part] for path in paths} - {""}) == len(names):
            return [path[part] for path in paths]
    return names


def _only_samples(matrix: Matrix) -> Matrix:
    """Drop summaries, and the blank rows and columns that spreadsheets leave."""
    matrix.skipped = {at for at, name in enumerate(matrix.samples) if is_summary_name(name)}
    unnamed = {at for at, name in enumerate(matrix.samples) if not name or name[0] == "#"}
    for start in {at - at % TILE_WIDTH for at in unnamed}:
        blank = ~np.isfinite(matrix.values[start : start + TILE_WIDTH]).any(axis=1)
        matrix.skipped |= unnamed.intersection((start + np.flatnonzero(blank)).tolist())
    if not matrix.kept:
        raise InputError(f"{matrix.source} holds no samples. Check that it is the right file.")
    return matrix
