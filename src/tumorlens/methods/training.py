"""The one Lightning set-up: devices, early stopping, progress and resuming. Import it only to train."""

import tempfile
import warnings
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import EarlyStopping

from tumorlens.compute.settings import current
from tumorlens.methods.callbacks import Checkpoint, Progress, Record
from tumorlens.methods.checkpoints import next_checkpoint
from tumorlens.methods.devices import hardware, silence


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
) -> pd.DataFrame:
    """Train ``module`` in place, leave it on the CPU, and return what it logged, one row an epoch.

    With ``validation``, the weights of the best epoch by ``monitor`` are kept, and training stops after
    ``patience`` epochs without gain. Inside ``checkpoints.resumable`` a killed run goes on where it was.
    """
    compute, checkpoint = current(), next_checkpoint()
    finished = checkpoint.with_suffix(".done") if checkpoint else None
    with ExitStack() as stack:
        if compute.devices > 1 and not finished:
            # Each device trains in a process of its own, and the result comes back through a file.
            finished = Path(stack.enter_context(tempfile.TemporaryDirectory()), "loop.done")
        record = Record(monitor if validation is not None else None, mode, seed, finished)
        if not (finished and finished.exists()):
            hooks = [record, Progress(name)]
            if validation is not None and patience is not None:
                hooks.append(EarlyStopping(monitor, min_delta, patience, mode=mode))
            if checkpoint:
                hooks.append(Checkpoint(checkpoint))
            stack.enter_context(warnings.catch_warnings())
            stack.enter_context(torch.random.fork_rng())
            silence()
            trainer = pl.Trainer(
                **hardware(compute),
                max_epochs=max_epochs,
                callbacks=hooks,
                logger=False,
                enable_checkpointing=checkpoint is not None,
                enable_progress_bar=False,
                enable_model_summary=False,
                num_sanity_val_steps=0,
            )
            resume = checkpoint if checkpoint and checkpoint.exists() else None
            trainer.fit(module, train, validation, ckpt_path=resume, weights_only=True)
        if finished:
            record.load_state_dict(torch.load(finished, "cpu", weights_only=True))
    module.load_state_dict(record.weights)
    module.cpu().eval()
    return pd.DataFrame(record.history).rename_axis("epoch")
