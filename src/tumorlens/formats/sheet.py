"""A table split into its annotation columns and its block of numbers, not yet oriented."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tumorlens.formats.numbers import MISSING, looks_numeric
from tumorlens.genes.identifiers import resolve

# Headers of columns that name or describe a row. Some hold numbers; some are also gene aliases.
_ANNOTATION = re.compile(
    r"(gene|transcript|target|feature|probe|probeset|sample|patient|case|tracking|tx|hgnc|hugo"
    r"|ensembl|entrez|ncbi|external|official|id|ref|name|symbol|barcode|s)+"
    r"|description|(gene)?(bio)?type|chr|chrom|chromosome(name)?|seqnames?|reference|locus|strand"
    r"|(gene)?(start|end|stop)(position)?|width|(gene|eff|effective|exon|transcript)?length"
    r"|gc(content)?|coverage|index|unnamed\d+|rownames|label|class|cohort|batch|sex|age|stage"
    r"|(row|grand)?(total|sum|mean|median|average)|basemean|log2foldchange|pvalue|padj"
)


@dataclass
class Sheet:
    """`values` has one column for each of `columns`; `texts` maps (row, column) to a bad cell."""

    name: str
    columns: list[str]
    values: NDArray[np.float32]
    annotations: list[tuple[str, pa.Array]]
    texts: dict[tuple[int, int], str] = field(default_factory=dict)


def plain_name(header: str) -> str:
    """A header without case, spaces or punctuation, for comparing with known names."""
    return re.sub(r"[^a-z0-9]", "", header.lower())


def is_annotation_name(header: str) -> bool:
    """Whether this header names an id, a description or a summary rather than a sample or gene."""
    plain = plain_name(header)
    return plain not in {"s", "sample"} - {header.lower()} and bool(_ANNOTATION.fullmatch(plain))


def holds_annotation(header: str, cells: Sequence[str]) -> bool:
    """Whether a column describes its rows, judged by its header and its first cells."""
    if is_annotation_name(header):
        return True
    words = []
    for seen, cell in enumerate(cells):
        if not looks_numeric(cell):
            if cell.lower() not in MISSING:
                words.append(cell)
        elif seen >= 2 * len(words):  # numbers are not in the minority
            return False
    # One word repeated ("FAILED") is a broken sample, and text under a gene is a broken cell.
    return len(set(words)) > 1 and resolve([header])[0] is None
