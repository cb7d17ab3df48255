"""New training samples made from pairs of real ones, drawn afresh for each batch."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Blend(nn.Module):
    """Two kinds of biological variation, on standardised values (batch, genes) in random order.

    Each sample borrows another's departure from its class mean, scaled by a normal draw of spread
    ``variation``, which lends rare classes the variety of common ones. It then moves up to ``mixing``
    of the way towards a second sample.
    """

    def __init__(
        self, x: np.ndarray, codes: np.ndarray, rows: np.ndarray, variation: float, mixing: float
    ) -> None:
        super().__init__()
        means = [np.nan_to_num(x[rows[codes[rows] == code]]).mean(axis=0) for code in range(codes.max() + 1)]
        self.means = nn.Buffer(torch.from_numpy(np.stack(means)), persistent=False)
        self.variation, self.mixing = variation, mixing

    def forward(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """The new values, and their share of each class. A missing gene stays missing."""
        each = x[:, :1]
        departures = (x.roll(2, 0) - self.means[y.roll(2)]).nan_to_num_()
        x = torch.addcmul(x, self.variation * torch.randn_like(each), departures)
        share = self.mixing * torch.rand_like(each)
        labels = F.one_hot(y, len(self.means)).to(x.dtype)
        # The label hardly moves until near half, since mixup's even blend makes a model underconfident.
        return x.lerp_(x.roll(1, 0).nan_to_num_(), share), labels.lerp(
            labels.roll(1, 0), (2 * share) ** 4 / 2
        )
