"""Training batches, and each device's share of them."""

import math
from collections.abc import Iterator

import torch
from torch import distributed


class Batches:
    """Slices of tensors that share their first axis: far quicker than a DataLoader's row-by-row collation.

    Several devices divide each shuffled batch, so a step means what it does on one. Each gets the whole of
    an unshuffled batch, so all agree on the validation score and stop at the same epoch.
    """

    def __init__(self, *tensors: torch.Tensor, size: int, shuffle: bool = False) -> None:
        self.tensors, self.size, self.shuffle = tensors, size, shuffle

    def __len__(self) -> int:
        return math.ceil(len(self.tensors[0]) / self.size)

    def __iter__(self) -> Iterator[tuple[torch.Tensor, ...]]:
        n = len(self.tensors[0])
        order = torch.randperm(n) if self.shuffle else torch.arange(n)
        # Even sizes, so that no step rests on a last batch of one or two rows.
        batches = list(order.tensor_split(len(self)))
        if self.shuffle and distributed.is_available() and distributed.is_initialized():
            rank, devices = distributed.get_rank(), distributed.get_world_size()
            batches = [rows[rank % len(rows) :: devices] for rows in batches]
            # The devices drew the same order, but must not draw the same noise.
            torch.manual_seed(int(torch.randint(2**31, ())) + rank)
        for rows in batches:
            yield tuple(tensor[rows] for tensor in self.tensors)
