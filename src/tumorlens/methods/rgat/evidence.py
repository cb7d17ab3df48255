"""What each word says about each class, learnt from labelled texts. These are the graph's node features.

A word is the sum of itself and its character n-grams (Bojanowski et al. 2017), so that an unseen
"cholangitis" borrows from "cholangiogram". Each piece is weighted by how far it moves the class
distribution, and a linear SVM is fitted on the weighted pieces.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning

from tumorlens.methods.rgat.documents import Documents

GRAM_SIZES = (4, 5)
WHOLE_WORD = 2.0  # the word's own weight against one of its n-grams
PRIOR_TEXTS = 2.0  # imaginary texts that pull a piece's class shares towards the corpus's
RELEVANCE_FLOOR, RELEVANCE_POWER = 0.02, 0.75
N_KINDS, N_TRAITS = 3, 4


@dataclass(frozen=True)
class Evidence:
    """Rows are the entries of some texts."""

    votes: np.ndarray  # (entries, N_KINDS, classes): SVM margin, log odds ratio, rise in class share
    traits: np.ndarray  # (entries, N_TRAITS): weight in the text, relevance, log support, idf
    intercept: np.ndarray  # (texts, classes)


@lru_cache(maxsize=2**17)
def _pieces(word: str) -> tuple[str, ...]:
    """The word itself, marked by "=", and then its distinct n-grams."""
    padded = f"<{word}>"
    grams = (padded[at : at + size] for size in GRAM_SIZES for at in range(len(padded) - size + 1))
    return (f"={word}", *dict.fromkeys(grams))


def _spell_out(words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All the words' pieces in a row, and where each word's begin."""
    pieces = list(map(_pieces, words))
    starts = np.cumsum([0, *map(len, pieces)])
    return np.array(list(chain.from_iterable(pieces)), dtype=object), starts


def _ones(columns: np.ndarray, starts: np.ndarray, width: int) -> csr_array:
    """A row for each run of `columns`, without those that are -1. liblinear needs 32-bit indices."""
    known = columns >= 0
    pointers = np.r_[0, known.cumsum()][starts].astype(np.int32)
    parts = np.ones(known.sum()), columns[known].astype(np.int32), pointers
    return csr_array(parts, shape=(len(starts) - 1, width))


@dataclass
class Lexicon:
    """Statistics of each piece over the training texts."""

    pieces: pd.Index
    counts: np.ndarray  # (pieces, classes) texts that hold the piece
    class_sizes: np.ndarray
    coef: np.ndarray  # (pieces, classes)
    intercept: np.ndarray

    @classmethod
    def learn(cls, documents: Documents, rows: np.ndarray, y: np.ndarray, C: float, seed: int) -> Self:
        """Fit on the texts at `rows`. `y` holds every text's class as a row of booleans."""
        from sklearn.svm import LinearSVC

        prominence, truth = documents.prominence()[rows], y[rows].astype(np.float32)
        seen = np.unique(prominence.indices)
        prominence, words = prominence[:, seen], documents.words[seen]
        flat, starts = _spell_out(words)
        codes, pieces = pd.factorize(flat)
        # An n-gram of a single word would only repeat that word.
        kept = np.bincount(codes) > 1
        kept[codes[starts[:-1]]] = True
        member = _ones(np.where(kept, kept.cumsum() - 1, -1)[codes], starts, kept.sum())
        counts = (prominence @ member).astype(bool).T @ truth
        coef, intercept = np.zeros_like(counts), np.full(y.shape[1], -1, np.float32)
        self = cls(pd.Index(pieces[kept]), counts, truth.sum(axis=0), coef, intercept)

        present = np.flatnonzero(self.class_sizes)
        if len(present) > 1 and len(words):
            mixture, support = self._compose(words)
            features = self._features(prominence, mixture, support)[0]
            features.indices, features.indptr = features.indices.astype("i4"), features.indptr.astype("i4")
            # Calls settle long before liblinear's default tolerance is met.
            svm = LinearSVC(C=C, tol=0.1, dual=True, class_weight="balanced", random_state=seed)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                svm.fit(features, y[rows].argmax(axis=1))
            sides = np.array([-1, 1]) if len(present) == 2 else 1  # two classes share one margin
            coef[:, present], intercept[present] = svm.coef_.T * sides, svm.intercept_ * sides
        return self

    def weigh(self, documents: Documents, rows: np.ndarray) -> Evidence:
        """The evidence of every entry of the texts at `rows`, which are in rising order."""
        chosen = np.isin(documents.text, rows)
        used, word = np.unique(documents.word[chosen], return_inverse=True)
        mixture, support = self._compose(documents.words[used])
        prominence = documents.prominence()[rows]
        norms = self._features(prominence[:, used], mixture, support)[1]
        idf = self._idf(support)[word]
        weight = prominence.data * idf / np.repeat(norms, np.diff(prominence.indptr))

        squares = mixture.power(2)
        relevance = np.sqrt(squares @ self._relevance**2)[word]
        margin, odds, rise = self._tables
        votes = np.stack([mixture @ margin, squares @ odds, squares @ rise], axis=1)[word]
        votes *= (weight * np.stack([np.ones_like(weight), relevance, relevance])).T[:, :, None]
        # The constants bring each trait to about unit size.
        traits = np.column_stack([3 * weight * relevance, relevance, np.log1p(support[word]) / 3, idf / 5])
        return Evidence(votes, traits, np.tile(self.intercept, (len(rows), 1)))

    def _idf(self, support: np.ndarray) -> np.ndarray:
        return np.asarray(1 + np.log((1 + float(self.class_sizes.sum())) / (1 + support)))

    def _compose(self, words: np.ndarray) -> tuple[csr_array, np.ndarray]:
        """Each word as a mixture of known pieces, and the number of training texts that hold it."""
        flat, starts = _spell_out(words)
        columns = self.pieces.get_indexer(flat)
        texts = np.append(self.counts.sum(axis=1, dtype=float), 0)[columns]  # -1, unknown, finds the 0
        weights = self._idf(texts) * (columns >= 0)
        own = starts[:-1]
        # An unseen word still takes its share, so that one known n-gram does not speak for all of it.
        weights[own] = WHOLE_WORD * self._idf(texts[own])
        owner = np.repeat(np.arange(len(words)), np.diff(starts))
        mixture = _ones(columns, starts, len(self.pieces))
        mixture.data = (weights / np.sqrt(np.bincount(owner, weights**2))[owner])[columns >= 0]
        return mixture, texts[own]

    def _features(
        self, prominence: csr_array, mixture: csr_array, support: np.ndarray
    ) -> tuple[csr_array, np.ndarray]:
        """The texts as unit vectors over pieces, and their lengths before that."""
        features = prominence.multiply(self._idf(support)).tocsr() @ mixture
        features.data *= self._relevance[features.indices]
        norms = np.sqrt(features.power(2).sum(axis=1)) + 1e-9
        features.data /= np.repeat(norms, np.diff(features.indptr))
        return features, norms

    @cached_property
    def _shares(self) -> tuple[np.ndarray, np.ndarray]:
        """The class distribution of the texts that hold each piece, and of all texts."""
        sizes = self.class_sizes.astype(float) + 0.5
        prior = sizes / sizes.sum()
        smoothed = self.counts + PRIOR_TEXTS * prior
        return smoothed / smoothed.sum(axis=1, keepdims=True), prior

    @cached_property
    def _relevance(self) -> np.ndarray:
        shares, prior = self._shares
        divergence = (shares * np.log(shares / prior)).sum(axis=1)
        return np.asarray((divergence + RELEVANCE_FLOOR) ** RELEVANCE_POWER)

    @cached_property
    def _tables(self) -> list[np.ndarray]:
        shares, prior = self._shares
        tables = [self.coef * self._relevance[:, None], np.log(shares / prior) / 5, shares - prior]
        return [table - table.mean(axis=1, keepdims=True) for table in tables]


def cross_fitted(
    documents: Documents, y: np.ndarray, held: list[np.ndarray], C: float, seed: int
) -> Evidence:
    """Each text's evidence from a lexicon that never saw it. `held` divides the texts into folds.

    A text's own label makes its words look decisive; a network trained on that would trust them too much.
    """
    entries, n_classes = len(documents.text), y.shape[1]
    votes = np.zeros((entries, N_KINDS, n_classes), np.float32)
    whole = Evidence(votes, np.zeros((entries, N_TRAITS)), np.zeros(y.shape))
    for rows in held:
        others = np.setdiff1d(np.arange(len(documents)), rows)
        part = Lexicon.learn(documents, others, y, C, seed).weigh(documents, rows)
        chosen = np.isin(documents.text, rows)
        whole.votes[chosen], whole.traits[chosen] = part.votes, part.traits
        whole.intercept[rows] = part.intercept
    return whole
