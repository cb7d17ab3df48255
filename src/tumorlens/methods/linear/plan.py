"""How the linear classifier is trained. Only ``fit`` imports this, since Lightning is slow to load."""

from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tumorlens.methods.batches import Batches
from tumorlens.methods.training import annealed, run_training
from tumorlens.transforms.augment import Augment, fill_missing

BATCH = 64


class LinearPlan(pl.LightningModule):
    def __init__(
        self, n_genes: int, n_classes: int, noise: float, dropout: float, rate: float, smoothing: float
    ) -> None:
        super().__init__()
        self.layer = nn.utils.skip_init(nn.Linear, n_genes, n_classes)
        for weights in self.layer.parameters():
            nn.init.zeros_(weights)
        self.augment = Augment(torch.zeros(n_genes), noise, 0.0, dropout)
        self.rate, self.smoothing = rate, smoothing

    def training_step(self, batch: tuple[Tensor, Tensor], index: int) -> Tensor:
        x, present = fill_missing(self.augment(batch[0]))
        return F.cross_entropy(self.layer(x / present), batch[1], label_smoothing=self.smoothing)

    def configure_optimizers(self) -> Any:
        return annealed(
            torch.optim.AdamW(self.parameters(), self.rate, weight_decay=0.1, fused=True), self.trainer
        )


def train_weights(
    plan: LinearPlan, x: np.ndarray, codes: np.ndarray, steps: int, seed: int
) -> dict[str, np.ndarray]:
    batches = Batches(torch.from_numpy(x), torch.from_numpy(codes), size=BATCH, shuffle=True)
    run_training(plan, batches, max_epochs=-(-steps // len(batches)), seed=seed, name="Linear model")
    return {name: weights.numpy() for name, weights in plan.layer.state_dict().items()}
