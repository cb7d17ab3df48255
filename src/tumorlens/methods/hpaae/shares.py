"""A change of the latent, split exactly among genes or pathways at the sample's own attention weights.

``slope`` (batch, width) is how far each latent dimension moves the quantity that is being explained.
"""

import torch
from torch import Tensor

from tumorlens.methods.hpaae.network import HpaaeNetwork


def gene_shares(network: HpaaeNetwork, x: Tensor, present: Tensor, slope: Tensor) -> Tensor:
    """(batch, genes)."""
    return network.loadings(x, present) * _effects(network, slope)


def pathway_shares(network: HpaaeNetwork, x: Tensor, present: Tensor, slope: Tensor) -> Tensor:
    """(batch, pathways + 1), the genes in no pathway last. Attention divides a gene among its pathways."""
    attention = network.attention(x)
    unweighted = x * _effects(network, slope) * network.gain / present
    members, singletons = unweighted.tensor_split([network.n_members], dim=1)
    pathways = (attention.gene * members) @ network.membership * attention.pathway / attention.total
    return torch.cat([pathways, (attention.singleton * singletons).sum(dim=1, keepdim=True)], dim=1)


def slope_from_shap(network: HpaaeNetwork, latent: Tensor, shap: Tensor) -> Tensor:
    """Trees have no slope, so each dimension's SHAP value is spread over the genes that moved it."""
    moved = latent - network.value @ network.offset
    damping = 0.01 * moved.square().mean(dim=1, keepdim=True) + 1e-12
    return shap * moved / (moved.square() + damping)


def _effects(network: HpaaeNetwork, slope: Tensor) -> Tensor:
    return slope @ network.value @ network.embedding.T
