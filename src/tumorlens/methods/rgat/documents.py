"""A set of texts as word numbers, with each word's prominence in each text."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from tumorlens.errors import InputError
from tumorlens.transforms.spelling import Speller
from tumorlens.transforms.text import WORD, lemma, lemmas, split_title

# An abstract names its subject early: the bonus for a word's first place fades over about a sentence.
LEAD_WORDS = 15
TRAIT_WEIGHTS = np.array([1.0, 2.0, 1.0])


@dataclass(frozen=True)
class Documents:
    """An *entry* is one distinct word of one text. Entries are in order of text, then of the alphabet."""

    words: np.ndarray  # the distinct lemmas of all texts, sorted
    starts: np.ndarray  # (texts + 1,) each text's first entry
    text: np.ndarray  # (entries,)
    word: np.ndarray  # (entries,) positions in `words`
    traits: np.ndarray  # (entries, 3): 1 + log count, earliness, whether in the title
    tokens: np.ndarray  # (tokens,) the entry of each token, in reading order

    def __len__(self) -> int:
        return len(self.starts) - 1

    def prominence(self) -> csr_array:
        """(texts, words): term frequency that counts early and title words for more."""
        weights = self.traits @ TRAIT_WEIGHTS
        return csr_array((weights, self.word, self.starts), shape=(len(self), len(self.words)))

    def share_of(self, chosen: np.ndarray) -> np.ndarray:
        """The share of each text's distinct words that are `chosen`, a mask over `words`."""
        return np.asarray(np.bincount(self.text, chosen[self.word], len(self)) / np.diff(self.starts).clip(1))


def texts_of(X: pd.DataFrame) -> list[str]:
    if "text" not in getattr(X, "columns", ()):
        raise InputError("This model classifies abstracts, and needs a data frame with a 'text' column.")
    return X["text"].fillna("").astype(str).tolist()


def index_texts(texts: list[str], speller: Speller | None = None) -> Documents:
    parts = [[lemmas(part) for part in split_title(text)] for text in texts]
    title_lengths = np.array([len(title) for title, _ in parts], dtype=int)
    lengths = np.array([len(title) + len(body) for title, body in parts], dtype=int)
    flat = np.array(list(chain.from_iterable(chain.from_iterable(parts))), dtype=object)
    codes, words = pd.factorize(flat, sort=True)
    if speller:
        fixed, words = pd.factorize(np.array(list(map(speller.correct, words)), dtype=object), sort=True)
        codes = fixed[codes]

    owner = np.repeat(np.arange(len(texts)), lengths)
    place = np.arange(len(codes)) - (lengths.cumsum() - lengths)[owner]
    _, first, tokens, counts = np.unique(owner * len(words) + codes, True, True, True)
    text, place = owner[first], place[first]
    traits = np.column_stack([1 + np.log(counts), np.exp(-place / LEAD_WORDS), place < title_lengths[text]])
    starts = np.searchsorted(text, np.arange(len(texts) + 1))
    return Documents(words, starts, text, codes[first], traits, tokens)


def written_forms(texts: list[str], documents: Documents) -> np.ndarray:
    """Each entry as its text first writes it, in lower case."""
    written = np.array(
        [token for text in texts for token in WORD.findall(text) if lemma(token)], dtype=object
    )
    first = np.unique(documents.tokens, return_index=True)[1]
    return np.array([token.lower() for token in written[first]], dtype=object)
