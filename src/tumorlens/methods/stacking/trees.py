"""The paper's random forest and gradient boosting, kept as tables of nodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tumorlens.bounds import Count, ShareOrOne
from tumorlens.compute.settings import current
from tumorlens.evaluation.search import Space
from tumorlens.methods.stacking.base import BaseModel
from tumorlens.methods.stacking.features import Arrays, Features, Inputs
from tumorlens.methods.stacking.smooth import log_range


def _flatten(trees: Sequence[Any], values: Sequence[np.ndarray]) -> Arrays:
    """scikit-learn trees as one table of nodes. A leaf is its own child.

    A stored tree object would be walked by compiled code that trusts its indices; NumPy checks them.
    """
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = []
    for root, tree in zip(roots, trees, strict=True):
        pair = np.column_stack([tree.children_left, tree.children_right])
        children.append(root + np.where(pair < 0, np.arange(len(pair))[:, None], pair))
    return {
        "roots": roots,
        "children": np.concatenate(children),
        "gene": np.concatenate([tree.feature.clip(0) for tree in trees]),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "value": np.concatenate(values).astype(np.float32),
        "depth": np.array([max(tree.max_depth for tree in trees)]),
    }


@dataclass
class _Trees(BaseModel):
    """A sum of node values. A split's gene gets the change in value that it makes (Saabas's method)."""

    def _walk(self, inputs: Inputs) -> Iterator[np.ndarray]:
        """The node that each sample is at in each tree, level by level."""
        table, x = self.arrays_, inputs.standard.astype(np.float32)
        nodes = np.tile(table["roots"], (len(x), 1))
        yield nodes
        for _ in range(table["depth"][0]):
            right = np.take_along_axis(x, table["gene"][nodes], axis=1) > table["threshold"][nodes]
            nodes = table["children"][nodes, right.astype(int)]
            yield nodes

    def _split_shares(self, inputs: Inputs, values: Iterator[np.ndarray], features: Features) -> pd.DataFrame:
        """``values`` holds, for each level, what every sample's node in every tree is worth to it."""
        shares = np.zeros(inputs.standard.shape)
        rows, before = np.arange(len(shares))[:, None], next(values)
        for nodes, after in zip(self._walk(inputs), values, strict=False):
            np.add.at(shares, (rows, self.arrays_["gene"][nodes]), after - before)
            before = after
        return pd.DataFrame(shares, columns=features.genes)


@dataclass
class RandomForest(_Trees):
    """Breiman's forest. ``gene_power`` of 0.5 tries the square root of the genes at each split."""

    trees: Count = 150
    min_leaf: Count = 2
    gene_power: ShareOrOne = 0.5
    SPACE: ClassVar[Space] = {"min_leaf": log_range(1, 6), "gene_power": {"low": 0.35, "high": 0.6}}
    FLOOR: ClassVar[float] = 1e-3

    def _learn(self, inputs: Inputs, codes: np.ndarray, seed: int) -> Arrays:
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(
            self.trees,
            min_samples_leaf=self.min_leaf,
            max_features=int(inputs.standard.shape[1] ** self.gene_power),
            random_state=seed,
            n_jobs=current().threads,
        ).fit(inputs.standard, codes)
        trees = [member.tree_ for member in forest.estimators_]
        return _flatten(trees, [tree.value[:, 0] / self.trees for tree in trees])

    def _votes(self, nodes: np.ndarray) -> np.ndarray:
        return self.arrays_["value"][nodes].sum(axis=1, dtype=float) + self.FLOOR

    def scores(self, inputs: Inputs) -> np.ndarray:
        *_, leaves = self._walk(inputs)
        return np.log(self._votes(leaves))

    def shares(self, inputs: Inputs, direction: np.ndarray, features: Features) -> pd.DataFrame:
        roots, *_, leaves = self._walk(inputs)
        start, end = self._votes(roots), self._votes(leaves)
        # Votes add up but scores are their logarithms, so each class's votes are weighed by the secant.
        secant = np.divide(np.log(end / start), end - start, out=1 / end, where=end != start)
        value, slope = self.arrays_["value"], direction * secant
        levels = (np.einsum("ntk,nk->nt", value[nodes], slope) for nodes in self._walk(inputs))
        return self._split_shares(inputs, levels, features)


@dataclass
class GradientBoosting(_Trees):
    """Friedman's gradient boosting, one tree a class in each round."""

    rounds: Count = 80
    learning_rate: ShareOrOne = 0.08
    depth: Count = 3
    min_leaf: Count = 10
    SPACE: ClassVar[Space] = {"learning_rate": log_range(0.03, 0.2), "depth": {"low": 2, "high": 4}}

    def _learn(self, inputs: Inputs, codes: np.ndarray, seed: int) -> Arrays:
        from sklearn.ensemble import GradientBoostingClassifier

        model = GradientBoostingClassifier(
            n_estimators=self.rounds,
            learning_rate=self.learning_rate,
            max_depth=self.depth,
            min_samples_leaf=self.min_leaf,
            max_features="sqrt",
            init="zero",
            random_state=seed,
        ).fit(inputs.standard, codes)
        trees = [member.tree_ for member in model.estimators_.ravel()]
        table = _flatten(trees, [self.learning_rate * _node_means(tree) for tree in trees])
        # With two classes, a round has one tree, for the second.
        owners = np.eye(model.n_classes_, dtype=np.float32)[-model.n_trees_per_iteration_ :]
        return {**table, "owner": np.tile(owners, (self.rounds, 1))}

    def scores(self, inputs: Inputs) -> np.ndarray:
        *_, leaves = self._walk(inputs)
        return self.arrays_["value"][leaves].astype(float) @ self.arrays_["owner"]

    def shares(self, inputs: Inputs, direction: np.ndarray, features: Features) -> pd.DataFrame:
        slope = direction @ self.arrays_["owner"].T
        levels = (self.arrays_["value"][nodes] * slope for nodes in self._walk(inputs))
        return self._split_shares(inputs, levels, features)


def _node_means(tree: Any) -> np.ndarray:
    """Boosting rewrites only the leaves, so each inner node is given the mean of those below it."""
    value, size = tree.value[:, 0, 0].copy(), tree.weighted_n_node_samples
    for node in np.flatnonzero(tree.children_left >= 0)[::-1]:
        left, right = tree.children_left[node], tree.children_right[node]
        value[node] = (value[left] * size[left] + value[right] * size[right]) / size[node]
    return value
