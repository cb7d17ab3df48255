"""What every training loop keeps and shows: its history, best weights, progress and checkpoints."""

import math
import time
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import ModelCheckpoint
from tqdm.auto import tqdm

CHECKPOINT_SECONDS = 20


class Record(pl.Callback):
    """Keeps the logged values and the best weights, and writes them to ``file`` at the end, if given."""

    def __init__(self, monitor: str | None, mode: str, seed: int, file: Path | None) -> None:
        self.file = file
        self.monitor, self.sign, self.seed = monitor, 1 if mode == "min" else -1, seed
        self.history: list[dict[str, float]] = []
        self.best = math.inf
        self.weights: dict[str, Any] = {}

    def on_train_epoch_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        # Seeding each epoch makes a resumed run equal to an unbroken one.
        torch.manual_seed(self.seed * 100_003 + trainer.current_epoch)

    def on_train_epoch_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        logged = {key: float(value) for key, value in trainer.callback_metrics.items()}
        self.history.append(logged)
        if self.monitor and self.sign * logged[self.monitor] < self.best:
            self.best = self.sign * logged[self.monitor]
            self.weights = {key: value.detach().cpu().clone() for key, value in module.state_dict().items()}

    def on_fit_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self.weights = self.weights or module.state_dict()
        if self.file and trainer.is_global_zero:
            # Given a path, torch hides a full disk behind an error of its own.
            with self.file.with_suffix(".part").open("wb") as part:
                torch.save(self.state_dict(), part)
            self.file.with_suffix(".part").replace(self.file)

    def state_dict(self) -> dict[str, Any]:
        return {"history": self.history, "best": self.best, "weights": self.weights}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update(state_dict)


class Progress(pl.Callback):
    """One bar over the epochs, where Lightning's own draws one for each."""

    def __init__(self, name: str) -> None:
        self.name = name

    def on_train_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        done, total = trainer.current_epoch, trainer.max_epochs
        hidden = None if trainer.is_global_zero else True
        self.bar = tqdm(desc=self.name, initial=done, total=total, unit="epoch", leave=False, disable=hidden)

    def on_train_epoch_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self.bar.set_postfix({key: float(value) for key, value in trainer.callback_metrics.items()}, False)
        self.bar.update()

    def on_train_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self.bar.close()


class Checkpoint(ModelCheckpoint):
    """Saves between epochs, but not after each: a large network takes longer to write than to train."""

    def __init__(self, file: Path) -> None:
        super().__init__(file.parent, file.stem, save_on_train_epoch_end=True, enable_version_counter=False)
        self.saved_at = time.time()

    def on_train_epoch_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        # All devices take part in a save, so one clock decides.
        due = trainer.strategy.broadcast(time.time() - self.saved_at >= CHECKPOINT_SECONDS)
        if due and not trainer.should_stop:
            super().on_train_epoch_end(trainer, module)
            self.saved_at = time.time()
