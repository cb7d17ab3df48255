"""The transformer stacking ensemble as a scikit-learn classifier."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
import torch
from annotated_types import Ge, MinLen
from numpy.typing import ArrayLike
from safetensors.torch import load_file, save_file
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import gen_batches
from tqdm.auto import tqdm

from tumorlens.bounds import Amount, Count, Folds, ShareOrOne, Whole
from tumorlens.compute.tasks import run_parallel
from tumorlens.compute.threads import thread_limit
from tumorlens.errors import InputError
from tumorlens.evaluation.margins import BASELINE, margin_direction
from tumorlens.evaluation.splits import folds_up_to
from tumorlens.methods.stacking.base import BaseModel, load_arrays, mean_slope, save_arrays
from tumorlens.methods.stacking.combiners import CombinerName
from tumorlens.methods.stacking.features import Features, Inputs, Selection
from tumorlens.methods.stacking.folds import Fold, tune_base
from tumorlens.methods.stacking.members import BaseName, Hpaae, make_base, search_plan
from tumorlens.methods.stacking.meta import MetaLearner, ready
from tumorlens.transforms.outliers import SpearmanScreen

DEFAULT_MODELS: tuple[BaseName, ...] = ("logistic", "svm", "kernel_ridge", "quadratic", "perceptron")
BLOCK = 256
SMALL_COHORT = 3000


@dataclass(eq=False, repr=False)
class StackingClassifier(ClassifierMixin, BaseEstimator):
    """Tuned base models under a transformer that is trained on their out-of-fold probabilities.

    ``X`` holds linear expression (samples, genes), with any genes in any order and NaN where one is missing.
    docs/methods/stacking.md describes each setting.
    """

    base_models: Annotated[list[BaseName], MinLen(1)] = field(default_factory=lambda: list(DEFAULT_MODELS))
    base_settings: dict[BaseName, dict[str, Any]] = field(default_factory=dict)
    trials: Count = 8
    folds: Folds = 5
    combiner: CombinerName = "attention"
    heads: Count = 8
    layers: Count = 2
    epochs: Count = 8
    fdr: ShareOrOne = 0.05
    min_variance: Amount = 0.01
    min_information: Amount = 0.0
    max_correlation: ShareOrOne = 0.96
    max_genes: Annotated[int, Ge(2)] = 3000
    drop_outliers: bool = False
    seed: Whole = 0

    def __post_init__(self) -> None:
        # A misspelt setting should fail now, not after the base models before it have been tuned.
        for name, given in self.base_settings.items():
            search_plan(name, given)

    @thread_limit(1)
    def fit(self, X: pd.DataFrame, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """``groups`` names each sample's patient, who is never split across the inner folds."""
        self.classes_, codes = np.unique(np.asarray(y), return_inverse=True)
        patients = np.arange(len(X)) if groups is None else np.asarray(groups)
        folds = list(self._prepare_folds(X, codes, patients))
        names, brief = list(dict.fromkeys(self.base_models)), len(X) < SMALL_COHORT
        tasks = [
            (name, self.base_settings.get(name, {}), folds, len(self.classes_), self.trials, self.seed)
            for name in names
        ]
        tuned = dict(zip(names, run_parallel(tune_base, tasks, "Tuning", brief=brief), strict=True))
        self.chosen_ = {name: result.settings for name, result in tuned.items()}
        self.trials_ = {name: result.trials for name, result in tuned.items()}
        self.out_of_fold_ = (
            np.stack([result.scores for result in tuned.values()], axis=1),
            np.concatenate([fold.test_codes for fold in folds]),
        )
        del folds, tasks
        self.network_ = self._meta.fit(*self.out_of_fold_)

        self.features_, inputs, codes, self.genes_left_ = self._prepare(X, codes, patients)
        self.screen_ = SpearmanScreen().fit(X[self.features_.genes])
        fits = [(make_base(name, self.chosen_[name]), inputs, codes, self.seed) for name in names]
        self.models_ = dict(
            zip(names, run_parallel(_fitted, fits, "Fitting on all samples", brief=brief), strict=True)
        )
        return self

    @property
    def genes_(self) -> list[str]:
        own = [model.model_.genes_ for model in self.models_.values() if isinstance(model, Hpaae)]
        return sorted(set(self.features_.genes).union(*own))

    @thread_limit(1)
    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        logits = [self.network_(scores) for scores in self.base_scores(X).split(BLOCK)]
        return torch.cat(logits).softmax(dim=1).numpy()

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def base_scores(self, X: pd.DataFrame) -> torch.Tensor:
        """What the combiner ``network_`` takes: (samples, base models, classes)."""
        blocks = (X.iloc[rows] for rows in gen_batches(len(X), BLOCK))
        return torch.cat([self._scores(self.features_.transform(block)) for block in blocks])

    def flag_outliers(self, X: pd.DataFrame) -> pd.Series:
        """True for each sample that the Spearman screen finds unlike the training cohort."""
        return self.screen_.flag(X)

    @thread_limit(1)
    def with_combiner(self, combiner: CombinerName) -> Self:
        """The same fitted base models under another combiner. A restored ensemble cannot do this."""
        other = copy(self).set_params(combiner=combiner)
        other.network_ = other._meta.fit(*self.out_of_fold_)
        return other

    @thread_limit(1)
    def contributions(self, X: pd.DataFrame, direction: np.ndarray | None = None) -> pd.DataFrame:
        """Each gene's share of the log odds of the call against the runner-up. A row sums to that margin.

        Integrated gradients through the combiner say how much each base model's score for each class
        counts, and each base model then divides those scores among the genes. With ``direction``
        (samples, classes), a row sums to ``(direction * logits).sum(axis=1)`` instead.
        """
        genes, tables = self.genes_, []
        for rows in gen_batches(len(X), BLOCK):
            inputs = self.features_.transform(X.iloc[rows])
            scores = self._scores(inputs)
            logits = self.network_(scores).numpy()
            towards = margin_direction(logits, self.classes_) if direction is None else direction[rows]
            slopes = mean_slope(self.network_, scores.numpy(), towards).swapaxes(0, 1)
            shares = np.zeros((len(scores), len(genes)))
            for model, slope in zip(self.models_.values(), slopes, strict=True):
                part = model.shares(inputs, slope, self.features_)
                shares += part.reindex(columns=genes, fill_value=0.0).to_numpy()
            tables.append(np.column_stack([shares, (logits * towards).sum(axis=1) - shares.sum(axis=1)]))
        return pd.DataFrame(np.concatenate(tables), X.index, [*genes, BASELINE])

    def levels(self, X: pd.DataFrame) -> pd.DataFrame:
        """Above zero where a gene is higher than in the average training sample; NaN if missing."""
        genes = self.features_.genes
        table = pd.DataFrame(self.features_.logs.transform(X), X.index, genes).mask(
            X.reindex(columns=genes).isna()
        )
        for model in self.models_.values():
            if isinstance(model, Hpaae):
                table = table.join(model.model_.levels(X).drop(columns=genes, errors="ignore"))
        return table

    def save(self, folder: Path) -> dict[str, Any]:
        save_arrays(
            {**self.features_.arrays(), "centre": self.screen_.centre_.to_numpy()}, folder / "features"
        )
        save_file(self.network_.state_dict(), folder / "combiner.safetensors")
        return {
            "classes": self.classes_.tolist(),
            "genes": self.features_.genes,
            "genes_left": self.genes_left_,
            "outlier_threshold": self.screen_.threshold_,
            "chosen": self.chosen_,
            "models": {name: model.save(folder / name) for name, model in self.models_.items()},
        }

    def restore(self, folder: Path, state: dict[str, Any]) -> Self:
        self.classes_, self.genes_left_ = np.array(state["classes"], dtype=object), state["genes_left"]
        arrays = load_arrays(folder / "features")
        self.screen_ = SpearmanScreen()
        self.screen_.centre_ = pd.Series(arrays.pop("centre"), state["genes"])
        self.screen_.threshold_ = state["outlier_threshold"]
        self.features_ = Features.restore(state["genes"], arrays)
        # Names and their order come from the checked settings, so the state cannot point at another file.
        self.chosen_ = {name: state["chosen"][name] for name in self.base_models}
        self.models_ = {name: make_base(name, settings) for name, settings in self.chosen_.items()}
        for name, model in self.models_.items():
            model.restore(folder / name, state["models"][name])
        self.network_ = ready(self._meta.build(len(self.models_), len(self.classes_)))
        self.network_.load_state_dict(load_file(folder / "combiner.safetensors"))
        return self

    @property
    def selection(self) -> Selection:
        return Selection(
            self.fdr, self.min_variance, self.min_information, self.max_correlation, self.max_genes
        )

    @property
    def _meta(self) -> MetaLearner:
        return MetaLearner(self.combiner, self.heads, self.layers, self.epochs, self.seed)

    def _scores(self, inputs: Inputs) -> torch.Tensor:
        return torch.from_numpy(np.stack([model.scores(inputs) for model in self.models_.values()], axis=1))

    def _prepare_folds(self, X: pd.DataFrame, codes: np.ndarray, patients: np.ndarray) -> Iterator[Fold]:
        splits = folds_up_to(codes, patients, self.folds, self.seed)
        for train, test in tqdm(splits, "Choosing genes", leave=False, disable=None):
            if len(set(codes[train])) < 2:
                raise InputError(
                    "Stacking needs two classes in every fold, and one fold has a single class. "
                    "Give at least two classes two patients each."
                )
            features, inputs, kept, _ = self._prepare(X.iloc[train], codes[train], patients[train])
            # A sample whose class the fold never saw says nothing about how to weigh the models.
            test = test[np.isin(codes[test], kept)]
            if len(test):
                held = features.transform(X.iloc[test], np.float32)
                yield Fold(self._slim(inputs), kept, self._slim(held), codes[test])

    def _slim(self, inputs: Inputs) -> Inputs:
        """Only H-PAAE reads the expression, and a copy of it for each fold can take gigabytes."""
        return inputs if "hpaae" in self.base_models else replace(inputs, expression=pd.DataFrame())

    def _prepare(
        self, X: pd.DataFrame, codes: np.ndarray, patients: np.ndarray
    ) -> tuple[Features, Inputs, np.ndarray, dict[str, int]]:
        """Fitted features, the training samples as the base models take them, their codes, gene counts."""
        genes, genes_left = self.selection.choose(X, codes, self.seed)
        if self.drop_outliers:
            flagged = SpearmanScreen().fit(X[genes]).outliers_
            # A class that is mostly flagged is a different tissue, as blood is among solid tumours.
            keep = ~(flagged & (flagged.groupby(codes).transform("mean") < 0.5)).to_numpy()
            X, codes, patients = X[keep], codes[keep], patients[keep]
        features = Features.fit(X, codes, genes, self.seed)
        return features, replace(features.transform(X, np.float32), patients=patients), codes, genes_left


def _fitted(model: BaseModel, inputs: Inputs, codes: np.ndarray, seed: int) -> BaseModel:
    model.fit(inputs, codes, seed)
    return model
