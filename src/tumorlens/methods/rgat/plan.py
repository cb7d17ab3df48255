"""Train a text classifier under Lightning, stopping early on macro-F1. Import it only to train."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import pytorch_lightning as pl
import torch
from sklearn.metrics import f1_score
from torch import Tensor, nn
from torch.nn import functional

from tumorlens.methods.batches import Batches
from tumorlens.methods.training import run_training

# Macro-F1 moves in steps and often ties on a small validation set; the loss then decides.
LOSS_TIE_BREAK = 0.01


class TextPlan(pl.LightningModule):
    """Cross-entropy and Adam. `pack` makes the network's input from a batch's tensors, less its labels."""

    def __init__(self, network: nn.Module, pack: Callable, learning_rate: float, weight_decay: float) -> None:
        super().__init__()
        self.network, self.pack = network, pack
        self.learning_rate, self.weight_decay = learning_rate, weight_decay
        self.validated: list[tuple[Tensor, Tensor]] = []

    def training_step(self, batch: Sequence[Tensor]) -> Tensor:
        loss = functional.cross_entropy(self.network(self.pack(batch[:-1])), batch[-1])
        self.log("train_loss", loss, on_step=False, on_epoch=True, batch_size=len(batch[-1]), sync_dist=True)
        return loss

    def validation_step(self, batch: Sequence[Tensor]) -> None:
        self.validated.append((self.network(self.pack(batch[:-1])), batch[-1]))

    def on_validation_epoch_end(self) -> None:
        logits, truth = (torch.cat(part).cpu() for part in zip(*self.validated, strict=True))
        self.validated.clear()
        loss = float(functional.cross_entropy(logits, truth))
        f1 = float(f1_score(truth.numpy(), logits.argmax(1).numpy(), average="macro"))
        self.log_dict({"val_loss": loss, "val_macro_f1": f1, "val_score": f1 - LOSS_TIE_BREAK * loss})

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(
            self.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True
        )


def train(
    plan: TextPlan,
    tensors: Sequence[Tensor],
    split: tuple[np.ndarray, np.ndarray],
    *,
    batch_size: int,
    max_epochs: int,
    patience: int,
    seed: int,
    name: str,
) -> pd.DataFrame:
    """Fit on one part of `split` and keep the best epoch on the other. The last tensor is the label."""
    fitting, checking = ([tensor[torch.from_numpy(rows)] for tensor in tensors] for rows in split)
    return run_training(
        plan,
        Batches(*fitting, size=batch_size, shuffle=True),
        Batches(*checking, size=4 * batch_size) if len(split[1]) else None,
        max_epochs=max_epochs,
        patience=patience,
        monitor="val_score",
        mode="max",
        min_delta=1e-3,
        seed=seed,
        name=name,
    )
