"""The hardware options of Lightning's trainer."""

import logging
import os
import warnings
from typing import Any

from pytorch_lightning.accelerators import CUDAAccelerator, MPSAccelerator
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy

from tumorlens.compute.settings import Compute
from tumorlens.errors import InputError

LOGGERS = ("pytorch_lightning", "lightning_fabric")


def hardware(compute: Compute) -> dict[str, Any]:
    gpus = CUDAAccelerator.auto_device_count() or int(MPSAccelerator.is_available())
    on_gpu = compute.accelerator == "gpu" or (compute.accelerator == "auto" and gpus > 0)
    if on_gpu and gpus < compute.devices:
        raise InputError(
            f"PyTorch finds {gpus} GPUs, and training was asked to use {compute.devices}. "
            "Ask for fewer devices, or for the accelerator 'cpu'."
        )
    return {
        "accelerator": "gpu" if on_gpu else "cpu",
        "devices": compute.devices,
        "strategy": _QuietDdp() if compute.devices > 1 else "auto",
        # Otherwise Lightning takes a Slurm job's tasks for its own devices, and refuses to start.
        "plugins": [LightningEnvironment()],
        "use_distributed_sampler": False,
    }


def silence() -> None:
    """Lightning announces its hardware and offers tips on every fit."""
    warnings.filterwarnings("ignore", module="|".join(LOGGERS))
    for name in LOGGERS:
        logging.getLogger(name).setLevel(logging.ERROR)


class _QuietDdp(DDPStrategy):
    def __init__(self) -> None:
        # Plain DDP would start the user's whole command again for each device. The buffers hold the cohort,
        # which is too large to send at every step, and a recipe may leave a head unused.
        super().__init__(start_method="spawn", broadcast_buffers=False, find_unused_parameters=True)
        # Where no head is unused, PyTorch would warn of that.
        os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The first code of ours that a device's process runs."""
        silence()
        super().__setstate__(state)
