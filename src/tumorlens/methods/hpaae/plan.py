"""How an autoencoder is trained: its losses, optimiser and two stages."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pytorch_lightning as pl
import torch
import torch.nn.functional as F
from torch import Tensor

from tumorlens.methods.batches import Batches
from tumorlens.methods.hpaae.blend import Blend
from tumorlens.methods.hpaae.network import Autoencoder
from tumorlens.methods.training import annealed, run_training
from tumorlens.transforms.augment import Augment, fill_missing

# A small cohort is passed over several times an epoch, so that patience means the same at any size.
MIN_EPOCH_ROWS = 2048


@dataclass(frozen=True)
class Objective:
    reconstruction: float
    classification: float
    learning_rate: float
    weight_decay: float


class TrainingPlan(pl.LightningModule):
    """Batches are row numbers, so the cohort moves to the device once."""

    x: Tensor
    y: Tensor

    def __init__(
        self,
        network: Autoencoder,
        x: np.ndarray,
        y: np.ndarray,
        objective: Objective,
        blend: Blend | None = None,
        augment: Augment | None = None,
    ) -> None:
        super().__init__()
        self.network, self.objective, self.blend, self.augment = network, objective, blend, augment
        self.anneal = False
        self.register_buffer("x", torch.from_numpy(x), persistent=False)
        self.register_buffer("y", torch.from_numpy(y), persistent=False)

    def training_step(self, batch: tuple[Tensor], index: int) -> Tensor:
        clean, y = self.x[batch[0]], self.y[batch[0]]
        if self.blend:
            clean, y = self.blend(clean, y)
        z = self.network(*fill_missing(self.augment(clean) if self.augment else clean))
        loss = self.objective.reconstruction * self._reconstruction(z, clean)
        if self.objective.classification:
            loss = loss + self.objective.classification * F.cross_entropy(self.network.head(z), y)
        self.log("train_loss", loss, on_step=False, on_epoch=True, batch_size=len(clean), sync_dist=True)
        return loss

    def validation_step(self, batch: tuple[Tensor], index: int) -> None:
        clean = self.x[batch[0]]
        z = self.network(*fill_missing(clean))
        if self.objective.classification:
            loss = F.cross_entropy(self.network.head(z), self.y[batch[0]])
        else:
            loss = self._reconstruction(z, clean)
        self.log("val_loss", loss, batch_size=len(clean))

    def configure_optimizers(self) -> Any:
        rate, decay = self.objective.learning_rate, self.objective.weight_decay
        optimizer = torch.optim.AdamW(self.network.parameters(), rate, weight_decay=decay, fused=True)
        return annealed(optimizer, self.trainer) if self.anneal else optimizer

    def _reconstruction(self, z: Tensor, clean: Tensor) -> Tensor:
        return F.mse_loss(self.network.decoder(z), clean.nan_to_num())


def train(
    plan: TrainingPlan,
    rows: np.ndarray,
    validation: np.ndarray,
    *,
    batch_size: int,
    max_epochs: int,
    patience: int,
    final_epochs: int,
    seed: int,
) -> pd.DataFrame:
    """Stop early on ``validation``, then let the rate fall to zero on all rows, so that none is wasted."""

    def shuffled(chosen: np.ndarray) -> Batches:
        repeated = np.tile(chosen, max(1, MIN_EPOCH_ROWS // len(chosen)))
        return Batches(torch.from_numpy(repeated), size=batch_size, shuffle=True)

    check = Batches(torch.from_numpy(validation), size=256) if len(validation) else None
    stages = [
        run_training(
            plan,
            shuffled(rows),
            check,
            max_epochs=max_epochs,
            patience=patience,
            min_delta=1e-3,
            seed=seed,
            name="H-PAAE",
        )
    ]
    if final_epochs:
        plan.anneal = True
        everything = shuffled(np.concatenate([rows, validation]))
        stages.append(
            run_training(plan.train(), everything, max_epochs=final_epochs, seed=seed + 1, name="Refining")
        )
    return pd.concat(stages, ignore_index=True).rename_axis("epoch")
