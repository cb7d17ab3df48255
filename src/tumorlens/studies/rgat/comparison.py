"""Cross-validate R-GAT, its ablations and the baselines on the same folds."""

import logging
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from tumorlens.compute.tasks import run_parallel
from tumorlens.evaluation.metrics import score
from tumorlens.evaluation.splits import Split, hold_out, patient_folds
from tumorlens.methods.rgat.estimator import RgatClassifier
from tumorlens.studies.rgat import classical, neural, transformer
from tumorlens.studies.rgat.settings import RgatStudy, Variant
from tumorlens.transforms.text import WORD, lemmas

logger = logging.getLogger(__name__)

RGAT, REFERENCE = "R-GAT", "TF-IDF, logistic regression"
VARIANTS: dict[Variant, tuple[str, dict[str, Any]]] = {
    "no_residual": ("GAT (no residual)", {"residual": False}),
    "gcn": ("GCN (no attention, no residual)", {"residual": False, "layer": "gcn"}),
    "no_network": ("Word evidence alone (no network)", {"recipe": "default", "max_epochs": 0}),
    "paper": ("Paper's R-GAT", {"recipe": "paper"}),
    "paper_no_residual": ("Paper's GAT", {"recipe": "paper", "residual": False}),
    "paper_gcn": ("Paper's GCN", {"recipe": "paper", "residual": False, "layer": "gcn"}),
}
METRICS = ["accuracy", "macro_precision", "macro_recall", "macro_f1"]


def reference_model() -> Any:
    """The plain linear model, set up as a practitioner would, and sharing no code with R-GAT."""
    return make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=10, max_iter=500))


def mask_words(texts: pd.Series, stems: list[str]) -> pd.Series:
    """The texts without any word that holds one of `stems`."""
    stem = re.compile("|".join(map(re.escape, stems)), re.IGNORECASE)
    return texts.map(lambda text: WORD.sub(lambda word: "" if stem.search(word[0]) else word[0], text))


@dataclass(frozen=True)
class Corpus:
    X: pd.DataFrame
    codes: np.ndarray
    groups: np.ndarray
    words: pd.Series
    glove: classical.Vectors | None


def compare(
    X: pd.DataFrame, labels: pd.DataFrame, estimator: RgatClassifier, study: RgatStudy
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Three tables: a row a model and fold, R-GAT's out-of-fold calls, and its training histories.

    A transformer that cannot be loaded has no scores, and the cause under `not_run`.
    """
    classes, codes = np.unique(labels["label"].to_numpy(), return_inverse=True)
    words = X["text"].map(lemmas)
    glove = classical.read_vectors(Path(study.glove), set(words.explode())) if study.glove else None
    corpus = Corpus(X, codes, labels["patient"].to_numpy(), words, glove)
    # The search would multiply the cost of every fold; the study is of the settings as given.
    estimator = clone(estimator).set_params(n_trials=0)
    tasks = [
        (corpus, estimator, study, repeat, number, fold)
        for repeat in range(study.n_seeds)
        for number, fold in enumerate(patient_folds(codes, corpus.groups, study.n_folds, study.seed + repeat))
    ]
    parts = zip(*run_parallel(_run_fold, tasks, description="R-GAT study"), strict=True)
    scores, calls, histories = (pd.concat(tables, ignore_index=True) for tables in parts)
    return scores, calls.assign(label=classes[calls["label"]], call=classes[calls["call"]]), histories


def _run_fold(
    corpus: Corpus, estimator: RgatClassifier, study: RgatStudy, repeat: int, number: int, fold: Split
) -> tuple[pd.DataFrame, ...]:
    truth, place = corpus.codes[fold[1]], {"repeat": repeat, "fold": number}
    main = clone(estimator).set_params(seed=estimator.seed + repeat)
    rows: list[dict[str, Any]] = []
    made = {}
    for family, name, run in _contenders(corpus, main, study, repeat, fold):
        started = time.process_time()
        try:
            made[family, name] = calls = run()
        except transformer.UnavailableError as error:
            logger.warning("%s was not run: %s", name, error)
            rows.append({"family": family, "model": name, "not_run": str(error)})
            continue
        seconds = time.process_time() - started
        scores = score(truth, pd.get_dummies(calls, dtype=float))
        rows.append(
            {"family": family, "model": name, "not_run": "", "seconds": seconds}
            | {m: scores[m] for m in METRICS}
        )
    called = pd.DataFrame({"sample_id": corpus.X.index[fold[1]], "label": truth, "call": made["main", RGAT]})
    return tuple(table.assign(**place) for table in (pd.DataFrame(rows), called, main.history_.reset_index()))


def _contenders(
    corpus: Corpus, main: RgatClassifier, study: RgatStudy, repeat: int, fold: Split
) -> Iterator[tuple[str, str, Callable[[], np.ndarray]]]:
    """Each model's family and name, and a function that fits it and calls the fold's test part."""
    train, test = fold
    codes, groups, seed = corpus.codes[train], corpus.groups[train], study.seed + repeat
    texts = corpus.X["text"]

    def graph(model: RgatClassifier, texts: pd.Series) -> np.ndarray:
        return model.fit(texts.iloc[train].to_frame(), codes, groups).predict(texts.iloc[test].to_frame())

    def linear(texts: pd.Series) -> np.ndarray:
        return np.asarray(reference_model().fit(texts.iloc[train], codes).predict(texts.iloc[test]))

    yield "main", RGAT, partial(graph, main, texts)
    yield "main", REFERENCE, partial(linear, texts)
    if study.masked:
        masked = mask_words(texts, study.masked)
        yield "masked", RGAT, partial(graph, clone(main), masked)
        yield "masked", REFERENCE, partial(linear, masked)
    for name, changes in map(VARIANTS.__getitem__, study.variants):
        if changes.get("recipe") != "paper" or repeat < study.comparator_seeds:
            yield "ablation", name, partial(graph, clone(main).set_params(**changes), texts)
    if repeat >= study.comparator_seeds:
        return

    known, new = corpus.words.iloc[train].tolist(), corpus.words.iloc[test].tolist()
    for kind in study.features if study.classical else ():
        fitted, held = classical.encode(kind, known, new, corpus.glove, seed)
        for model in study.classical:
            yield (
                "classical",
                f"{model}, {kind}",
                partial(classical.classify, model, fitted, codes, held, seed),
            )
    for design in study.neural:
        yield (
            "neural",
            design,
            partial(neural.classify, design, known, codes, groups, new, study.neural_epochs, seed),
        )
    spare = max(0.0, 1 - (study.transformer_texts or len(train)) / len(train))
    few = train[hold_out(codes, groups, spare, seed)[0]]
    data = texts.iloc[few].tolist(), corpus.codes[few], texts.iloc[test].tolist()
    for name in study.transformers:
        yield "transformer", name, partial(transformer.classify, name, *data, study.transformer_epochs, seed)
