"""Lightning training of the meta-learner and the perceptron. Only fitting imports this."""

import numpy as np
import pandas as pd
import pytorch_lightning as pl
import torch
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn

from tumorlens.methods.batches import Batches
from tumorlens.methods.training import run_training

BATCH = 256


class ClassifierPlan(pl.LightningModule):
    """Cross-entropy under one cycle of the learning rate, which ends low enough to need no early stop."""

    def __init__(self, network: nn.Module, learning_rate: float, augment: nn.Module | None = None) -> None:
        super().__init__()
        self.network, self.learning_rate, self.augment = network, learning_rate, augment or nn.Identity()

    def training_step(self, batch: tuple[Tensor, Tensor], index: int) -> Tensor:
        x, codes = batch
        return nn.functional.cross_entropy(self.network(self.augment(x)), codes)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        optimiser = torch.optim.AdamW(self.network.parameters(), weight_decay=0.05, fused=True)
        cycle = torch.optim.lr_scheduler.OneCycleLR(optimiser, self.learning_rate, self.steps, pct_start=0.21)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": cycle, "interval": "step"}}

    def run(self, x: np.ndarray, codes: np.ndarray, *, batch: int, epochs: int, seed: int, name: str) -> None:
        batches = Batches(torch.tensor(x, dtype=torch.float32), torch.tensor(codes), size=batch, shuffle=True)
        self.steps = epochs * len(batches)
        run_training(self, batches, max_epochs=epochs, seed=seed, name=name)


class _Jitter(nn.Module):
    """Adds Gaussian noise, and a random multiple of some training sample's departure from its class."""

    residuals: Tensor
    noise: Tensor

    def __init__(self, residuals: np.ndarray, noise: float, borrowed: float) -> None:
        super().__init__()
        self.register_buffer("residuals", borrowed * torch.tensor(residuals), persistent=False)
        # Drawing fresh normal numbers would take as long as the rest of a step.
        self.register_buffer("noise", noise * torch.randn(4096, residuals.shape[1]), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        noise, residual = (pool[torch.randint(len(pool), (len(x),))] for pool in (self.noise, self.residuals))
        return x + noise + residual * torch.randn_like(x[:, :1])


def train_perceptron(
    x: np.ndarray, codes: np.ndarray, *, width: int, noise: float, borrowed: float, epochs: int, seed: int
) -> nn.Module:
    residuals = x - pd.DataFrame(x).groupby(codes).transform("mean").to_numpy()
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        network = nn.Sequential(nn.Linear(x.shape[1], width), nn.GELU(), nn.Linear(width, codes.max() + 1))
        plan = ClassifierPlan(network, 4e-3, _Jitter(residuals, noise, borrowed))
    plan.run(x, codes, batch=BATCH, epochs=epochs, seed=seed, name="Perceptron")
    return network
