"""Cut English text into lemmas without stop words. The dictionaries are installed, not downloaded."""

import re
import unicodedata
from functools import lru_cache

import simplemma
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

# Letters and digits, with the accents of text that was saved decomposed.
WORD = re.compile(r"[^\W_]+(?:[\u0300-\u036f]+[^\W_]*)*")
# Anything longer is a sequence or a run of lost spaces, and would only swell the vocabulary.
LONGEST_WORD = 45


@lru_cache(maxsize=2**18)
def lemma(token: str) -> str:
    """A token's dictionary form in lower case, or "" for a stop word, a number or a single letter."""
    word = unicodedata.normalize("NFKC", token).lower()
    if not 1 < len(word) <= LONGEST_WORD or word in ENGLISH_STOP_WORDS or word.isdigit():
        return ""
    return simplemma.lemmatize(word, "en").lower()


def lemmas(text: str) -> list[str]:
    """The words that models see, in order."""
    return list(filter(None, map(lemma, WORD.findall(text))))


def split_title(text: str) -> tuple[str, str]:
    """The title and the rest. A text of one line has no title."""
    title, newline, body = text.partition("\n")
    return (title, body) if newline else ("", text)
