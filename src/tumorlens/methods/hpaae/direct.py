"""H-PAAE's equations written out one by one: the slow reference that the folded network must equal."""

import math

import torch
from torch import Tensor

from tumorlens.methods.hpaae.network import HpaaeNetwork


def direct_latent(network: HpaaeNetwork, x: Tensor, present: Tensor) -> Tensor:
    """The latent (batch, width), from the weights of ``network`` and none of its code."""
    e = x[..., None] * network.embedding + network.offset
    q, k, v = e @ network.query.T, e @ network.key.T, e @ network.value.T  # equation 4
    scores = (q * k).sum(dim=-1) / math.sqrt(q.shape[-1])
    scores = network.score_cap * torch.tanh(scores / network.score_cap)

    sets = [column.nonzero().flatten() for column in network.membership.T]
    sizes = [len(genes) for genes in sets]
    order = torch.cat([*sets, torch.zeros(0, dtype=torch.long)])
    pooled = [
        (own.softmax(dim=1)[..., None] * values).sum(dim=1, keepdim=True)  # equations 5 and 6
        for own, values in zip(scores[:, order].split(sizes, 1), v[:, order].split(sizes, 1), strict=True)
    ]
    u = torch.cat([*pooled, v[:, network.n_members :]], dim=1)

    prior = torch.tensor(sizes + [1] * (x.shape[1] - network.n_members), dtype=x.dtype).log()
    beta = (torch.tanh(network.mix(u)) @ network.score + prior).softmax(dim=1)  # equation 7
    z = (beta[..., None] * u).sum(dim=1)  # equation 8

    at_mean = network.value @ network.offset
    return at_mean + (z - at_mean) * network.gain / present
