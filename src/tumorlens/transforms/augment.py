"""What another laboratory would do to a sample, drawn afresh for each training batch."""

import torch
from torch import Tensor, nn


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
        x.add_(torch.randn_like(x), alpha=self.noise)
        return x.masked_fill_(torch.rand_like(x) < self.dropout * torch.rand_like(each), torch.nan)


def fill_missing(x: Tensor) -> tuple[Tensor, Tensor]:
    """Standardised values with missing genes at their mean, and the share of genes that were present."""
    present = 1 - x.isnan().sum(dim=1, keepdim=True) / x.shape[1]
    return x.nan_to_num(), present.clamp(min=1 / x.shape[1]).to(x.dtype)
