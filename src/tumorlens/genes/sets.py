"""Gene sets: the bundled Hallmark and Reactome collections, or a user's GMT file."""

import gzip
from pathlib import Path

from tumorlens.errors import InputError
from tumorlens.genes.identifiers import resolve
from tumorlens.genes.table import DATA

BUNDLED = ("hallmark", "reactome")


def load_gene_sets(source: str | Path) -> dict[str, list[str]]:
    """Set name to its members as approved symbols. Unknown members and empty sets are dropped."""
    path = DATA / f"{source}.gmt.gz" if source in BUNDLED else Path(source)
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            rows = [line.rstrip().split("\t") for line in file]
    except (OSError, EOFError, UnicodeDecodeError) as error:
        raise InputError(
            f"Cannot read the gene sets {source}: {error}. "
            f"Give {' or '.join(BUNDLED)}, or the path of a GMT file in UTF-8."
        ) from error

    sets: dict[str, list[str]] = {}
    for name, *cells in rows:
        members = [gene for gene in dict.fromkeys(resolve(cells[1:])) if gene]
        if members and name in sets:
            raise InputError(f"{path.name} has two gene sets named {name}. Rename one.")
        if members:
            sets[name] = members
    if not sets:
        raise InputError(
            f"{path.name} holds no set of human genes. A GMT file has one set a line: "
            "its name, a description and its genes, separated by tabs."
        )
    return sets
