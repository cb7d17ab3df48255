"""Read files of abstracts into one table."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from tumorlens.errors import InputError
from tumorlens.formats.abstracts import exports
from tumorlens.formats.abstracts.duplicates import first_copies
from tumorlens.formats.abstracts.records import Record, plain_text
from tumorlens.formats.abstracts.table import read_table_records
from tumorlens.formats.limits import MAX_SAMPLES, check_limit
from tumorlens.formats.tables import read_text

logger = logging.getLogger(__name__)

MAX_CHARACTERS = 50_000  # PubMed cuts abstracts at 10,000
_FILE = re.compile(r"[^.~].*\.(csv|tsv|txt|xlsx?|xml|nbib|medline|ris)(\.gz)?", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]{2}")
# Told apart by content, since PubMed saves MEDLINE as .txt. RIS may open with a few lines of provenance.
_EXPORTS = {
    re.compile(r"\s*<[?!A-Za-z]"): exports.read_pubmed_xml,
    re.compile(r"\s*PMID- "): exports.read_medline,
    re.compile(r"\s*(?:.*\n){0,10}?TY  - "): exports.read_ris,
}


def read_abstracts(paths: str | Path | Iterable[str | Path]) -> pd.DataFrame:
    """Every record of some tables, PubMed XML, MEDLINE or RIS files, or folders of them, in order.

    The index, ``sample_id``, is the PMID or else the row number from 1; a repeat gets " (2)". The columns
    are ``text`` (the title, a newline, the abstract), ``label`` ("" if none), ``patient`` (the id of the
    record's first copy) and ``problem`` ("" when usable).
    """
    records: list[Record] = []
    for file in _find_files([Path(paths)] if isinstance(paths, str | Path) else list(map(Path, paths))):
        records += _read_file(file)
        check_limit("The input", len(records), MAX_SAMPLES, "abstracts")
    return abstracts_table(records)


def abstracts_table(records: Sequence[Record]) -> pd.DataFrame:
    """The table of ``read_abstracts``, from records."""
    records = [r._replace(title=plain_text(r.title), abstract=plain_text(r.abstract)) for r in records]
    ids = _unique([record.identifier or str(row) for row, record in enumerate(records, 1)])
    texts = [f"{record.title}\n{record.abstract}" if record.title else record.abstract for record in records]
    columns = {
        "text": texts,
        "label": [record.label for record in records],
        "patient": ids[first_copies(records)],
        "problem": list(map(_problem, texts)),
    }
    abstracts = pd.DataFrame(columns, ids)
    if bare := sum(bool(record.title) and not record.abstract for record in records):
        logger.warning("%d of %d records have no abstract, so only their title is read.", bare, len(ids))
    if copies := int(abstracts["patient"].duplicated().sum()):
        logger.info("%d of %d records repeat an earlier one.", copies, len(ids))
    return abstracts


def _find_files(paths: list[Path]) -> list[Path]:
    files = []
    for path in paths:
        inside = sorted(f for f in path.iterdir() if _FILE.fullmatch(f.name)) if path.is_dir() else [path]
        if not inside:
            raise InputError(
                f"{path} holds no file of abstracts (.csv, .tsv, .xlsx, .xml, .nbib, .txt or .ris)."
            )
        files += inside
    if not files:
        raise InputError("No file of abstracts was given.")
    return files


def _read_file(path: Path) -> list[Record]:
    text = read_text(path)
    reader = next(
        (read for start, read in _EXPORTS.items() if start.match(text[:10_000])), read_table_records
    )
    records = reader(text, path.name)
    if not records:
        raise InputError(f"{path.name} holds no records. Check that the export finished.")
    return records


def _unique(ids: list[str]) -> pd.Index:
    taken, times, names = set(ids), Counter[str](), []
    for name in ids:
        times[name] += 1
        while times[name] > 1 and f"{name} ({times[name]})" in taken:
            times[name] += 1
        names.append(name if times[name] == 1 else f"{name} ({times[name]})")
    return pd.Index(names, name="sample_id", dtype=object)


def _problem(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        return f"The record has {len(text):,} characters, and an abstract may have {MAX_CHARACTERS:,}."
    if not text:
        return "The record has no text: neither a title nor an abstract."
    return "" if _WORD.search(text) else "The record's text holds no words."
