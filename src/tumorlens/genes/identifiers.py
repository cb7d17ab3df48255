"""Resolve any common human gene id to the gene key: the approved HGNC symbol."""

import re
from collections.abc import Iterable
from functools import cache

from tumorlens.genes.table import gene_table

# Renamed so recently that the literature knows only the former symbol.
_FAMILIAR = {"CLMB": "C16orf74"} | {f"SACK1{x}": f"FAM83{x}" for x in "ABCDEFGH"}

# How R and pandas write an id that they could not map. NA is also an old name of XK, and NaN of SCN11A.
_NO_NAME = {"NA", "NAN", "NULL", "NONE"}

_ENSEMBL = re.compile(r"ENSG\d{11}")
_SYMBOL_AND_ENTREZ = re.compile(r"(.*?)(?:\||\s*\()(\d+)\)?")
_DAY_MONTH = re.compile(r"(\d{1,2})[-. ]+([A-Z]{3})[A-Z]*\.?(?:[- ]\d{2,4})?")
_MONTH_DAY = re.compile(r"([A-Z]{3})[A-Z]*[- ](\d{1,2})")
_ISO_DATE = re.compile(r"\d{4}-(\d\d)-(\d\d)(?:[ T]00:00:00)?")
_MONTHS = {"03": "MAR", "09": "SEP", "12": "DEC"}
# 1-Mar and 2-Mar are left out: each was both a MARC and a MARCH gene.
_DATES = (
    {("SEP", day): f"SEPT{day}" for day in range(1, 15)}
    | {("MAR", day): f"MARCH{day}" for day in range(3, 12)}
    | {("SEP", 15): "SELENOF", ("DEC", 1): "DELEC1"}
)


def resolve(ids: Iterable[object]) -> list[str | None]:
    """The approved symbol for each id, or None where it is unknown or names several genes.

    Takes Ensembl ids (with or without a version or ``_PAR_Y``), Entrez and HGNC ids,
    ``symbol|entrez``, and symbols in any case: approved first, then previous, then aliases.
    """
    return [_resolve_one(str(name).strip().upper()) for name in ids]


def display_name(symbol: str) -> str:
    """The symbol as a reader knows it: ``SACK1A (FAM83A)``."""
    return f"{symbol} ({_FAMILIAR[symbol]})" if symbol in _FAMILIAR else symbol


def _resolve_one(name: str) -> str | None:
    if name.startswith("ENSG"):
        return _lookup("ensembl").get(name[:15])
    if name.isdigit():
        return _lookup("entrez").get(name)
    if name in _NO_NAME:
        return None
    for column in ("symbol", "previous", "aliases"):
        if name in _lookup(column):
            return _lookup(column)[name]
    return _resolve_decorated(name)


def _resolve_decorated(name: str) -> str | None:
    """Ids that a pipeline joined together, or that R or Excel rewrote."""
    if ensembl := _ENSEMBL.search(name):
        return _lookup("ensembl").get(ensembl[0])
    if name.startswith("HGNC:"):
        return _lookup("hgnc").get(name[5:])
    if joined := _SYMBOL_AND_ENTREZ.fullmatch(name):
        return _lookup("entrez").get(joined[2]) or _resolve_one(joined[1])
    if symbol := _symbol_before_excel(name):
        return _resolve_one(symbol)
    if name.endswith(".0") and name[:-2].isdigit():  # an Entrez id stored as a float
        return _lookup("entrez").get(name[:-2])
    if "." in name:  # R's make.names writes HLA-A as HLA.A
        dashed = name.replace(".", "-")
        return _lookup("symbol").get(dashed) or _lookup("previous").get(dashed)
    return None


def _symbol_before_excel(name: str) -> str | None:
    if date := _DAY_MONTH.fullmatch(name):
        return _DATES.get((date[2], int(date[1])))
    if date := _MONTH_DAY.fullmatch(name):
        return _DATES.get((date[1], int(date[2])))
    if date := _ISO_DATE.fullmatch(name):
        return _DATES.get((_MONTHS.get(date[1], ""), int(date[2])))
    return None


@cache
def _lookup(column: str) -> dict[str, str | None]:
    """Upper-case name to symbol; None where several genes claim the name. Built on first use."""
    table = gene_table()
    symbols = table.index.to_numpy()
    cells = symbols if column == "symbol" else table[column].to_numpy()
    symbols, cells = symbols[cells != ""], cells[cells != ""]
    names = "|".join(cells).upper().split("|")
    if len(names) > len(cells):
        symbols = symbols.repeat([cell.count("|") + 1 for cell in cells])
    found: dict[str, str | None] = dict(zip(names, symbols, strict=True))
    if len(found) < len(names):
        for name, symbol in zip(names, symbols, strict=True):
            if found[name] != symbol:
                found[name] = None
    return found
