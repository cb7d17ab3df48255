"""Spelling correction towards the training corpus's own words."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Self

import simplemma

SHORTEST = 6  # shorter words are often gene names and abbreviations, one letter from another word


class Speller:
    """Replaces an unknown word by the commonest corpus word one edit away.

    A general dictionary would "correct" medical terms (ileal to ideal), so it only says what to leave alone.
    """

    def __init__(self, counts: Mapping[str, int]) -> None:
        from symspellpy import SymSpell

        self.counts = dict(counts)
        self._index = SymSpell(max_dictionary_edit_distance=1)
        for word, count in self.counts.items():
            self._index.create_dictionary_entry(word, count)

    @classmethod
    def learn(cls, documents: Iterable[list[str]]) -> Self:
        """Trust the words that two or more documents use."""
        counts = Counter(word for words in documents for word in set(words))
        return cls({word: count for word, count in sorted(counts.items()) if count > 1})

    def correct(self, word: str) -> str:
        from symspellpy import Verbosity

        if (
            len(word) < SHORTEST
            or word in self.counts
            or not word.isalpha()
            or simplemma.is_known(word, "en")
        ):
            return word
        return str(self._index.lookup(word, Verbosity.TOP, include_unknown=True)[0].term)
