"""Read expression from files, folders or a data frame, whatever the format, ids and unit."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from tumorlens.errors import InputError
from tumorlens.formats.convert import convert
from tumorlens.formats.delimited import read_delimited
from tumorlens.formats.files import find_files, name_samples
from tumorlens.formats.frames import read_frame, read_h5ad, read_parquet
from tumorlens.formats.gdc import find_sheets, read_gdc_files
from tumorlens.formats.gene_axis import GeneAxis, map_genes
from tumorlens.formats.grid import TILE_WIDTH, ScratchError
from tumorlens.formats.matrix import Matrix, orient
from tumorlens.formats.quantifiers import check_strand, needed_columns, read_quantified
from tumorlens.formats.receipts import unchanged_checks, with_receipt
from tumorlens.formats.samples import Samples, join_samples, register_ids
from tumorlens.formats.transcripts import genes_of_transcripts, read_tx2gene
from tumorlens.formats.units import Unit, parse_unit

logger = logging.getLogger(__name__)

Paths = str | Path | Iterable[str | Path]
_READERS = {".parquet": read_parquet, ".pq": read_parquet, ".h5ad": read_h5ad}
_FRAME = "DataFrame"
_FIGURE = r"-?\d[\d.,]*(e[-+]\d+)?"
_CITATIONS = (".nbib", ".ris", ".xml")


def read_samples(
    paths: Paths,
    *,
    units: str | None = None,
    strand: str | None = None,
    tx2gene: str | Path | None = None,
    sheet: str | Path | None = None,
) -> Samples:
    """Read matrices, one-sample files or folders of them. docs/inputs.md lists the formats.

    `units` overrides detection, `strand` picks STAR's column, and `tx2gene` maps transcripts to
    genes. A GDC sample sheet or cart metadata names the samples, whether it lies in a given folder
    or is passed as `sheet`; any other table passed as `sheet` is ignored.

    A bad sample, or an unreadable file among several, is kept with its `problem` in the checks.
    """
    samples = join_samples(list(_read(paths, units, strand, tx2gene, sheet, whole=True)))
    _log(samples.checks)
    return samples


def read_chunks(
    paths: Paths,
    *,
    units: str | None = None,
    strand: str | None = None,
    tx2gene: str | Path | None = None,
    sheet: str | Path | None = None,
) -> Iterator[Samples]:
    """The samples of `read_samples`, a few hundred at a time, so that memory does not grow with the input."""
    checks = []
    for chunk in _gathered(_read(paths, units, strand, tx2gene, sheet, whole=False)):
        checks.append(chunk.checks)
        yield chunk
    _log(pd.concat(checks))


def read_expression(
    paths: Paths,
    *,
    units: str | None = None,
    strand: str | None = None,
    tx2gene: str | Path | None = None,
    sheet: str | Path | None = None,
) -> pd.DataFrame:
    """The values of `read_samples`: samples by genes, per million; a refused sample is all NaN."""
    return with_receipt(read_samples(paths, units=units, strand=strand, tx2gene=tx2gene, sheet=sheet))


def as_samples(frame: pd.DataFrame, *, units: str | None = None) -> Samples:
    """Convert a data frame in either orientation, with any gene ids and unit.

    Rows from `read_expression` that have not been changed keep their values and their checks.
    """
    unit = parse_unit(units)
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Expected a pandas DataFrame of samples, not a {type(frame).__name__}.")
    checks = unchanged_checks(frame)
    same = np.array([check is not None for check in checks], dtype=bool)
    parts = []
    if same.any():
        kept = (frame if same.all() else frame[same]).sort_index(axis=1)
        ids, values = list(kept.index.astype(str)), kept.to_numpy(np.float32)
        parts.append(Samples.build(ids, kept.columns, values, [c for c in checks if c]))
    if not same.any() or not same.all():
        matrix = orient(read_frame(frame[~same] if same.any() else frame, _FRAME))
        parts.extend(convert(matrix, _gene_axis(matrix, None), unit, whole=True))
    samples = join_samples(parts)
    if len(parts) == 1:
        return samples
    order = frame.index.astype(str).intersection(samples.values.index, sort=False)
    order = order.rename("sample_id")
    return Samples(samples.values.loc[order], samples.checks.loc[order])


def _read(
    paths: Paths,
    units: str | None,
    strand: str | None,
    tx2gene: str | Path | None,
    sheet: str | Path | None,
    *,
    whole: bool,
) -> Iterator[Samples]:
    """Each file's samples in turn, `whole` or in chunks."""
    unit = parse_unit(units)
    check_strand(strand)
    given = [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    files = find_files(given)
    transcripts = read_tx2gene(tx2gene) if tx2gene else None
    listed = _gdc_names(given, sheet)
    seen: dict[str, str] = {}
    named = zip(files, name_samples(files), strict=True)
    hidden = len(files) == 1 or None
    for file, name in tqdm(named, "Reading", len(files), unit=" files", delay=2, disable=hidden, leave=False):
        sample = listed.get(file.name.removesuffix(".gz"), name)
        try:
            matrix = _read_file(file, sample, unit, strand)
            axis = _gene_axis(matrix, transcripts)
        except InputError as error:
            if len(files) == 1 or isinstance(error, ScratchError):
                raise
            register_ids(seen, [(sample, file.name)])
            yield Samples.refused(sample, file.name, str(error))
        else:
            register_ids(seen, ((matrix.samples[at], file.name) for at in matrix.kept))
            yield from convert(matrix, axis, unit, whole=whole)
            del matrix  # and with it the scratch file, before the next is written


def _gathered(parts: Iterator[Samples]) -> Iterator[Samples]:
    """Join the samples of small files into chunks."""
    waiting, count = [], 0
    for part in parts:
        waiting.append(part)
        count += len(part.checks)
        if count >= TILE_WIDTH:
            yield join_samples(waiting)
            waiting, count = [], 0
    if waiting:
        yield join_samples(waiting)


def _read_file(file: Path, sample: str, unit: Unit | None, strand: str | None) -> Matrix:
    if file.name.lower().removesuffix(".gz").endswith(_CITATIONS):
        raise InputError(
            f"{file.name} looks like abstracts, but gene expression was expected. For abstracts, give "
            "--model a folder from 'tumorlens train rgat'."
        )
    measure = unit.measure if unit else None
    if reader := _READERS.get(file.suffix.lower()):
        sheet = reader(file)
    else:
        sheet = read_delimited(file, lambda header: needed_columns(header, measure, strand))
    return read_quantified(sheet, sample, measure, strand) or orient(sheet)


def _gene_axis(matrix: Matrix, tx2gene: dict[str, str] | None) -> GeneAxis:
    if genes := genes_of_transcripts(matrix.features, tx2gene, matrix.source):
        matrix.features = genes
        matrix.notes.append(f"mapped {sum(map(bool, genes)):,} of {len(genes):,} transcripts")
    return map_genes(matrix.features, matrix.source)


def _gdc_names(given: list[Path], sheet: str | Path | None) -> dict[str, str]:
    """File name to sample id, from every GDC sheet at hand."""
    sheets = [found for path in given if path.is_dir() for found in find_sheets(path)]
    names: dict[str, str] = {}
    for path in [*sheets, *([Path(sheet)] if sheet else [])]:
        if (table := read_gdc_files(path)) is not None:
            files = (name.removesuffix(".gz") for name in table["file_name"])
            names.update(zip(files, table["sample_id"], strict=True))
    return names


def _log(checks: pd.DataFrame) -> None:
    usable = checks[checks["problem"] == ""]
    for (ids, unit, action), group in usable.groupby(["ids", "unit", "action"], sort=False):
        count, genes = f"{len(group):,} sample{'s' * (len(group) > 1)}", f"{group['genes'].max():,}"
        logger.info("Read %s: %s genes, %s, %s; %s.", count, genes, ids, unit, action)
    refused = checks["problem"][checks["problem"] != ""]
    # Problems that differ only in their figures have one cause.
    causes = [group for _, group in refused.groupby(refused.str.replace(_FIGURE, "", regex=True), sort=False)]
    for group in causes[:10]:
        others = f" The same holds for {len(group) - 1:,} more." if len(group) > 1 else ""
        logger.warning("Cannot use %s. %s%s", group.index[0], group.iloc[0], others)
    if len(causes) > 10:
        logger.warning("Cannot use %d more, for other causes.", sum(map(len, causes[10:])))
