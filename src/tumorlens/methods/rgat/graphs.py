"""One word graph for each text, padded to a common size."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array

from tumorlens.methods.rgat.documents import Documents
from tumorlens.methods.rgat.evidence import Evidence


class Graphs(NamedTuple):
    """Tensors with one row a text. What a network does not read has no width."""

    entries: torch.Tensor  # (texts, nodes) the entry behind each node, -1 for padding
    edges: torch.Tensor  # (texts, nodes, nodes) booleans, self-loops included
    features: torch.Tensor  # (texts, nodes, traits), or (texts, nodes) word numbers
    votes: torch.Tensor  # (texts, nodes, kinds, classes)
    margins: torch.Tensor  # (texts, classes) the linear model's scores, from all words


def evidence_graphs(documents: Documents, evidence: Evidence, max_nodes: int, window: int) -> Graphs:
    """Graphs of each text's weightiest words."""
    entries, edges = _connect(documents, evidence.traits[:, 0], max_nodes, window)
    n = len(documents.text)
    by_text = csr_array((np.ones(n), np.arange(n), documents.starts), shape=(len(documents), n))
    margins = by_text @ evidence.votes[:, 0] + evidence.intercept
    features = np.hstack([evidence.traits, documents.traits])
    arrays = entries, edges, _at(features, entries), _at(evidence.votes, entries), margins
    return Graphs(*map(torch.from_numpy, arrays))


def word_graphs(documents: Documents, numbers: np.ndarray, max_nodes: int, window: int) -> Graphs:
    """Graphs of each text's earliest words. `numbers` gives each of `documents.words` its embedding."""
    entries, edges = _connect(documents, documents.traits[:, 1], max_nodes, window)
    nothing = np.empty((len(documents), 0))
    arrays = entries, edges, _at(numbers[documents.word], entries), nothing, nothing
    return Graphs(*map(torch.from_numpy, arrays))


def _at(values: np.ndarray, entries: np.ndarray) -> np.ndarray:
    padded = np.zeros(entries.shape + values.shape[1:], values.dtype)
    padded[entries >= 0] = values[entries[entries >= 0]]
    return padded


def _connect(documents: Documents, priority: np.ndarray, size: int, window: int) -> tuple[np.ndarray, ...]:
    """Keep `size` entries a text, and join those within `window` steps once the others are struck out."""
    # Rounding leaves ties to the alphabet, whatever else is in the batch.
    order = np.lexsort((-priority.round(9), documents.text))
    node = np.empty_like(order)
    node[order] = np.arange(len(order)) - documents.starts[documents.text]
    kept = np.flatnonzero(node < size)
    entries = np.full((len(documents), size), -1)
    entries[documents.text[kept], node[kept]] = kept

    edges = np.tile(np.eye(size, dtype=bool), (len(documents), 1, 1))
    tokens = documents.tokens[node[documents.tokens] < size]
    text, node = documents.text[tokens], node[tokens]
    for step in range(1, window + 1):
        same = text[step:] == text[:-step]
        owner, left, right = text[step:][same], node[:-step][same], node[step:][same]
        edges[owner, left, right] = edges[owner, right, left] = True
    return entries, edges
