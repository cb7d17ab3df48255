"""Find records that are the same paper, so that no split puts them on both sides."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tumorlens.formats.abstracts.records import Record

# Copies differ at the end (cut short, or a copyright line), so only the start is compared.
COMPARED_LETTERS = 200
# Shorter titles, such as "Lung cancer.", are shared by different papers.
DISTINCT_TITLE = 40
_NOT_LETTERS = re.compile(r"[\W_]+")


def first_copies(records: Sequence[Record]) -> np.ndarray:
    """For each record, the position of the first with the same id, abstract or long title."""
    titles = [_letters(record.title) for record in records]
    keys = [
        [record.identifier for record in records],
        [_letters(record.abstract) or title for record, title in zip(records, titles, strict=True)],
        [title if len(title) >= DISTINCT_TITLE else "" for title in titles],
    ]
    rows = np.arange(len(records))
    firsts = [np.where(np.array(key, object) == "", rows, _first(np.array(key, object))) for key in keys]
    links = coo_array((np.ones(3 * len(rows)), (np.tile(rows, 3), np.concatenate(firsts))), (len(rows),) * 2)
    return _first(connected_components(links, directed=False)[1])


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text[: 3 * COMPARED_LETTERS].casefold())[:COMPARED_LETTERS]


def _first(keys: np.ndarray) -> np.ndarray:
    codes = pd.factorize(keys)[0]
    return np.asarray(np.unique(codes, return_index=True)[1][codes])
