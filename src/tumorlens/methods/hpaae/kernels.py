"""The costly operations of H-PAAE, with gradients written out so that few large tensors are made."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def _multiply(a: Tensor, b: Tensor) -> Tensor:
    # PyTorch sends float32 products to MKL, which on AMD processors is a third as fast as its oneDNN.
    if a.is_cpu and a.dtype == torch.float32 and a.numel() and torch.backends.mkldnn.is_available():
        return torch.ops.mkldnn._linear_pointwise(a, b.T, None, "none", [], "")
    return a @ b


class Product(torch.autograd.Function):
    """``a @ b``."""

    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor) -> Tensor:
        ctx.save_for_backward(a, b)
        return _multiply(a, b)

    @staticmethod
    def backward(ctx: Any, of_product: Tensor) -> tuple[Tensor | None, Tensor]:
        a, b = ctx.saved_tensors
        of_product = of_product.contiguous()
        of_a = _multiply(of_product, b.T) if ctx.needs_input_grad[0] else None
        # A gradient laid out like its weight is stored without a copy.
        return of_a, _multiply(a.T, of_product) if b.is_contiguous() else _multiply(of_product.T, a).T


class WideLinear(nn.Linear):
    """A linear layer with a gene on one side, for inputs of (batch, features)."""

    def forward(self, input: Tensor) -> Tensor:
        return Product.apply(input, self.weight.T).add_(self.bias)


class Projections(torch.autograd.Function):
    """``(every @ embedding.T, first @ embedding[:n].T)``, with one gradient buffer for the embedding."""

    @staticmethod
    def forward(ctx: Any, embedding: Tensor, every: Tensor, first: Tensor, n: int) -> tuple[Tensor, Tensor]:
        ctx.save_for_backward(embedding, every, first)
        # The tall matrix goes on the left, where BLAS is several times quicker.
        return (embedding @ every.T).T.contiguous(), (embedding[:n] @ first.T).T.contiguous()

    @staticmethod
    def backward(ctx: Any, of_every: Tensor, of_first: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        embedding, every, first = ctx.saved_tensors
        n = of_first.shape[1]
        of_embedding = _multiply(of_every.T, every)
        of_embedding[:n].addmm_(of_first.T, first)
        return of_embedding, of_every @ embedding, of_first @ embedding[:n], None


class SingletonScores(torch.autograd.Function):
    """The sum over units ``a`` of ``weights[a] * sigmoid(x * slopes[a] + shifts[a])``, (batch, genes)."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, slopes: Tensor, shifts: Tensor, weights: Tensor) -> Tensor:
        units = torch.addcmul(shifts[:, None, None], x, slopes[:, None]).sigmoid_()
        ctx.save_for_backward(x, slopes, weights, units)
        scores = units[0] * weights[0]
        for unit, weight in zip(units[1:], weights[1:], strict=True):
            scores.addcmul_(unit, weight)
        return scores

    @staticmethod
    def backward(ctx: Any, of_scores: Tensor) -> tuple[Tensor | None, Tensor, Tensor, Tensor]:
        x, slopes, weights, units = ctx.saved_tensors
        of_scores = of_scores.contiguous()
        of_weights = torch.stack([unit.flatten() @ of_scores.flatten() for unit in units])
        inner = torch.ops.aten.sigmoid_backward(of_scores, units)
        of_x = (inner * (weights[:, None] * slopes)[:, None]).sum(dim=0) if ctx.needs_input_grad[0] else None
        of_shifts = weights * inner.sum(dim=(1, 2))
        return of_x, weights[:, None] * inner.mul_(x).sum(dim=1), of_shifts, of_weights


class Bags(nn.Module):
    """``values @ members.T`` for a sparse matrix of zeros and ones, at a cost that follows the ones."""

    def __init__(self, members: Tensor) -> None:
        super().__init__()
        sizes = members.count_nonzero(dim=1)
        self.columns = nn.Buffer(members.nonzero()[:, 1].contiguous(), persistent=False)
        self.starts = nn.Buffer(sizes.cumsum(dim=0) - sizes, persistent=False)

    def forward(self, values: Tensor) -> Tensor:
        return F.embedding_bag(self.columns, values.T.contiguous(), self.starts, mode="sum").T.contiguous()


class BagSums(torch.autograd.Function):
    """``bags(values)``. Its gradient is the same sum through the transposed bags."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, bags: Bags, transposed: Bags) -> Tensor:
        ctx.transposed = transposed
        return bags(values.detach())

    @staticmethod
    def backward(ctx: Any, of_sums: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transposed(of_sums), None, None
