"""KEGG's human pathways. Their licence forbids bundling them, so they are fetched when a user asks."""

from pathlib import Path

from tumorlens.errors import InputError
from tumorlens.genes.identifiers import resolve
from tumorlens.sources.download import Downloader


def fetch_kegg(downloader: Downloader, address: str) -> dict[str, list[str]]:
    """Pathway name to approved symbols. The whole collection is fetched, so no gene list is sent."""
    base = address.rstrip("/")
    names = dict(_pairs(downloader.fetch(f"{base}/list/pathway/hsa", "kegg/pathways.tsv")))
    links = _pairs(downloader.fetch(f"{base}/link/hsa/pathway", "kegg/genes.tsv"))
    sets: dict[str, list[str]] = {}
    for (pathway, _), gene in zip(links, resolve([entrez for _, entrez in links]), strict=True):
        if gene:
            name = names.get(pathway, pathway).removesuffix(" - Homo sapiens (human)")
            sets.setdefault(name, []).append(gene)
    return {name: list(dict.fromkeys(genes)) for name, genes in sets.items()}


def _pairs(path: Path) -> list[tuple[str, str]]:
    """The two columns of an answer, without the prefixes of their ids."""
    lines = path.read_text(encoding="utf-8", errors="replace").strip().splitlines()
    rows = [line.split("\t") for line in lines]
    if not rows or any(len(row) != 2 for row in rows):
        # Left in the cache, a maintenance page would fail every later run too.
        path.unlink()
        raise InputError(f"KEGG's answer for {path.name} is not a table of two columns. Try again later.")
    return [(key.removeprefix("path:"), value.removeprefix("hsa:")) for key, value in rows]
