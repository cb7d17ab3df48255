"""Name the gene of each transcript, so that transcript-level files can be summed to genes."""

import re
from collections.abc import Sequence
from pathlib import Path

from tumorlens.errors import InputError
from tumorlens.formats.gene_axis import TRANSCRIPTS, id_kind, spread_out
from tumorlens.formats.tables import read_rows
from tumorlens.genes.identifiers import resolve

_ENSEMBL_GENE = re.compile(r"ENSG\d{11}")
_MIN_MAPPED = 0.5


def read_tx2gene(path: str | Path) -> dict[str, str]:
    """Transcript (without its version) to gene, from a table with or without a header."""
    path = Path(path)
    rows = [row for row in read_rows(path) if len(row) > 1]
    columns = list(zip(*rows[1:] or rows, strict=False))
    if len(columns) < 2:
        raise InputError(f"{path.name} needs two columns: a transcript id, then its gene.")
    transcript = next((at for at, ids in enumerate(columns) if id_kind(ids) == TRANSCRIPTS), 0)
    gene = transcript - 1 if transcript == len(columns) - 1 else transcript + 1
    if transcript and id_kind(columns[0]) != "row numbers":  # BioMart puts the gene first
        gene = 0
    return {_unversioned(row[transcript]): row[gene] for row in rows if len(row) >= len(columns)}


def genes_of_transcripts(ids: Sequence[str], tx2gene: dict[str, str] | None, name: str) -> list[str] | None:
    """A gene id for each transcript ("" if unknown), or None if the ids are not transcripts."""
    some = [ids[at] for at in spread_out(len(ids))]
    if id_kind(ids) != TRANSCRIPTS:
        # Transcripts with names of their own are known only by being in the user's table.
        listed = tx2gene and sum(_unversioned(i) in tx2gene for i in some) > len(some) / 2
        if not listed or sum(map(bool, resolve(some))) > len(some) / 2:
            return None
    table = tx2gene or {}
    genes = [table.get(_unversioned(i)) or _gene_in_name(i) for i in ids]
    mapped = sum(map(bool, genes))
    if mapped >= _MIN_MAPPED * len(ids):
        return genes
    remedy = (
        "Use the --tx2gene table of the annotation that the file was made with."
        if tx2gene
        else "Give --tx2gene a table with two columns: transcript and gene."
    )
    raise InputError(
        f"{name} lists transcripts (such as {some[len(some) // 2]!r}), and the gene is known for "
        f"only {mapped:,} of the {len(ids):,}. {remedy}"
    )


def _unversioned(transcript: str) -> str:
    return re.sub(r"\.\d+$", "", transcript.partition("|")[0])


def _gene_in_name(transcript: str) -> str:
    """GENCODE's FASTA names read ENST...|ENSG...|..."""
    found = _ENSEMBL_GENE.search(transcript)
    return found[0] if found else ""
