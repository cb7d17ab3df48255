"""The networks. Both pool by adding up nodes' votes, so a logit splits exactly among a text's words."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from tumorlens.methods.rgat.evidence import N_KINDS, N_TRAITS
from tumorlens.methods.rgat.graphs import Graphs
from tumorlens.methods.rgat.layers import GraphEncoder

# Beside the lexicon's traits: three from the text, and two that sum up the word's votes.
N_FEATURES = N_TRAITS + 3 + 2
MARGIN_SCALE = 5.0  # roughly turns an SVM's margins into logits


class EvidenceNetwork(nn.Module):
    """Decides from a word's neighbours how far to trust each kind of evidence that the word carries.

    It starts as the linear model and sees no class by name, so a few hundred texts can train it.
    """

    def __init__(self, encoder: GraphEncoder, width: int, n_classes: int) -> None:
        super().__init__()
        self.embed, self.encoder, self.trust = (
            nn.Linear(N_FEATURES, width),
            encoder,
            nn.Linear(width, N_KINDS),
        )
        self.bias = nn.Parameter(torch.zeros(n_classes))
        self.log_scale = nn.Parameter(torch.tensor(MARGIN_SCALE).log())
        nn.init.zeros_(self.trust.weight)
        nn.init.zeros_(self.trust.bias)

    def node_votes(self, graphs: Graphs) -> Tensor:
        """What each node adds to the linear model's logits, (texts, nodes, classes)."""
        margins = graphs.votes[:, :, 0]
        agreement = margins @ (MARGIN_SCALE * graphs.margins).softmax(1)[..., None]
        summary = 3 * torch.cat([margins.amax(2, keepdim=True), agreement], 2)
        nodes = self.embed(torch.cat([graphs.features, summary], 2))
        states = self.encoder(nodes, graphs.edges)
        if self.encoder.residual:
            # Five rounds of averaging blur a small graph, and the word's own traits matter most.
            states = states + functional.elu(nodes)
        return self.log_scale.exp() * (self.trust(states)[..., None] * graphs.votes).sum(2)

    def pool(self, votes: Tensor, graphs: Graphs) -> Tensor:
        return votes.sum(1) + self.log_scale.exp() * graphs.margins + self.bias

    def forward(self, graphs: Graphs) -> Tensor:
        return self.pool(self.node_votes(graphs), graphs)


class EmbeddingNetwork(nn.Module):
    """The paper's design: learnt word vectors, global average pooling and a dense layer."""

    def __init__(self, encoder: GraphEncoder, width: int, n_classes: int, n_words: int) -> None:
        super().__init__()
        self.embed, self.encoder = nn.Embedding(n_words + 1, width, padding_idx=0), encoder
        self.decode = nn.Linear(width, n_classes, bias=False)
        self.bias = nn.Parameter(torch.zeros(n_classes))
        # Vectors of unit variance would take most of training to forget.
        self.embed.weight.data *= 0.1

    def node_votes(self, graphs: Graphs) -> Tensor:
        real = graphs.entries >= 0
        size = max(int(real.any(0).sum()), 1)
        states = self.encoder(self.embed(graphs.features[:, :size]), graphs.edges[:, :size, :size])
        votes = functional.pad(self.decode(states), (0, 0, 0, real.shape[1] - size))
        return votes * real[..., None] / real.sum(1).clamp(min=1)[:, None, None]

    def pool(self, votes: Tensor, graphs: Graphs) -> Tensor:
        return votes.sum(1) + self.bias

    def forward(self, graphs: Graphs) -> Tensor:
        return self.pool(self.node_votes(graphs), graphs)
