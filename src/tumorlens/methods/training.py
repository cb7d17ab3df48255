"""The one Lightning set-up: device, early stopping, progress and resuming. Import it only to train."""

import logging
import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, Literal

import pandas as pd
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint
from tqdm.auto import tqdm

from tumorlens.methods.checkpoints import next_checkpoint

CHECKPOINT_EVERY = timedelta(seconds=20)


class Batches:
    """Slices of tensors that share their first axis: far quicker than a DataLoader's row-by-row collation."""

    def __init__(self, *tensors: torch.Tensor, size: int, shuffle: bool = False) -> None:
        self.tensors, self.size, self.shuffle = tensors, size, shuffle

    def __len__(self) -> int:
        return math.ceil(len(self.tensors[0]) / self.size)

    def __iter__(self) -> Iterator[tuple[torch.Tensor, ...]]:
        n = len(self.tensors[0])
        order = torch.randperm(n) if self.shuffle else torch.arange(n)
        # Even sizes, so that no step rests on a last batch of one or two rows.
        for rows in order.tensor_split(len(self)):
            yield tuple(tensor[rows] for tensor in self.tensors)


def annealed(optimizer: torch.optim.Optimizer, trainer: pl.Trainer) -> dict[str, Any]:
    """What ``configure_optimizers`` returns for a rate that falls in a straight line to zero."""
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, int(trainer.estimated_stepping_batches))
    return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}


def run_training(
    module: pl.LightningModule,
    train: Iterable[Any],
    validation: Iterable[Any] | None = None,
    *,
    max_epochs: int,
    patience: int | None = None,
    monitor: str = "val_loss",
    mode: Literal["min", "max"] = "min",
    min_delta: float = 0.0,
    seed: int = 0,
    name: str = "Training",
    callbacks: Sequence[pl.Callback] = (),
) -> pd.DataFrame:
    """Train ``module`` in place, leave it on the CPU, and return what it logged, one row an epoch.

    With ``validation``, the weights of the best epoch by ``monitor`` are kept, and training stops after
    ``patience`` epochs without gain. Inside ``checkpoints.resumable`` a killed run goes on where it was.
    """
    record = _Record(monitor if validation is not None else None, mode, seed)
    checkpoint = next_checkpoint()
    finished = checkpoint.with_suffix(".done") if checkpoint else None
    if finished and finished.exists():
        record.load_state_dict(torch.load(finished, weights_only=True))
    else:
        hooks = [record, _Progress(name), *callbacks]
        if validation is not None and patience is not None:
            hooks.append(EarlyStopping(monitor, min_delta, patience, mode=mode))
        if checkpoint:
            hooks.append(_Checkpoint(checkpoint.parent, checkpoint.stem))
        with _quiet(), torch.random.fork_rng():
            trainer = pl.Trainer(
                max_epochs=max_epochs,
                devices=1,
                callbacks=hooks,
                logger=False,
                enable_checkpointing=checkpoint is not None,
                enable_progress_bar=False,
                enable_model_summary=False,
                num_sanity_val_steps=0,
            )
            resume = checkpoint if checkpoint and checkpoint.exists() else None
            trainer.fit(module, train, validation, ckpt_path=resume, weights_only=True)
        record.weights = record.weights or module.state_dict()
        if finished:
            torch.save(record.state_dict(), finished.with_suffix(".part"))
            finished.with_suffix(".part").replace(finished)
    module.load_state_dict(record.weights)
    module.cpu().eval()
    return pd.DataFrame(record.history).rename_axis("epoch")


class _Record(pl.Callback):
    """Keeps the logged values and the best weights."""

    def __init__(self, monitor: str | None, mode: str, seed: int) -> None:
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

    def state_dict(self) -> dict[str, Any]:
        return {"history": self.history, "best": self.best, "weights": self.weights}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update(state_dict)


class _Progress(pl.Callback):
    """One bar over the epochs, where Lightning's own draws one for each."""

    def __init__(self, name: str) -> None:
        self.name = name

    def on_train_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        done, total = trainer.current_epoch, trainer.max_epochs
        self.bar = tqdm(desc=self.name, initial=done, total=total, unit="epoch", leave=False, disable=None)

    def on_train_epoch_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self.bar.set_postfix({key: float(value) for key, value in trainer.callback_metrics.items()}, False)
        self.bar.update()

    def on_train_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self.bar.close()


class _Checkpoint(ModelCheckpoint):
    """Saves between epochs, but not after each: a large network takes longer to write than to train."""

    def __init__(self, folder: Any, name: str) -> None:
        super().__init__(folder, name, save_on_train_epoch_end=True, enable_version_counter=False)
        self.saved_at = pd.Timestamp.now()

    def on_train_epoch_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        if not trainer.should_stop and pd.Timestamp.now() - self.saved_at >= CHECKPOINT_EVERY:
            super().on_train_epoch_end(trainer, module)
            self.saved_at = pd.Timestamp.now()


@contextmanager
def _quiet() -> Iterator[None]:
    """Lightning announces its hardware and offers tips on every fit."""
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        try:
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)
