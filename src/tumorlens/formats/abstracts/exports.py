"""Records from the exports of PubMed (XML, MEDLINE) and of reference managers (RIS)."""

import io
import re
from pathlib import Path
from typing import Any

from tumorlens.errors import InputError
from tumorlens.formats.abstracts.records import Record

# Biopython downloads any DTD or schema that a file names and it lacks. So every file gets this prologue,
# whose DTD is installed; that also drops any entity that the file declares.
_PROLOGUE = '<?xml version="1.0"?><!DOCTYPE PubmedArticleSet SYSTEM "pubmed_250101.dtd"><PubmedArticleSet>'
_ROOT = re.compile(r"<(\w+)[^<>]*>")
_SCHEMA = re.compile(r"""\s(?:xmlns:xsi|xsi:\w+)\s*=\s*(?:"[^"]*"|'[^']*')""")
_NOTED_PMID = re.compile(r"\bPMID:?\s*(\d+)")


def read_pubmed_xml(text: str, name: str) -> list[Record]:
    """The articles and book chapters of a PubmedArticleSet."""
    from Bio import Entrez

    root = _ROOT.search(text)
    if root and root[1] == "eSearchResult":
        raise InputError(
            f"{name} is a PubMed search result (esearch), which lists ids and holds no abstracts. "
            "Fetch the records with efetch, or save the search in the format 'PubMed'."
        )
    if not root or root[1] != "PubmedArticleSet":
        found = f"<{root[1][:40]}>" if root else "no element"
        raise InputError(f"{name} is XML that starts with {found}; PubMed's starts with <PubmedArticleSet>.")
    body = text[root.end() :] if not root[0].endswith("/>") else "</PubmedArticleSet>"
    if "xsi" in body:
        body = _SCHEMA.sub("", body)
    # Biopython would make a cache in the home folder, which may be read-only. Its own folders exist already.
    Entrez.local_cache = Entrez.local_cache or str(Path(Entrez.__file__).parents[2])  # type: ignore[assignment]
    try:
        parsed = Entrez.read(io.BytesIO((_PROLOGUE + body).encode()), validate=False, escape=True)
        citations = [entry["MedlineCitation"] for entry in parsed["PubmedArticle"]]
        records = [_record(citation["PMID"], citation["Article"]) for citation in citations]
        books = [entry["BookDocument"] for entry in parsed["PubmedBookArticle"]]
        records += [_record(book["PMID"], book) for book in books]
    except (ValueError, KeyError, RuntimeError, AssertionError) as error:
        raise InputError(
            f"{name} is damaged or cut short, and is not valid PubMed XML. Export it again."
        ) from error
    if books:  # Biopython lists books apart from articles
        place = {pmid: at for at, pmid in reversed(list(enumerate(re.findall(r">(\d+)</PMID>", body))))}
        records.sort(key=lambda record: place.get(record.identifier, 0))
    return records


def _record(pmid: str, article: Any) -> Record:
    parts = article.get("Abstract", {}).get("AbstractText", [])
    # Headings are kept, as MEDLINE keeps them, so that both exports of an article give the same text.
    labels = (part.attributes.get("Label", "UNLABELLED") for part in parts)
    sections = [
        p if label == "UNLABELLED" else f"{label}: {p}" for label, p in zip(labels, parts, strict=True)
    ]
    title = article.get("ArticleTitle") or article.get("Book", {}).get("BookTitle", "")
    return Record(str(pmid), str(title), " ".join(sections))


def read_medline(text: str, name: str) -> list[Record]:
    """PubMed's own text format (.nbib)."""
    from Bio import Medline

    # Exports that were pasted together may have lost the blank line between them.
    lines = re.sub(r"(?m)^\ufeff?PMID- ", "\nPMID- ", text).strip().splitlines()
    try:
        entries = [entry for entry in Medline.parse(line + "\n" for line in lines) if "PMID" in entry]
    except (KeyError, IndexError) as error:
        raise InputError(f"{name} is damaged, and is not valid MEDLINE text. Export it again.") from error
    return [
        Record(entry["PMID"], entry.get("TI") or entry.get("BTI", ""), entry.get("AB", ""))
        for entry in entries
    ]


def read_ris(text: str, name: str) -> list[Record]:
    """RIS as Zotero, EndNote, Embase and Scopus write it."""
    import rispy

    text = text.replace("\ufeff", "")
    try:
        entries = rispy.loads(text, enforce_list_tags=False)
    except (rispy.parser.ParseError, KeyError, AttributeError) as error:
        raise InputError(f"{name} is damaged, and is not valid RIS. Export it again.") from error
    if len(entries) != (begun := len(re.findall(r"(?m)^TY  - ", text))):
        raise InputError(
            f"{name} begins {begun} RIS records but ends only {len(entries)} (with 'ER  -'), so it is "
            "probably cut short. Export it again."
        )
    return [
        Record(
            _ris_pmid(entry),
            _field(entry, "title", "primary_title"),
            _field(entry, "abstract", "notes_abstract"),
        )
        for entry in entries
    ]


def _field(entry: dict[str, Any], *names: str) -> str:
    value = next(filter(None, map(entry.get, names)), "")
    return " ".join(value) if isinstance(value, list) else str(value)


def _ris_pmid(entry: dict[str, Any]) -> str:
    """RIS has no tag for the PMID: Embase uses C5, EndNote the accession number, and Zotero a note."""
    source = " ".join(_field(entry, name) for name in ("name_of_database", "database_provider")).lower()
    from_pubmed = any(word in source for word in ("pubmed", "medline", "nlm"))
    candidates = [_field(entry, "custom5"), _field(entry, "accession_number")] if from_pubmed else []
    candidates += _NOTED_PMID.findall(_field(entry, "notes"))
    return next((number for number in candidates if number.isdecimal()), "")
