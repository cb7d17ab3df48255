"""The paper's nine classical baselines, on TF-IDF unigrams, bigrams or averaged word vectors."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from tumorlens.errors import InputError
from tumorlens.formats.text import read_blocks
from tumorlens.studies.rgat.settings import Classical, Features

Words = Sequence[list[str]]
Vectors = Mapping[str, np.ndarray]
MAX_FEATURES = 5_000
VECTOR_WIDTH = 100


def read_vectors(path: Path, wanted: set[str]) -> dict[str, np.ndarray]:
    """The vectors of `wanted` in a GloVe text file. Only these are parsed, as such files run to gigabytes."""
    lines = (line.partition(" ") for block in read_blocks(path) for line in block.split("\n"))
    found = {word: numbers.split() for word, _, numbers in lines if word in wanted}
    try:
        return dict(zip(found, np.stack([np.array(row, float) for row in found.values()]), strict=True))
    except ValueError as error:
        raise InputError(
            f"{path.name} gives no usable vectors for the abstracts' words. Expected GloVe's text format: on "
            "each line a word and then its numbers, with spaces between."
        ) from error


def encode(kind: Features, train: Words, test: Words, glove: Vectors | None, seed: int) -> tuple[Any, Any]:
    """Feature matrices of both parts, from what `train` alone teaches."""
    if kind != "word_vectors":
        terms = list if kind == "unigrams" else _pairs
        tfidf = TfidfVectorizer(analyzer=terms, max_features=MAX_FEATURES, dtype=np.float32)
        return tfidf.fit_transform(train), tfidf.transform(test)
    vectors = glove or _word2vec(train, seed)
    nothing = [np.zeros_like(next(iter(vectors.values())))]
    means = [
        np.array(
            [
                np.mean([vectors[word] for word in words if word in vectors] or nothing, axis=0)
                for words in part
            ]
        )
        for part in (train, test)
    ]
    scaler = StandardScaler().fit(means[0])
    return scaler.transform(means[0]), scaler.transform(means[1])


def _pairs(words: list[str]) -> list[str]:
    return list(map(" ".join, pairwise(words)))


def _word2vec(train: Words, seed: int) -> dict[str, np.ndarray]:
    from gensim.models import Word2Vec

    # One worker keeps the result the same from run to run.
    fitted = Word2Vec(train, vector_size=VECTOR_WIDTH, min_count=1, epochs=20, workers=1, seed=seed).wv
    return dict(zip(fitted.index_to_key, fitted.vectors, strict=True))


def classify(name: Classical, train: Any, codes: np.ndarray, test: Any, seed: int) -> np.ndarray:
    """The test part's class numbers, from a model with scikit-learn's defaults, as in the paper."""
    present, y = np.unique(codes, return_inverse=True)  # XGBoost allows no gap among class numbers
    if name == "xgboost":
        from xgboost import XGBClassifier

        model = XGBClassifier(eval_metric="mlogloss", tree_method="exact", random_state=seed)
    else:
        model = {
            "logistic_regression": LogisticRegression(max_iter=500),
            "svm": LinearSVC(random_state=seed),
            "naive_bayes": GaussianNB() if isinstance(train, np.ndarray) else MultinomialNB(),
            # By Euclidean distance, a text with none of the kept terms would be everyone's neighbour.
            "neighbours": KNeighborsClassifier(min(5, len(y)), metric="cosine"),
            "decision_tree": DecisionTreeClassifier(random_state=seed),
            "random_forest": RandomForestClassifier(random_state=seed),
            "gradient_boosting": GradientBoostingClassifier(random_state=seed),
            "adaboost": AdaBoostClassifier(random_state=seed),
        }[name]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.asarray(present[model.fit(train, y).predict(test)])
