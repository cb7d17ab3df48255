"""A batch of texts as the network scored it, and the words behind each score."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch

from tumorlens.compute.threads import thread_limit
from tumorlens.evaluation.margins import BASELINE, margin_direction
from tumorlens.methods.rgat.documents import Documents, written_forms
from tumorlens.methods.rgat.evidence import Evidence
from tumorlens.methods.rgat.graphs import Graphs
from tumorlens.methods.rgat.network import EmbeddingNetwork, EvidenceNetwork

LEADING_WORDS = 30
OTHER_WORDS = "(other words)"


@dataclass(frozen=True)
class Scores:
    texts: list[str]
    documents: Documents
    logits: np.ndarray  # (texts, classes)
    votes: np.ndarray  # (entries, classes) each word's part of its text's logits

    @classmethod
    @thread_limit(1)
    @torch.inference_mode()
    def compute(
        cls,
        network: EvidenceNetwork | EmbeddingNetwork,
        texts: list[str],
        documents: Documents,
        evidence: Evidence | None,
        graphs: Graphs,
    ) -> Self:
        by_node, real = network.node_votes(graphs), graphs.entries >= 0
        votes = np.zeros((len(documents.text), by_node.shape[2]))
        votes[graphs.entries[real].numpy()] = by_node[real].numpy()
        if evidence and isinstance(network, EvidenceNetwork):
            votes += float(network.log_scale.exp()) * evidence.votes[:, 0]
        return cls(texts, documents, network.pool(by_node, graphs).numpy(), votes)

    def contributions(self, ids: pd.Index, classes: np.ndarray) -> pd.DataFrame:
        """For each text: its leading words from most for to most against, the rest together, the baseline."""
        text, n = self.documents.text, len(self.texts)
        direction = margin_direction(self.logits, classes)
        shares = (self.votes * direction[text]).sum(axis=1)
        by_size = np.lexsort((-np.abs(shares), text))
        is_leading = np.arange(len(text)) - self.documents.starts[text] < LEADING_WORDS
        leading, rest = by_size[is_leading], by_size[~is_leading]
        leading = leading[np.argsort(-shares[leading], kind="stable")]
        others = np.bincount(text[rest], shares[rest], n)
        baseline = (self.logits * direction).sum(axis=1) - np.bincount(text, shares, n)

        rows = np.r_[text[leading], np.arange(n), np.arange(n)]
        words = np.r_[written_forms(self.texts, self.documents)[leading], [OTHER_WORDS] * n, [BASELINE] * n]
        table = {
            "sample_id": ids[rows],
            "word": words,
            "contribution": np.r_[shares[leading], others, baseline],
        }
        return pd.DataFrame(table).iloc[np.argsort(rows, kind="stable")]
