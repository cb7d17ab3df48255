"""H-PAAE as a scikit-learn classifier."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
import torch
from annotated_types import Ge, Gt, Le
from numpy.typing import ArrayLike
from safetensors.torch import load_file, save_file
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import gen_batches

from tumorlens.bounds import Amount, Count, Positive, ShareOrZero, Whole
from tumorlens.evaluation.margins import BASELINE, NO_PATHWAY, margin_direction
from tumorlens.genes.sets import load_gene_sets
from tumorlens.methods.hpaae.network import Autoencoder, HpaaeNetwork
from tumorlens.methods.hpaae.shares import gene_shares, pathway_shares, slope_from_shap
from tumorlens.transforms.augment import fill_missing
from tumorlens.transforms.expression import ExpressionScaler

BLOCK = 128


@dataclass(eq=False, repr=False)
class HpaaeClassifier(ClassifierMixin, BaseEstimator):
    """A pathway-masked hierarchical attention autoencoder with a classifier on its latent.

    ``X`` holds linear expression (samples, genes), with any genes in any order and NaN where one is missing.
    ``recipe="paper"`` trains on reconstruction alone, without augmentation, and then fits XGBoost.
    docs/methods/hpaae.md describes each setting.
    """

    recipe: Literal["default", "paper"] = "default"
    head: Literal["linear", "xgboost"] = "linear"
    gene_sets: str = "hallmark"
    normalise: Literal["log_cpm", "rank"] = "log_cpm"
    min_value: Amount = 0.5
    min_share: ShareOrZero = 0.2
    width: Count = 128
    key_width: Count = 8
    attention_width: Count = 2
    score_cap: Annotated[float, Gt(0), Le(20)] | None = None
    reconstruction_weight: Amount = 1.0
    variation: Amount = 0.7
    mixing: Annotated[float, Ge(0), Le(0.5)] = 0.5
    noise: Amount = 0.2
    length_bias: Amount = 0.2
    dropout: ShareOrZero = 0.3
    normal_share: ShareOrZero = 0.5
    learning_rate: Positive | None = None
    weight_decay: Amount = 0.05
    batch_size: Count | None = None
    max_epochs: Count = 200
    patience: Count = 8
    final_epochs: Whole = 40
    validation_share: ShareOrZero = 0.1
    xgboost: dict[
        Literal[
            "n_estimators", "learning_rate", "max_depth", "subsample", "colsample_bytree", "reg_lambda",
            "min_child_weight", "gamma", "max_bin",
        ],
        int | float,
    ] = field(default_factory=dict)  # fmt: skip
    seed: Whole = 0

    def fit(self, X: pd.DataFrame, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """``groups`` names each sample's patient."""
        from tumorlens.methods.hpaae.fitting import train_network

        self.classes_, codes = np.unique(np.asarray(y), return_inverse=True)
        self.scaler_ = ExpressionScaler(self.normalise, self.min_value, self.min_share)
        scaled = self.scaler_.fit_transform(X, None if self.recipe == "paper" else codes)
        self._arrange_genes(load_gene_sets(self.gene_sets))
        x = scaled.to_numpy().take(self._order, axis=1)
        del scaled
        with torch.random.fork_rng():
            torch.manual_seed(self.seed)
            self.network_ = self._build_network()
        self.history_ = train_network(self, X, x, codes, groups)
        # Double precision keeps a sample's result the same in any batch, to far below the printed digits.
        self.network_.double()
        if self._boosted:
            from tumorlens.methods.hpaae.boosting import fit_trees

            self.trees_ = fit_trees(self.transform(X).to_numpy(), codes, self.xgboost, self.seed)
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """The latent (samples, width)."""
        return pd.DataFrame(
            np.concatenate([self.network_(*batch).numpy() for batch in self.batches(X)]), X.index
        )

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return softmax(self._logits(self.transform(X).to_numpy()), axis=1)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def contributions(self, X: pd.DataFrame, direction: np.ndarray | None = None) -> pd.DataFrame:
        """Each gene's share of the log odds of the call against the runner-up. A row sums to that margin.

        With ``direction`` (samples, classes), it sums to ``(direction * logits).sum(axis=1)`` instead.
        """
        return self._explain(X, direction, gene_shares, self.genes_)

    def pathway_contributions(self, X: pd.DataFrame) -> pd.DataFrame:
        """The same margin by pathway."""
        return self._explain(X, None, pathway_shares, [*self.pathways_, NO_PATHWAY])

    def standardise(self, X: pd.DataFrame) -> np.ndarray:
        """Float32 (samples, genes) in the order of ``genes_``, NaN where a gene is missing."""
        return self.scaler_.transform(X).to_numpy().take(self._order, axis=1)

    def batches(self, X: pd.DataFrame) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        """The network's inputs for ``X``, a few samples at a time."""
        self.network_.requires_grad_(False)
        for rows in gen_batches(len(X), BLOCK):
            yield fill_missing(torch.from_numpy(self.standardise(X.iloc[rows])).double())

    def levels(self, X: pd.DataFrame) -> pd.DataFrame:
        """Above zero where a gene is higher than in the average training sample; NaN if missing."""
        return self.scaler_.transform(X)

    def save(self, folder: Path) -> dict[str, Any]:
        weights = {name: value.float() for name, value in self.network_.state_dict().items()}
        save_file(weights, folder / "network.safetensors")
        if self._boosted:
            self.trees_.save_model(folder / "trees.ubj")
        return {
            "classes": self.classes_.tolist(),
            "preprocessing": self.scaler_.state(),
            "pathways": self.pathways_,
            "history": self.history_.to_dict("list"),
        }

    def restore(self, folder: Path, state: dict[str, Any]) -> Self:
        self.classes_ = np.array(state["classes"], dtype=object)
        self.scaler_ = ExpressionScaler(self.normalise).restore(state["preprocessing"])
        self.history_ = pd.DataFrame(state["history"]).rename_axis("epoch")
        self._arrange_genes(state["pathways"])
        with torch.random.fork_rng():
            self.network_ = self._build_network()
        self.network_.load_state_dict(load_file(folder / "network.safetensors"))
        self.network_.double().eval()
        if self._boosted:
            from tumorlens.methods.hpaae.boosting import load_trees

            self.trees_ = load_trees(folder / "trees.ubj")
        return self

    @property
    def _boosted(self) -> bool:
        return self.recipe == "paper" or self.head == "xgboost"

    @property
    def _hpaae(self) -> HpaaeNetwork:
        if not isinstance(self.network_, HpaaeNetwork):
            raise TypeError("Only the H-PAAE encoder splits into gene and pathway shares.")
        return self.network_

    @property
    def pathway_positions(self) -> list[list[int]]:
        position = {gene: index for index, gene in enumerate(self.genes_)}
        return [[position[gene] for gene in genes] for genes in self.pathways_.values()]

    def _build_network(self) -> Autoencoder:
        """A comparator overrides this to put another encoder through the same training."""
        # Under a classification loss, free attention mutes a marker such as KLK3 just where it is highest.
        cap = self.score_cap or (4.0 if self.recipe == "paper" else 0.5)
        options = self.width, self.key_width, self.attention_width, cap
        return HpaaeNetwork(len(self.genes_), len(self.classes_), self.pathway_positions, *options)

    def _arrange_genes(self, gene_sets: dict[str, list[str]]) -> None:
        kept = self.scaler_.table_.index
        measured = set(kept)
        sets = {name: sorted(measured.intersection(genes)) for name, genes in gene_sets.items()}
        self.pathways_ = {name: genes for name, genes in sets.items() if genes}
        members = {gene for genes in self.pathways_.values() for gene in genes}
        self.genes_ = sorted(members) + sorted(measured - members)
        self._order = kept.get_indexer(self.genes_)

    def _logits(self, latent: np.ndarray) -> np.ndarray:
        if self._boosted:
            from tumorlens.methods.hpaae.boosting import tree_logits

            return tree_logits(self.trees_, latent)
        return self.network_.head(torch.tensor(latent)).numpy()

    def _explain(
        self,
        X: pd.DataFrame,
        direction: np.ndarray | None,
        split: Callable[..., torch.Tensor],
        names: list[str],
    ) -> pd.DataFrame:
        network, tables = self._hpaae, []
        for rows, (x, present) in zip(gen_batches(len(X), BLOCK), self.batches(X), strict=True):
            latent = network(x, present)
            logits = self._logits(latent.numpy())
            towards = margin_direction(logits, self.classes_) if direction is None else direction[rows]
            if self._boosted:
                from tumorlens.methods.hpaae.boosting import tree_shap

                shap = np.einsum("nc,ncw->nw", towards, tree_shap(self.trees_, latent.numpy()))
                slope = slope_from_shap(network, latent, torch.from_numpy(shap))
            else:
                slope = torch.tensor(towards, dtype=latent.dtype) @ network.head.weight
            shares = split(network, x, present, slope).numpy()
            tables.append(np.column_stack([shares, (towards * logits).sum(axis=1) - shares.sum(axis=1)]))
        return pd.DataFrame(np.concatenate(tables), X.index, [*names, BASELINE])
