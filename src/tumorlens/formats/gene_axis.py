"""Recognise a list of ids as genes, or say what else they are, and map them to gene keys."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tumorlens.errors import InputError
from tumorlens.genes.identifiers import resolve

TRANSCRIPTS = "transcript ids"
_SYMBOLS = "gene symbols"
_ENTREZ = "Entrez ids"
_PROBES = "microarray probe ids"
_MOUSE_IDS = "mouse Ensembl ids"
_MOUSE_SYMBOLS = "mouse gene symbols"
_OTHER_SPECIES = "Ensembl ids of another species"
_ROW_NUMBERS = "row numbers"
_KINDS = {
    TRANSCRIPTS: re.compile(r"ENST\d{11}.*|[NX][MR]_\d+.*|uc\d{3}[a-z]{3}.*"),
    "Ensembl ids": re.compile(r".*ENSG\d{11}.*"),
    _MOUSE_IDS: re.compile(r"ENSMUS[GT]\d+.*"),
    _OTHER_SPECIES: re.compile(r"ENS[A-Z]{3}[GT]\d+.*"),
    # Affymetrix's exon and gene arrays number their probes with seven or eight digits.
    _PROBES: re.compile(r".+_[as]t|ILMN_\d+|A_\d+_P\d+|cg\d{8}|TC\w+\.hg\.\d|\d{7,8}"),
    _ENTREZ: re.compile(r"\d+(\.0)?"),
    "symbol|Entrez ids": re.compile(r".+\|\d+"),
    _MOUSE_SYMBOLS: re.compile(r"[A-Z][a-z][a-z0-9.-]*|\d+[A-Z]\d+Rik"),
}
_HUMAN_ONLY = "tumorlens needs human genes."
_REMEDIES = {
    _PROBES: "Map the probes to genes with the platform's annotation first.",
    _MOUSE_IDS: _HUMAN_ONLY,
    _OTHER_SPECIES: _HUMAN_ONLY,
    _MOUSE_SYMBOLS: f"{_HUMAN_ONLY} If these are human, write them in capitals.",
    _ROW_NUMBERS: "Add a column of gene symbols, Ensembl ids or Entrez ids.",
}
JUDGED = 400  # ids enough to judge a whole axis by


@dataclass(frozen=True, eq=False)
class GeneAxis:
    """`rows` lists the input's usable rows by gene; `gene_of_row` indexes `genes` for each."""

    kind: str
    genes: pd.Index
    rows: NDArray[np.intp]
    gene_of_row: NDArray[np.intp]


def spread_out(count: int) -> NDArray[np.intp]:
    """Positions of up to JUDGED ids, from all along an axis."""
    return np.arange(0, count, count // JUDGED + 1)


def id_kind(ids: Sequence[str]) -> str:
    """What most of these ids look like, in words."""
    return _kind(tuple(ids[at] for at in spread_out(len(ids)).tolist() if ids[at]))


@lru_cache(maxsize=16)
def _kind(some: tuple[str, ...]) -> str:
    kinds = Counter(
        next((kind for kind, form in _KINDS.items() if form.fullmatch(name)), _SYMBOLS) for name in some
    )
    kind = kinds.most_common(1)[0][0] if kinds else _SYMBOLS
    return _ROW_NUMBERS if kind == _ENTREZ and counts_up(some) else kind


def counts_up(ids: Sequence[str]) -> bool:
    """Whether the ids are row numbers: from 0 or 1, in equal steps."""
    if not ids or ids[0] not in ("0", "1") or not all(name.isdecimal() for name in ids):
        return False
    steps = set(np.diff([int(name) for name in ids]))
    return len(steps) <= 1 and 0 not in steps


def gene_evidence(ids: Sequence[str], count: int) -> float:
    """How surely `ids`, drawn from an axis of `count`, are genes of any sort.

    A few sample ids (P1, T2, 101) also resolve, so long axes and letters count for more.
    """
    kind = id_kind(ids)
    if not ids or kind == _ROW_NUMBERS:
        return 0.0
    share = sum(gene is not None for gene in resolve(ids)) / len(ids)
    if kind in (TRANSCRIPTS, _PROBES, _MOUSE_IDS, _OTHER_SPECIES):
        share = max(share, 0.2)
    return float(share * np.log1p(share * count) * (0.6 if kind == _ENTREZ else 1))


def map_genes(ids: Sequence[str], name: str) -> GeneAxis:
    """Map the ids to gene keys, or refuse the file called `name` and say what they look like."""
    axis = _map_genes(tuple(ids))
    example = next((i for i in map(ids.__getitem__, range(len(ids) // 2, len(ids))) if i), "")
    few = len(axis.rows) < max(0.05 * len(ids), 1)
    # Most mouse symbols are human ones in lower case; other capitalised words are not.
    if axis.kind in _REMEDIES and not (few and axis.kind == _MOUSE_SYMBOLS):
        raise InputError(
            f"The ids in {name} look like {axis.kind} (such as {example!r}). {_REMEDIES[axis.kind]}"
        )
    if few:
        raise InputError(
            f"Only {len(axis.rows):,} of the {len(ids):,} ids in {name} (such as {example!r}) are "
            "human genes. Expected gene symbols, Ensembl ids or Entrez ids, in the first column "
            "or in the header."
        )
    return axis


@lru_cache(maxsize=4)  # the files of one cohort share their ids
def _map_genes(ids: tuple[str, ...]) -> GeneAxis:
    kind = id_kind(ids)
    keys = resolve(ids)
    if kind == _SYMBOLS:  # a bare number among symbols is a date that Excel stored as one
        keys = [None if name.isdigit() else key for name, key in zip(ids, keys, strict=True)]
    # Sorted by gene, so that nothing computed later can depend on the order in the file.
    known = [at for at, key in enumerate(keys) if key]
    rows = np.array(sorted(known, key=lambda at: f"{keys[at]} {ids[at]}"), dtype=np.intp)
    gene_of_row, genes = pd.factorize(np.array(keys, dtype=object)[rows])
    return GeneAxis(kind, pd.Index(genes, dtype=object), rows, gene_of_row)
