"""The H-PAAE network (the paper's equations 4 to 8), folded so that no batch x gene x width tensor is built.

Gene g has the embedding ``e = x * w[g] + b``. That is affine in one number, so its attention score is a
quadratic in ``x``, and every weighted sum of embeddings is a matrix product with ``w``.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

# Gene scores are squashed into this range, so that their exponentials need no shared maximum.
SCORE_CAP = 4.0


class Autoencoder(nn.Module):
    """What every encoder shares: a linear decoder, and a classifier that is linear in the latent."""

    def __init__(self, n_genes: int, n_classes: int, width: int) -> None:
        super().__init__()
        self.decoder = nn.Linear(width, n_genes)
        self.head = nn.Linear(width, n_classes)

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        """The latent (batch, width) of standardised values (batch, genes).

        A missing gene is at zero, its mean. ``present`` (batch, 1) is the share of genes that are not.
        """
        raise NotImplementedError


class Attention(NamedTuple):
    gene: Tensor  # (batch, members): softmax numerators, the same in each pathway of a gene
    total: Tensor  # (batch, pathways): their sum over each pathway
    pathway: Tensor  # (batch, pathways): beta
    singleton: Tensor  # (batch, singletons): beta of the genes in no pathway


class HpaaeNetwork(Autoencoder):
    """``pathways`` lists each set's gene positions. Those genes come first; the rest are singletons."""

    membership: Tensor

    def __init__(
        self,
        n_genes: int,
        n_classes: int,
        pathways: Sequence[Sequence[int]],
        width: int = 128,
        key_width: int = 8,
        attention_width: int = 2,
    ) -> None:
        super().__init__(n_genes, n_classes, width)
        self.n_members = 1 + max((gene for genes in pathways for gene in genes), default=-1)
        membership = torch.zeros(self.n_members, len(pathways))
        for column, genes in enumerate(pathways):
            membership[list(genes), column] = 1
        self.register_buffer("membership", membership, persistent=False)
        # Attention weights sum to one, so without this the latent would fade as genes are added.
        self.gain = 2 * math.sqrt(n_genes)

        # A small start leaves little of the random draw in the trained weights.
        self.embedding = nn.Parameter(0.02 * torch.randn(n_genes, width))
        self.offset = nn.Parameter(0.1 * torch.randn(width))
        self.query = nn.Parameter(0.3 * torch.randn(key_width, width))
        self.key = nn.Parameter(0.3 * torch.randn(key_width, width))
        self.value = nn.Parameter(nn.init.orthogonal_(torch.empty(width, width)))
        self.mix = nn.Linear(width, attention_width)
        self.score = nn.Parameter(0.5 * torch.randn(attention_width))

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        return (self.loadings(x, present) @ self.embedding + self.offset) @ self.value.T

    def loadings(self, x: Tensor, present: Tensor) -> Tensor:
        """How much of each gene's direction enters the latent (batch, genes)."""
        attention = self.attention(x)
        members = attention.gene * ((attention.pathway / attention.total) @ self.membership.T)
        return torch.cat([members, attention.singleton], dim=1) * x * (self.gain / present)

    def attention(self, x: Tensor) -> Attention:
        members, singletons = x[:, : self.n_members], x[:, self.n_members :]
        gene = self._gene_scores(members).exp()
        total = gene @ self.membership

        to_mix = self.mix.weight @ self.value
        slope = to_mix @ self.embedding.T
        shift = to_mix @ self.offset + self.mix.bias
        pooled = ((gene * members) * slope[:, None, : self.n_members]) @ self.membership / total
        # A set starts with the weight of its genes together; otherwise 200 would count as one singleton.
        pathway = self._pathway_scores(pooled, shift) + self.membership.sum(dim=0).log()
        singleton = self._pathway_scores(singletons * slope[:, None, self.n_members :], shift)
        beta = torch.cat([pathway, singleton], dim=1).softmax(dim=1)
        return Attention(gene, total, beta[:, : total.shape[1]], beta[:, total.shape[1] :])

    def pathway_embeddings(self, x: Tensor) -> Tensor:
        """Equation 6, (batch, pathways, width). Only inspection needs it; ``forward`` folds it away."""
        attention = self.attention(x)
        weighted = attention.gene * x[:, : self.n_members]
        pooled = torch.einsum("bg,gp,gw->bpw", weighted, self.membership, self.embedding[: self.n_members])
        return (pooled / attention.total[..., None] + self.offset) @ self.value.T

    def _gene_scores(self, x: Tensor) -> Tensor:
        directions = self.embedding[: self.n_members]
        q, k = directions @ self.query.T, directions @ self.key.T
        q0, k0 = self.query @ self.offset, self.key @ self.offset
        scores = ((q * k).sum(dim=1) * x + (q @ k0 + k @ q0)) * x + q0 @ k0
        return SCORE_CAP * torch.tanh(scores / (SCORE_CAP * math.sqrt(len(q0))))

    def _pathway_scores(self, mixed: Tensor, shift: Tensor) -> Tensor:
        return torch.tensordot(self.score, torch.tanh(mixed + shift[:, None, None]), dims=1)
