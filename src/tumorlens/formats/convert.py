"""Bring each sample of a Matrix to one scale: linear, per base of gene, summing to a million."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np
from tqdm import tqdm

from tumorlens.formats.detection import (
    WHOLE_TRANSCRIPTOME,
    GeneFacts,
    UnusableSampleError,
    detect_unit,
    find_offset,
)
from tumorlens.formats.gene_axis import GeneAxis
from tumorlens.formats.grid import TILE_WIDTH
from tumorlens.formats.limits import check_held
from tumorlens.formats.matrix import Matrix
from tumorlens.formats.numbers import UNREADABLE, looks_numeric
from tumorlens.formats.samples import Check, Samples
from tumorlens.formats.threads import map_in_order
from tumorlens.formats.units import BASES, Unit, Values
from tumorlens.genes.table import gene_table

# Both come from downsampling real tumours: see docs/results/reading.md.
MIN_READS = 300_000
MAX_SILENT_SHARE = 0.3  # of the genes that every tissue expresses
_BATCH = 16


def convert(matrix: Matrix, axis: GeneAxis, unit: Unit | None, *, whole: bool) -> Iterator[Samples]:
    """Convert every sample on its own, and give them `whole` or a few hundred at a time.

    `unit` is the user's word, used where the file has none.
    """
    converter = _Converter(matrix, axis, _facts(axis), Unit(matrix.unit) if matrix.unit else unit)
    kept, step = matrix.kept, samples_a_chunk(len(matrix.features))
    check_held(matrix.source, len(kept) if whole else step, len(axis.genes))
    ids = [matrix.samples[at] for at in kept]
    cuts = [slice(start, start + step) for start in range(0, len(kept), step)]
    given = ((kept[cut], matrix.rows(kept[cut])) for cut in cuts)
    # Threads convert the next chunks while the caller works on this one. Panels gain nothing from them.
    threaded = len(cuts) > 1 and len(axis.rows) >= WHOLE_TRANSCRIPTOME
    done = (
        map_in_order(converter.convert_rows, given, depth=1)
        if threaded
        else map(converter.convert_rows, given)
    )
    hidden = len(cuts) == 1 or None
    done = tqdm(done, matrix.source, len(cuts), unit=" chunks", delay=2, disable=hidden, leave=False)
    held, held_checks = np.empty((len(kept) if whole else 0, len(axis.genes)), np.float32), []
    for cut, (values, checks) in zip(cuts, done, strict=True):
        if whole:
            held[cut] = values
            held_checks += checks
        else:
            yield Samples.build(ids[cut], axis.genes, values, checks)
    if whole:
        yield Samples.build(ids, axis.genes, held, held_checks)


def samples_a_chunk(features: int) -> int:
    """A tile's worth, and fewer of a file that lists every transcript."""
    return TILE_WIDTH if features <= 2**17 else TILE_WIDTH // 8


@dataclass(frozen=True)
class _Converter:
    matrix: Matrix
    axis: GeneAxis
    facts: GeneFacts
    unit: Unit | None

    def convert_rows(self, chunk: tuple[list[int], Values]) -> tuple[Values, list[Check]]:
        """Convert some samples, given with their positions in the matrix."""
        rows, given = chunk
        out, checks = np.empty((len(rows), len(self.axis.genes)), np.float32), []
        for at, sample, converted in zip(rows, _each_row(given), out, strict=True):
            checks.append(check := Check(self.matrix.source, self.axis.kind))
            try:
                converted[:] = self._convert(at, sample.take(self.axis.rows), check)
            except UnusableSampleError as error:
                converted[:], check.problem, check.action = np.nan, str(error), "refused"
        return out, checks

    def _convert(self, at: int, values: Values, check: Check) -> Values:
        """One sample's value for each gene. Fills in `check` as it learns things."""
        facts, genes = self.facts, self.axis.gene_of_row
        if not np.isfinite(values).all():
            self._refuse_text(at, values)
            present = ~np.isnan(values)
            values, facts, genes = values[present], facts.only(present), genes[present]
        check.genes = int(np.count_nonzero(genes[1:] != genes[:-1])) + bool(len(genes))
        if not len(values) or (values.min() == values.max() and (len(values) > 1 or values[0] == 0)):
            held = f"every gene has the value {values[0]:g}" if len(values) else "it has no values"
            raise UnusableSampleError(f"The sample is empty: {held}. Check how it was quantified.")

        unit, linear = _apply(self.unit, values, facts) if self.unit else detect_unit(values, facts)
        check.unit = str(unit)
        if self.matrix.depth is not None:
            check.depth = self.matrix.depth
        elif unit.measure in ("counts", "tag-counts"):
            check.depth = float(np.rint(linear.sum(dtype=np.float64)))
        _refuse_shallow(linear, facts, check.depth)

        if unit.grows_with_length:
            linear = linear / facts.length
        scale = 1e6 / float(linear.sum(dtype=np.float64))
        if abs(scale - 1) > 1e-6:  # converting twice changes nothing, down to the last bit
            linear = linear * scale
        summed = linear
        if not len(genes) == check.genes == len(self.axis.genes):
            summed = np.full(len(self.axis.genes), np.nan, dtype=np.float32)
            summed[genes] = np.bincount(genes, linear)[genes]
        check.action = "; ".join([*self.matrix.notes, *_steps(unit, len(genes) - check.genes)])
        return summed

    def _refuse_text(self, at: int, values: Values) -> None:
        bad = self.axis.rows[values == UNREADABLE]
        if not len(bad):
            return
        row = int(bad.min())
        cell = self.matrix.texts.get((at, row))
        found = repr(cell[:40]) if cell else "text or infinity"
        others = f" (and {len(bad) - 1:,} more such cells)" if len(bad) > 1 else ""
        remedy = (
            "Save the file with one decimal mark and without thousands separators."
            if cell and looks_numeric(cell)
            else "Correct the cell, or leave it empty if the value is missing."
        )
        raise UnusableSampleError(
            f"It has {found} where a number for {self.matrix.features[row]} was expected{others}. {remedy}"
        )


def _each_row(values: Values) -> Iterator[Values]:
    """A sample is usually a column of the file: gathering several at once spares the cache."""
    for start in range(0, len(values), _BATCH):
        batch = values[start : start + _BATCH]
        yield from batch if batch.flags.c_contiguous else np.ascontiguousarray(batch.T).T


def _apply(unit: Unit, values: Values, facts: GeneFacts) -> tuple[Unit, Values]:
    """Take the stated unit, unless the values cannot be in it."""
    if unit.log:
        impossible = values.max() * np.log2(BASES[unit.log]) > 64
    else:
        logged = len(facts.known) >= WHOLE_TRANSCRIPTOME and 1 < values.max() < 35
        impossible = np.mean(values < 0) > 0.15 or (logged and np.any(values % 1))
    if impossible:
        raise UnusableSampleError(
            f"Its values run from {values.min():.3g} to {values.max():.3g}, so they cannot be "
            f"{unit}. Correct --units, or leave it out."
        )
    if unit.offset is None:
        unit = replace(unit, offset=find_offset(values, unit.log))
    return unit, unit.to_linear(values)


def _refuse_shallow(linear: Values, facts: GeneFacts, depth: float) -> None:
    # A panel is held to the reads that its genes would get in a library at the limit.
    needed = MIN_READS
    if len(facts.known) < WHOLE_TRANSCRIPTOME and depth < needed:
        needed = round(MIN_READS * np.nansum(2**facts.level * facts.length) / _typical_reads())
    if depth < needed:
        raise UnusableSampleError(
            f"The library is too shallow: {depth:,.0f} reads in genes, where {needed:,} are "
            "needed. Sequence it more deeply."
        )
    if linear.max() == 0:
        raise UnusableSampleError("The sample is empty: no gene is expressed.")
    if len(facts.steady) >= 200:
        silent = np.count_nonzero(linear[facts.steady] == 0) / len(facts.steady)
        if silent > MAX_SILENT_SHARE:
            raise UnusableSampleError(
                f"{silent:.0%} of the genes that every tissue expresses are zero. The library is "
                "too shallow, or the gene ids do not match the values, or missing values were "
                "written as zeros (leave such cells empty)."
            )


def _steps(unit: Unit, merged: int) -> list[str]:
    steps = [f"undid {unit.log}(x+{unit.offset:g})"] if unit.log else []
    if unit.grows_with_length:
        steps.append("divided by gene length")
    if unit.measure == "panel":
        steps.append("taken as given, as the genes are too few to tell CPM from TPM (see --units)")
    if merged:
        steps.append(f"added {merged:,} rows to others of the same gene")
    return [*steps, "scaled to one million"]


@lru_cache(maxsize=4)
def _facts(axis: GeneAxis) -> GeneFacts:
    table = gene_table()[["length", "implied_length", "level", "spread"]]
    median, table = table["length"].median(), table.reindex(axis.genes)
    table["length"] = table["length"].fillna(table.pop("implied_length")).fillna(median)
    return GeneFacts(*(table[name].to_numpy(np.float32)[axis.gene_of_row] for name in table))


@cache
def _typical_reads() -> float:
    return float((2 ** gene_table()["level"] * gene_table()["length"]).sum())
