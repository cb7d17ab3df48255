"""H-PAAE as a scikit-learn classifier."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
import torch
from annotated_types import Ge, Gt, Lt
from numpy.typing import ArrayLike
from safetensors.torch import load_file, save_file
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from tumorlens.evaluation.classes import NORMAL, call_and_rival
from tumorlens.genes.lengths import gene_lengths
from tumorlens.genes.sets import load_gene_sets
from tumorlens.methods.hpaae.network import Autoencoder, HpaaeNetwork
from tumorlens.transforms.augment import Augment, fill_missing
from tumorlens.transforms.expression import ExpressionScaler
from tumorlens.transforms.mixing import dilute

Count = Annotated[int, Gt(0)]
Amount = Annotated[float, Ge(0)]
Share = Annotated[float, Ge(0), Lt(1)]
BASELINE = "(baseline)"
NO_PATHWAY = "(genes in no pathway)"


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
    min_share: Share = 0.2
    width: Count = 128
    key_width: Count = 8
    attention_width: Count = 2
    reconstruction_weight: Amount = 1.0
    noise: Amount = 0.5
    length_bias: Amount = 0.2
    dropout: Share = 0.5
    normal_share: Share = 0.5
    learning_rate: Annotated[float, Gt(0)] | None = None
    weight_decay: Amount = 0.05
    batch_size: Count = 64
    max_epochs: Count = 200
    patience: Count = 8
    final_epochs: Annotated[int, Ge(0)] = 80
    validation_share: Share = 0.1
    xgboost: dict[
        Literal[
            "n_estimators", "learning_rate", "max_depth", "subsample", "colsample_bytree", "reg_lambda",
            "min_child_weight", "gamma", "max_bin",
        ],
        int | float,
    ] = field(default_factory=dict)  # fmt: skip
    seed: Annotated[int, Ge(0)] = 0

    def fit(
        self, X: pd.DataFrame, y: ArrayLike, groups: ArrayLike | None = None, callbacks: Sequence[Any] = ()
    ) -> Self:
        """``groups`` names each sample's patient; ``callbacks`` are Lightning's, as a search prunes with."""
        from tumorlens.evaluation.splits import hold_out
        from tumorlens.methods.hpaae.plan import Objective, TrainingPlan, train

        paper = self.recipe == "paper"
        self.classes_, codes = np.unique(np.asarray(y), return_inverse=True)
        self.scaler_ = ExpressionScaler(self.normalise, self.min_value, self.min_share)
        scaled = self.scaler_.fit_transform(X, None if paper else codes)
        self._arrange_genes(load_gene_sets(self.gene_sets))
        x = np.ascontiguousarray(scaled.to_numpy()[:, self._order])
        del scaled
        rows, validation = hold_out(codes, groups, self.validation_share, self.seed)
        if not paper:
            x, codes, rows = self._add_diluted(X, x, codes, rows)

        with torch.random.fork_rng():
            torch.manual_seed(self.seed)
            self.network_ = self._build_network()
        if paper:
            objective = Objective(1.0, 0.0, self.learning_rate or 1e-3, 0.0)
        else:
            objective = Objective(
                self.reconstruction_weight, 1.0, self.learning_rate or 3e-3, self.weight_decay
            )
        self.history_ = train(
            TrainingPlan(self.network_, x, codes, objective, None if paper else self._augment()),
            rows, validation, batch_size=self.batch_size, max_epochs=self.max_epochs, patience=self.patience,
            final_epochs=0 if paper else self.final_epochs, seed=self.seed, callbacks=list(callbacks),
        )  # fmt: skip
        # Double precision keeps a sample's result the same in any batch, to far below the printed digits.
        self.network_.double()
        if self._boosted:
            from tumorlens.methods.hpaae.boosting import fit_trees

            self.trees_ = fit_trees(self.transform(X).to_numpy(), codes[: len(X)], self.xgboost, self.seed)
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

    def contributions(self, X: pd.DataFrame) -> pd.DataFrame:
        """Each gene's share of the log odds of the call against the runner-up. A row sums to that margin."""
        tables = []
        for x, present in self.batches(X):
            margin, effect = self._gene_effects(x, present)
            tables.append(_with_baseline(self._hpaae.loadings(x, present) * effect, margin))
        return pd.DataFrame(np.concatenate(tables), X.index, [*self.genes_, BASELINE])

    def pathway_contributions(self, X: pd.DataFrame) -> pd.DataFrame:
        """The same margin by pathway. A gene in several is divided as the attention divides it."""
        network, tables = self._hpaae, []
        for x, present in self.batches(X):
            margin, effect = self._gene_effects(x, present)
            attention = network.attention(x)
            members, singletons = (x * effect * network.gain / present).tensor_split(
                [network.n_members], dim=1
            )
            pathways = (attention.gene * members) @ network.membership * attention.pathway / attention.total
            rest = (attention.singleton * singletons).sum(dim=1, keepdim=True)
            tables.append(_with_baseline(torch.cat([pathways, rest], dim=1), margin))
        return pd.DataFrame(np.concatenate(tables), X.index, [*self.pathways_, NO_PATHWAY, BASELINE])

    def batches(self, X: pd.DataFrame) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        """The network's inputs for ``X``, a few samples at a time, with genes in the order of ``genes_``."""
        self.network_.requires_grad_(False)
        for start in range(0, len(X), 128):
            scaled = self.scaler_.transform(X.iloc[start : start + 128]).to_numpy()
            yield fill_missing(torch.from_numpy(np.ascontiguousarray(scaled[:, self._order], dtype=float)))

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
        sizes = self.width, self.key_width, self.attention_width
        return HpaaeNetwork(len(self.genes_), len(self.classes_), self.pathway_positions, *sizes)

    def _arrange_genes(self, gene_sets: dict[str, list[str]]) -> None:
        kept = self.scaler_.table_.index
        measured = set(kept)
        sets = {name: sorted(measured.intersection(genes)) for name, genes in gene_sets.items()}
        self.pathways_ = {name: genes for name, genes in sets.items() if genes}
        members = {gene for genes in self.pathways_.values() for gene in genes}
        self.genes_ = sorted(members) + sorted(measured - members)
        self._order = kept.get_indexer(self.genes_)

    def _augment(self) -> Augment:
        length = np.log(gene_lengths().reindex(self.genes_))
        scale = self.scaler_.table_["scale"][self.genes_]
        effect = ((length - length.mean()) / length.std() * scale.median() / scale).fillna(0)
        return Augment(torch.tensor(effect.to_numpy(np.float32)), self.noise, self.length_bias, self.dropout)

    def _add_diluted(
        self, X: pd.DataFrame, x: np.ndarray, codes: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Add copies of training tumours mixed with the cohort's own normal tissue, if it has any."""
        normal = np.char.upper(self.classes_.astype(str))[codes[rows]] == NORMAL
        if not self.normal_share or not normal.any():
            return x, codes, rows
        rng = np.random.default_rng(self.seed)
        tumours = rng.choice(rows[~normal], min(2000, (~normal).sum()), replace=False)
        values = X.to_numpy()
        shares = rng.uniform(0, self.normal_share, len(tumours))
        mixed = dilute(values[tumours], values[rng.choice(rows[normal], len(tumours))], shares)
        extra = self.scaler_.transform(pd.DataFrame(mixed, columns=X.columns)).to_numpy()[:, self._order]
        added = len(x) + np.arange(len(extra))
        return np.concatenate([x, extra]), np.append(codes, codes[tumours]), np.append(rows, added)

    def _logits(self, latent: np.ndarray) -> np.ndarray:
        if self._boosted:
            from tumorlens.methods.hpaae.boosting import tree_logits

            return tree_logits(self.trees_, latent)
        return self.network_.head(torch.tensor(latent)).numpy()

    def _gene_effects(self, x: torch.Tensor, present: torch.Tensor) -> tuple[np.ndarray, torch.Tensor]:
        """The margin, and how far one unit of each gene's loading moves it (batch, genes)."""
        network = self._hpaae
        latent = network(x, present)
        logits, rows = self._logits(latent.numpy()), np.arange(len(x))
        call, rival = call_and_rival(logits, self.classes_)
        if self._boosted:
            from tumorlens.methods.hpaae.boosting import tree_shap

            # Trees have no slope, so each dimension's SHAP value is spread over the genes that moved it.
            shap = tree_shap(self.trees_, latent.numpy())
            moved = latent - network.value @ network.offset
            damping = 0.01 * moved.square().mean(dim=1, keepdim=True) + 1e-12
            slope = (
                torch.from_numpy(shap[rows, call] - shap[rows, rival]) * moved / (moved.square() + damping)
            )
        else:
            slope = network.head.weight[call] - network.head.weight[rival]
        return logits[rows, call] - logits[rows, rival], slope @ network.value @ network.embedding.T


def _with_baseline(shares: torch.Tensor, margin: np.ndarray) -> np.ndarray:
    return np.column_stack([shares.numpy(), margin - shares.numpy().sum(axis=1)])
