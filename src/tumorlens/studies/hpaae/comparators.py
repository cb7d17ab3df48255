"""The encoders that the paper sets against H-PAAE. Each goes through H-PAAE's own training and heads.

The paper gives each one sentence, so the sizes are ours. Genes in no pathway form one more group,
so that no comparator sees fewer genes than H-PAAE.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from tumorlens.methods.hpaae.estimator import HpaaeClassifier
from tumorlens.methods.hpaae.network import Autoencoder

HIDDEN_WIDTH = 256
TOKEN_WIDTH = 32
NODE_WIDTH = 16
Pathways = Sequence[Sequence[int]]


class PlainEncoder(Autoencoder):
    """Fully connected and symmetric, with one hidden layer on each side of the latent."""

    def __init__(self, n_genes: int, n_classes: int, width: int) -> None:
        super().__init__(n_genes, n_classes, width)
        self.encoder = _perceptron(n_genes, width)
        self.decoder = _perceptron(width, n_genes)

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        return self.encoder(x / present)


class TransformerEncoder(Autoencoder):
    """Two transformer layers over one token a pathway: a learned projection of its genes."""

    def __init__(self, n_genes: int, n_classes: int, pathways: Pathways, width: int) -> None:
        super().__init__(n_genes, n_classes, width)
        groups = _with_remainder(pathways, n_genes)
        self.genes, self.sizes = [gene for genes in groups for gene in genes], list(map(len, groups))
        self.tokens = nn.ModuleList(nn.Linear(size, TOKEN_WIDTH) for size in self.sizes)
        layer = nn.TransformerEncoderLayer(TOKEN_WIDTH, 2, 2 * TOKEN_WIDTH, dropout=0.0, batch_first=True)
        self.layers = nn.TransformerEncoder(layer, num_layers=2)
        self.latent = nn.Linear(len(groups) * TOKEN_WIDTH, width)

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        groups = (x / present)[:, self.genes].split(self.sizes, dim=1)
        tokens = torch.stack([token(group) for token, group in zip(self.tokens, groups, strict=True)], dim=1)
        return self.latent(self.layers(tokens).flatten(1))


class GraphEncoder(Autoencoder):
    """Two graph convolutions (Kipf and Welling) on the gene-pathway graph, read out at the pathways."""

    def __init__(self, n_genes: int, n_classes: int, pathways: Pathways, width: int) -> None:
        super().__init__(n_genes, n_classes, width)
        groups = _with_remainder(pathways, n_genes)
        links = torch.zeros(len(groups), n_genes)
        for row, genes in enumerate(groups):
            links[row, list(genes)] = 1
        # Degrees count the self-loops, whose own weight is one over the degree.
        group_degree, gene_degree = 1 + links.sum(dim=1, keepdim=True), 1 + links.sum(dim=0)
        self.adjacency = nn.Buffer(links / (group_degree * gene_degree).sqrt(), persistent=False)
        self.group_loop = nn.Buffer(1 / group_degree[..., None], persistent=False)
        self.gene_loop = nn.Buffer(1 / gene_degree[:, None, None], persistent=False)
        self.gene_features = nn.Parameter(torch.randn(n_genes, 1, NODE_WIDTH))
        self.group_features = nn.Parameter(torch.randn(len(groups), 1, NODE_WIDTH))
        self.second = nn.Linear(NODE_WIDTH, NODE_WIDTH)
        self.latent = nn.Linear(len(groups) * NODE_WIDTH, width)

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        # Nodes x batch x features. The features are learned, so they absorb the first layer's weights.
        genes = (x / present).T.contiguous()[..., None] * self.gene_features
        groups = self._gather(genes, self.group_features).relu()
        from_groups = torch.tensordot(self.adjacency.T, self.group_features, dims=1)
        genes = (self.gene_loop * genes + from_groups).relu()
        groups = self.second(self._gather(genes, groups)).relu()
        return self.latent(groups.transpose(0, 1).flatten(1))

    def _gather(self, genes: Tensor, groups: Tensor) -> Tensor:
        return self.group_loop * groups + torch.tensordot(self.adjacency, genes, dims=1)


def _perceptron(n_in: int, n_out: int) -> nn.Module:
    return nn.Sequential(nn.Linear(n_in, HIDDEN_WIDTH), nn.ReLU(), nn.Linear(HIDDEN_WIDTH, n_out))


def _with_remainder(pathways: Pathways, n_genes: int) -> Pathways:
    remainder = sorted(set(range(n_genes)).difference(*pathways))
    return [*pathways, remainder] if remainder else pathways


class PlainAutoencoder(HpaaeClassifier):
    def _build_network(self) -> Autoencoder:
        return PlainEncoder(len(self.genes_), len(self.classes_), self.width)


class PathwayTransformer(HpaaeClassifier):
    def _build_network(self) -> Autoencoder:
        return TransformerEncoder(len(self.genes_), len(self.classes_), self.pathway_positions, self.width)


class PathwayGcn(HpaaeClassifier):
    def _build_network(self) -> Autoencoder:
        return GraphEncoder(len(self.genes_), len(self.classes_), self.pathway_positions, self.width)
