"""Build a labelled corpus from PubMed queries, within NCBI's limits."""

import hashlib
import json
import logging
import os
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pandas as pd
from tqdm.auto import tqdm

from tumorlens.errors import InputError
from tumorlens.formats.abstracts.exports import read_pubmed_xml
from tumorlens.formats.abstracts.read import abstracts_table
from tumorlens.formats.abstracts.records import Record
from tumorlens.sources.download import Downloader

logger = logging.getLogger(__name__)

SEARCH_REACH = 9_999  # esearch gives no id beyond these
FETCH_SIZE = 200
# NCBI allows 3 requests a second, or 10 with a key.
PAUSE, PAUSE_WITH_KEY = 0.35, 0.11


@dataclass
class PubMed:
    """A client of the E-utilities at `url`. Answers are cached, so a second run gives the same corpus.

    An API key is taken from NCBI_API_KEY, and travels only in request bodies.
    """

    url: str
    email: str | None
    downloader: Downloader
    _answered: float = field(default=float("-inf"), repr=False)

    def corpus(self, queries: Mapping[str, str], per_label: int, start: date, end: date) -> pd.DataFrame:
        """A table as ``read_abstracts`` gives it, from up to `per_label` hits of each label's query.

        Articles without an abstract are left out, as are those among the hits of two labels.
        """
        hits = {label: self.search(query, per_label, start, end) for label, query in queries.items()}
        if empty := [label for label, ids in hits.items() if not ids]:
            raise InputError(
                f"PubMed found nothing from {start} to {end} for '{empty[0]}' ({queries[empty[0]]}). "
                "Try the query on the PubMed website."
            )
        times = Counter(pmid for ids in hits.values() for pmid in ids)
        labels = {pmid: label for label, ids in hits.items() for pmid in ids if times[pmid] == 1}
        records = [r._replace(label=labels[r.identifier]) for r in self.fetch(list(labels)) if r.abstract]
        if not records:
            raise InputError("No article found has both an abstract and a single label. Change the queries.")
        logger.info(
            "Kept %d of %d articles; the rest match two labels or lack an abstract.", len(records), len(times)
        )
        return abstracts_table(records)

    def search(self, query: str, limit: int, start: date, end: date) -> list[str]:
        """Up to `limit` PMIDs published from `start` to `end`, the latest first."""
        window = {"datetype": "pdat", "mindate": f"{start:%Y/%m/%d}", "maxdate": f"{end:%Y/%m/%d}"}
        answer = self._ask("esearch", term=query, retmax=min(limit, SEARCH_REACH), sort="pub_date", **window)
        root = ElementTree.fromstring(answer)
        ids = [element.text or "" for element in root.iterfind("IdList/Id")]
        if min(limit, int(root.findtext("Count", "0"))) <= SEARCH_REACH:
            return ids
        if start == end:
            logger.warning("Only the first %d articles of %s can be reached.", SEARCH_REACH, start)
            return ids
        middle = start + (end - start) // 2
        ids = self.search(query, limit, middle + timedelta(days=1), end)
        if len(ids) < limit:
            ids += self.search(query, limit - len(ids), start, middle)
        # An article with a print and an electronic date can fall in both halves.
        return list(dict.fromkeys(ids))

    def fetch(self, ids: list[str]) -> list[Record]:
        """The records of those ids that PubMed still has."""
        records: dict[str, Record] = {}
        for at in tqdm(range(0, len(ids), FETCH_SIZE), "PubMed", unit="request", leave=False, disable=None):
            answer = self._ask("efetch", id=",".join(ids[at : at + FETCH_SIZE]), retmode="xml")
            records |= {r.identifier: r for r in read_pubmed_xml(answer.decode(), "PubMed's answer")}
        return [records[pmid] for pmid in ids if pmid in records]

    def _ask(self, utility: str, **question: Any) -> bytes:
        address = f"{self.url.rstrip('/')}/{utility}.fcgi"
        digest = hashlib.sha256(json.dumps([address, question]).encode()).hexdigest()[:20]
        cached = Path(self.downloader.cache) / "pubmed" / f"{utility}-{digest}.xml"
        if cached.exists():
            return cached.read_bytes()

        key = os.environ.get("NCBI_API_KEY") or None
        form = {"db": "pubmed", "tool": "tumorlens", "email": self.email, "api_key": key, **question}
        time.sleep(max(0, self._answered + (PAUSE_WITH_KEY if key else PAUSE) - time.monotonic()))
        answer = self.downloader.request("POST", address, data=form)
        self._answered = time.monotonic()
        try:
            # A failure can arrive with status 200, inside the XML or as an answer that stops short.
            root = ElementTree.fromstring(answer)
            expected = root.tag in ("eSearchResult", "PubmedArticleSet")
            failure = root.findtext("ERROR") or ("" if expected else "it sent some other page")
        except ElementTree.ParseError:
            failure = "the answer is not whole XML"
        if failure:
            said = failure.replace(key, "<key>") if key else failure
            raise InputError(
                f"PubMed's {utility} failed: {said}. Run again; what has been downloaded is kept."
            )
        cached.parent.mkdir(parents=True, exist_ok=True)
        cached.with_suffix(".part").write_bytes(answer)
        cached.with_suffix(".part").replace(cached)
        return answer
