"""H-PAAE's attention weights, and those of the same network before any training."""

from typing import NamedTuple

import pandas as pd
import torch

from tumorlens.methods.hpaae.estimator import HpaaeClassifier
from tumorlens.methods.hpaae.network import HpaaeNetwork


class Weights(NamedTuple):
    genes: pd.DataFrame  # (samples, genes): alpha times beta, over a gene's pathways; a row sums to one
    pathways: pd.DataFrame  # (samples, pathways): beta


def attention_weights(estimator: HpaaeClassifier, X: pd.DataFrame) -> Weights:
    assert isinstance(estimator.network_, HpaaeNetwork)
    return _weights(estimator, estimator.network_, X)


def untrained_weights(estimator: HpaaeClassifier, X: pd.DataFrame, seed: int = 0) -> Weights:
    """What the pathway mask gives by itself: the null for anything that is read from attention."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        network = estimator._build_network().double()
    assert isinstance(network, HpaaeNetwork)
    return _weights(estimator, network, X)


@torch.no_grad()
def _weights(estimator: HpaaeClassifier, network: HpaaeNetwork, X: pd.DataFrame) -> Weights:
    genes, pathways = [], []
    for x, _ in estimator.batches(X):
        attention = network.attention(x)
        members = attention.gene * ((attention.pathway / attention.total) @ network.membership.T)
        genes.append(torch.cat([members, attention.singleton], dim=1))
        pathways.append(attention.pathway)
    return Weights(
        pd.DataFrame(torch.cat(genes).numpy(), X.index, estimator.genes_),
        pd.DataFrame(torch.cat(pathways).numpy(), X.index, list(estimator.pathways_)),
    )
