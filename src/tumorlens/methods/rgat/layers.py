"""Graph layers on padded batches: nodes (texts, nodes, width) and boolean edges (texts, nodes, nodes).

They compute what PyTorch Geometric's GATConv and GCNConv do. On graphs this small, dense products
are quicker than its edge lists, and predicting does not wait for its import (`benchmarks rgat layers`).
"""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

Layer = Literal["gat", "gcn"]


class GraphAttention(nn.Module):
    """Multi-head attention over neighbours (Velickovic et al. 2018): the paper's equations 1, 2 and 8."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, width, bias=False)
        self.attention = nn.Parameter(torch.randn(heads, 2, width // heads) * (heads / width) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(width))
        nn.init.xavier_uniform_(self.project.weight)

    def forward(self, nodes: Tensor, edges: Tensor) -> Tensor:
        """`edges` comes from `prepare`."""
        heads = len(self.attention)
        values = self.project(nodes).unflatten(2, (heads, -1)).transpose(1, 2)
        # Folding the attention vectors into the projection turns many tiny products into one.
        folded = (self.attention @ self.project.weight.unflatten(0, (heads, -1))).flatten(0, 1)
        own, other = functional.linear(nodes, folded).mT.contiguous().unflatten(1, (heads, 2)).unbind(2)
        scores = functional.leaky_relu_(own[..., None] + other[..., None, :], 0.2) + edges
        return (scores.softmax(-1) @ values).transpose(1, 2).flatten(2) + self.bias

    @staticmethod
    def prepare(edges: Tensor) -> Tensor:
        """To add to every head's scores: 0 on an edge, and elsewhere enough to leave no attention."""
        return 1e4 * (edges[:, None] - 1)


class GraphConvolution(nn.Linear):
    """Degree-normalised averaging over neighbours (Kipf and Welling 2017), for the ablation."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, width)
        nn.init.xavier_uniform_(self.weight)

    def forward(self, nodes: Tensor, edges: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(edges @ nodes)

    @staticmethod
    def prepare(edges: Tensor) -> Tensor:
        scale = edges.sum(-1).rsqrt()
        return scale[:, :, None] * edges * scale[:, None, :]


class GraphEncoder(nn.Module):
    """Two graph layers, then the residual block of three (equations 3 to 6)."""

    def __init__(self, layer: Layer, width: int, heads: int, dropout: float, residual: bool) -> None:
        super().__init__()
        kind = GraphAttention if layer == "gat" else GraphConvolution
        self.layers = nn.ModuleList(kind(width, heads) for _ in range(5))
        self.prepare, self.dropout, self.residual = kind.prepare, dropout, residual

    def forward(self, nodes: Tensor, edges: Tensor) -> Tensor:
        edges = self.prepare(edges.to(nodes.dtype))

        def step(number: int, inputs: Tensor) -> Tensor:
            outputs = functional.elu(self.layers[number](inputs, edges))
            return functional.dropout(outputs, self.dropout, self.training)

        before = step(1, step(0, nodes))
        block = step(3, step(2, before))
        return step(4, before + block if self.residual else block)
