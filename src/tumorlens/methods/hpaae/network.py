"""The H-PAAE network (the paper's equations 4 to 8), folded so that no batch x gene x width tensor is built.

Gene g has the embedding ``e = x * w[g] + b``. That is affine in one number, so its attention score is a
quadratic in ``x``, and every weighted sum of embeddings is a matrix product with ``w``.
The code uses tanh(a) = 2 sigmoid(2a) - 1 and powers of two, which PyTorch computes several times faster.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from tumorlens.methods.hpaae.kernels import Bags, BagSums, Product, Projections, SingletonScores, WideLinear


class Autoencoder(nn.Module):
    """What every encoder shares: a linear decoder, and a classifier that is linear in the latent."""

    def __init__(self, n_genes: int, n_classes: int, width: int) -> None:
        super().__init__()
        self.decoder: nn.Module = WideLinear(width, n_genes)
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
        score_cap: float = 4.0,
    ) -> None:
        super().__init__(n_genes, n_classes, width)
        # Gene scores are squashed to within this of zero, so their exponentials need no shared maximum.
        self.score_cap = score_cap
        self.n_members = 1 + max((gene for genes in pathways for gene in genes), default=-1)
        membership = torch.zeros(self.n_members, len(pathways))
        for column, genes in enumerate(pathways):
            membership[list(genes), column] = 1
        self.register_buffer("membership", membership, persistent=False)
        self.genes_of, self.pathways_of = Bags(membership.T), Bags(membership)
        self.sizes = nn.Buffer(membership.sum(dim=0), persistent=False)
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
        pooled = Product.apply(self._gene_weights(x) * x, self.embedding)
        return (pooled * (self.gain / present) + self.offset) @ self.value.T

    def loadings(self, x: Tensor, present: Tensor) -> Tensor:
        """How much of each gene's direction enters the latent (batch, genes)."""
        return self._gene_weights(x) * x * (self.gain / present)

    def attention(self, x: Tensor) -> Attention:
        sizes = [self.n_members, x.shape[1] - self.n_members]
        members, singletons = x.split(sizes, dim=1)
        # Doubling makes the sigmoids below equation 7's tanh, but for a constant that the softmax cancels.
        to_mix, score = 2 * self.mix.weight @ self.value, 2 * self.score
        shift = to_mix @ self.offset + 2 * self.mix.bias
        slope, qk = Projections.apply(
            self.embedding, to_mix, torch.cat([self.query, self.key]), self.n_members
        )
        member_slope, singleton_slope = slope.split(sizes, dim=1)

        gene = self._gene_numerators(members, *qk.chunk(2))
        total = self._pool(gene)
        weighted = gene * members
        pooled = torch.stack([self._pool(weighted * row) for row in member_slope], dim=-1) / total[..., None]
        # A set starts with the weight of its genes together; otherwise 200 would count as one singleton.
        pathway = (pooled + shift).sigmoid() @ score + self.sizes.log()
        singleton = SingletonScores.apply(singletons, singleton_slope, shift, score)
        beta = torch.cat([pathway, singleton], dim=1).softmax(dim=1)
        return Attention(gene, total, *beta.split([pathway.shape[1], singleton.shape[1]], dim=1))

    def _gene_weights(self, x: Tensor) -> Tensor:
        """Alpha times beta, summed over the pathways of each gene."""
        attention = self.attention(x)
        shares = BagSums.apply(attention.pathway / attention.total, self.pathways_of, self.genes_of)
        return torch.cat([attention.gene * shares, attention.singleton], dim=1)

    def _gene_numerators(self, x: Tensor, q: Tensor, k: Tensor) -> Tensor:
        """Equation 5's exponentials, up to a factor that the softmax cancels."""
        q0, k0 = self.query @ self.offset, self.key @ self.offset
        unit = 2 / (self.score_cap * math.sqrt(len(q0)))
        slope = torch.addcmul(unit * (k0 @ q + q0 @ k), unit * (q * k).sum(dim=0), x)
        squashed = torch.addcmul(unit * (q0 @ k0), slope, x).sigmoid()
        return (squashed * (2 * self.score_cap / math.log(2))).exp2()

    def _pool(self, values: Tensor) -> Tensor:
        """Sums over each pathway's genes."""
        return BagSums.apply(values, self.genes_of, self.pathways_of)
