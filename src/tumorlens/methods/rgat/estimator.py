"""The R-GAT classifier of abstracts (Hossain et al.), with scikit-learn's contract."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
import torch
from annotated_types import Ge, Le
from numpy.typing import ArrayLike
from safetensors.torch import load_file, save_file
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from tqdm.auto import tqdm

from tumorlens.bounds import Amount, Count, Positive, Share, ShareOrZero, Whole
from tumorlens.compute.threads import thread_limit
from tumorlens.errors import InputError
from tumorlens.methods.rgat.documents import Documents, index_texts, texts_of
from tumorlens.methods.rgat.evidence import Evidence, Lexicon, cross_fitted
from tumorlens.methods.rgat.graphs import Graphs, evidence_graphs, word_graphs
from tumorlens.methods.rgat.layers import GraphEncoder, Layer
from tumorlens.methods.rgat.network import EmbeddingNetwork, EvidenceNetwork
from tumorlens.methods.rgat.scores import Scores
from tumorlens.transforms.spelling import Speller
from tumorlens.transforms.text import lemmas

WEIGHTS = "rgat.safetensors"
LEXICON_ARRAYS = ("counts", "class_sizes", "coef", "intercept")
EVIDENCE_FOLDS = 5
# A text is unknown under this part of the training texts' first percentile of familiar words.
FAMILIAR_MARGIN = 0.75
# Each step of prediction takes as many texts as have this many node pairs: 910 by default.
PAIRS_A_STEP = 2**19
PAPER: dict[str, Any] = {
    "width": 128,
    "dropout": 0.3,
    "learning_rate": 1e-3,
    "batch_size": 32,
    "max_nodes": 128,
}
SEARCH_SPACE: dict[str, Any] = {
    "dropout": {"low": 0.0, "high": 0.5},
    "learning_rate": {"low": 5e-4, "high": 1e-2, "log": True},
    "weight_decay": {"low": 1e-6, "high": 1e-2, "log": True},
}


@dataclass(eq=False, repr=False)
class RgatClassifier(ClassifierMixin, BaseEstimator):
    """A residual graph attention network over each text's words.

    ``X`` has a ``text`` column; where a text has several lines, the first is its title.
    ``recipe="paper"`` learns word vectors from nothing, pools by the mean and takes the sizes in ``PAPER``.
    docs/methods/rgat.md describes each setting.
    """

    recipe: Literal["default", "paper"] = "default"
    layer: Layer = "gat"
    residual: bool = True
    spelling: bool = False
    max_nodes: Annotated[int, Ge(1), Le(256)] = 24
    window: Annotated[int, Ge(0), Le(256)] = 2
    C: Positive = 1.0
    width: Count = 32
    heads: Count = 4
    dropout: ShareOrZero = 0.1
    learning_rate: Positive = 3e-3
    weight_decay: Amount = 1e-4
    batch_size: Count = 64
    max_epochs: Whole = 200
    patience: Count = 10
    validation_share: Share = 0.2
    n_trials: Whole = 0
    seed: Whole = 0

    @thread_limit(1)
    def fit(self, X: pd.DataFrame, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """``groups`` names each text's set of duplicates, which no inner split divides."""
        from tumorlens.evaluation.splits import hold_out

        texts = texts_of(X)
        self.classes_, codes = np.unique(np.asarray(y), return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(
                f"Found {len(self.classes_)} label among the abstracts; training needs two or more."
            )
        if self.width % self.heads:
            raise InputError(f"The width, {self.width}, must be a multiple of the {self.heads} heads.")
        self.speller_ = Speller.learn(map(lemmas, texts)) if self.spelling else None
        self.tuned_: dict[str, Any] = {}
        self.lexicon_: Lexicon | None = None
        self.network_: EvidenceNetwork | EmbeddingNetwork
        documents = index_texts(texts, self.speller_)
        graphs = self._learn_words(documents, codes, groups)
        # For a training text, a word is familiar if as many other texts hold it as the vocabulary asks for.
        others = np.bincount(documents.word) - 1
        shares = documents.share_of(others >= (1 if self.lexicon_ else 2))
        self.least_familiar_ = FAMILIAR_MARGIN * float(np.quantile(shares, 0.01))
        tensors = [
            *(part.float() if part.is_floating_point() else part for part in graphs),
            torch.tensor(codes),
        ]
        split = hold_out(codes, groups, self.validation_share, self.seed)
        if self.n_trials and self.max_epochs and len(split[1]):
            self._tune(tensors, split)
        self.history_ = self._train(tensors, split)
        # Double precision keeps a text's result the same in any batch, to far below the printed digits.
        self.network_.double()
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        """Probabilities, (texts, classes)."""
        return np.asarray(softmax(np.concatenate([scores.logits for _, scores in self._score(X)]), axis=1))

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def unfamiliar(self, X: pd.DataFrame) -> list[str]:
        """For each text, why it is like nothing in training (another language or field), or else ""."""
        shares: list[float] = []
        for _, scores in self._score(X):
            words = scores.documents.words
            known = self.vocabulary_.get_indexer("=" + words if self.lexicon_ else words) >= 0
            shares.extend(scores.documents.share_of(known))
        return [
            f"Only {share:.0%} of its words occur in the training abstracts, far fewer than is usual."
            if share < self.least_familiar_ or share == 0
            else ""
            for share in shares
        ]

    def contributions(self, X: pd.DataFrame) -> pd.DataFrame:
        """Rows of ``sample_id, word, contribution``: 30 words a text, "(other words)" and "(baseline)".

        A text's rows add up to log p(call) - log p(runner-up). A word stands for all its inflections,
        and is spelt as the text first has it.
        """
        tables = [scores.contributions(ids, self.classes_) for ids, scores in self._score(X)]
        return pd.concat(tables, ignore_index=True)

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the weights into ``folder`` and return the rest of the fitted state."""
        tensors = {f"network.{name}": value for name, value in self.network_.state_dict().items()}
        if self.lexicon_:
            tensors |= {
                name: torch.tensor(getattr(self.lexicon_, name)).contiguous() for name in LEXICON_ARRAYS
            }
        # As bytes among the weights, since tens of thousands of strings would bury the rest of the JSON.
        spelt = "\n".join(self.vocabulary_).encode()
        tensors["vocabulary"] = torch.tensor(np.frombuffer(spelt, np.uint8))
        save_file(tensors, folder / WEIGHTS)
        spellings = self.speller_.counts if self.speller_ else None
        return {
            "classes": self.classes_.tolist(),
            "tuned": self.tuned_,
            "least_familiar": self.least_familiar_,
            "spellings": spellings,
        }

    def restore(self, folder: Path, state: dict[str, Any]) -> Self:
        """The inverse of ``save``."""
        tensors = load_file(folder / WEIGHTS)
        self.classes_, self.tuned_ = np.array(state["classes"]), state["tuned"]
        self.least_familiar_ = state["least_familiar"]
        self.speller_ = Speller(state["spellings"]) if self.spelling else None
        self.vocabulary_ = pd.Index(tensors.pop("vocabulary").numpy().tobytes().decode().splitlines())
        self.lexicon_ = None
        if self.recipe != "paper":
            self.lexicon_ = Lexicon(self.vocabulary_, *(tensors.pop(name).numpy() for name in LEXICON_ARRAYS))
        self.network_ = self._build_network().double().eval()
        self.network_.load_state_dict({name.removeprefix("network."): v for name, v in tensors.items()})
        return self

    @property
    def _settings(self) -> Self:
        """The settings in force: the user's, under the paper's recipe, under those that Optuna chose."""
        return replace(self, **(PAPER if self.recipe == "paper" else {}) | self.tuned_)

    def _learn_words(self, documents: Documents, codes: np.ndarray, groups: ArrayLike | None) -> Graphs:
        """Fit the vocabulary, and return the graphs that the network trains on."""
        from tumorlens.evaluation.splits import folds_up_to

        if not len(documents.words):
            raise InputError(
                "The abstracts hold no words, only numbers and stop words. Check the text column."
            )
        if self.recipe == "paper":
            self.vocabulary_ = pd.Index(documents.words[np.bincount(documents.word) > 1])
            return self._graphs(documents)[1]
        y = np.eye(len(self.classes_), dtype=bool)[codes]
        folds = folds_up_to(codes, groups, EVIDENCE_FOLDS, self.seed)
        self.lexicon_ = Lexicon.learn(documents, np.arange(len(documents)), y, self.C, self.seed)
        self.vocabulary_ = self.lexicon_.pieces
        evidence = cross_fitted(documents, y, [held for _, held in folds], self.C, self.seed)
        return evidence_graphs(documents, evidence, self.max_nodes, self.window)

    def _build_network(self) -> EvidenceNetwork | EmbeddingNetwork:
        now = self._settings
        self._last: Scores | None = None  # what an earlier network scored no longer holds
        with torch.random.fork_rng():
            torch.manual_seed(self.seed)
            encoder = GraphEncoder(now.layer, now.width, now.heads, now.dropout, now.residual)
            if self.lexicon_:
                return EvidenceNetwork(encoder, now.width, len(self.classes_))
            return EmbeddingNetwork(encoder, now.width, len(self.classes_), len(self.vocabulary_))

    def _train(self, tensors: list[torch.Tensor], split: tuple[np.ndarray, np.ndarray]) -> pd.DataFrame:
        from tumorlens.methods.rgat.plan import TextPlan, train

        now = self._settings
        self.network_ = self._build_network()
        return train(
            TextPlan(self.network_, Graphs._make, now.learning_rate, now.weight_decay),
            tensors,
            split,
            batch_size=now.batch_size,
            max_epochs=now.max_epochs,
            patience=now.patience,
            seed=now.seed,
            name="R-GAT",
        )

    def _tune(self, tensors: list[torch.Tensor], split: tuple[np.ndarray, np.ndarray]) -> None:
        """Every trial trains on the same graphs, so the word statistics are paid for once."""
        from tumorlens.evaluation.search import TRIALS_AT_ONCE, run_search

        def evaluate(params: dict[str, Any], fold: int) -> float:
            candidate = copy(self)
            candidate.tuned_ = params
            return float(candidate._train(tensors, split)["val_score"].max())

        now = self._settings
        space = SEARCH_SPACE | {"width": [now.width, 2 * now.width]}
        first = {
            name: np.clip(getattr(now, name), r["low"], r["high"]).item() for name, r in SEARCH_SPACE.items()
        }
        first["width"] = now.width
        result = run_search(
            evaluate,
            space,
            self.n_trials,
            direction="maximize",
            seed=self.seed,
            first=first,
            at_once=TRIALS_AT_ONCE,
        )
        self.tuned_ = result.params

    def _graphs(self, documents: Documents) -> tuple[Evidence | None, Graphs]:
        size = self._settings.max_nodes
        if self.lexicon_:
            evidence = self.lexicon_.weigh(documents, np.arange(len(documents)))
            return evidence, evidence_graphs(documents, evidence, size, self.window)
        numbers = self.vocabulary_.get_indexer(documents.words) + 1  # 0 is any unknown word
        return None, word_graphs(documents, numbers, size, self.window)

    def _score(self, X: pd.DataFrame) -> Iterator[tuple[pd.Index, Scores]]:
        """The last batch is kept, since a model asks in turn for its calls, familiarity and reasons."""
        texts, size = texts_of(X), min(PAIRS_A_STEP // self._settings.max_nodes**2, 1000)
        for start in tqdm(range(0, len(texts) or 1, size), "Scoring", leave=False, disable=None, delay=2):
            batch, scores = texts[start : start + size], self._last
            if scores is None or scores.texts != batch:
                documents = index_texts(batch, self.speller_)
                self._last = scores = Scores.compute(
                    self.network_, batch, documents, *self._graphs(documents)
                )
            yield X.index[start : start + size], scores
