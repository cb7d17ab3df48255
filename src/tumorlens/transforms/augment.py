"""What another laboratory would do to a sample, drawn afresh for each training batch."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

_OFFSETS = 8192


class Augment(nn.Module):
    """Noise, gene-length bias and gene dropout on standardised values (batch, genes).

    ``length_effect`` is how far each gene moves, in its own standard deviations, under a bias of one.
    Each sample draws its own dropout rate, up to ``dropout``; dropped genes become NaN.
    """

    length_effect: Tensor

    def __init__(self, length_effect: Tensor, noise: float, length_bias: float, dropout: float) -> None:
        super().__init__()
        self.register_buffer("length_effect", length_effect, persistent=False)
        self.noise, self.length_bias, self.dropout = noise, length_bias, dropout

    def forward(self, x: Tensor) -> Tensor:
        each = x[:, :1]
        x = torch.addcmul(x, self.length_bias * torch.randn_like(each), self.length_effect)
        x.add_(_windows(torch.randn, x), alpha=self.noise)
        kept = _windows(torch.rand, x).sub_(self.dropout * torch.rand_like(each)).floor_().add_(1)
        # Zero over zero is NaN, and arithmetic is several times quicker than a mask.
        return x.mul_(kept).div_(kept)


def _windows(draw: Callable[..., Tensor], x: Tensor) -> Tensor:
    """Random values shaped like ``x``, each row cut from one pool, since drawing them all is slow."""
    pool = draw(x.shape[1] + _OFFSETS, device=x.device, dtype=x.dtype)
    starts = torch.randint(_OFFSETS, (len(x),), device=x.device)
    return pool.unfold(0, x.shape[1], 1).index_select(0, starts)


def fill_missing(x: Tensor) -> tuple[Tensor, Tensor]:
    """Standardised values with missing genes at their mean, and the share of genes that were present."""
    present = 1 - x.isnan().sum(dim=1, keepdim=True) / x.shape[1]
    return x.nan_to_num(), present.clamp(min=1 / x.shape[1]).to(x.dtype)
