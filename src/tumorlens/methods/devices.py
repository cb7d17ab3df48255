"""The hardware options of Lightning's trainer."""

import logging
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
            f"Training was asked to use {compute.devices} GPUs, but PyTorch finds {gpus}. "
            "Ask for fewer devices, or for the accelerator 'cpu'."
        )
    return {
        "accelerator": "gpu" if on_gpu else "cpu",
        "devices": compute.devices,
        # Plain DDP would start the user's whole command again for each device. The buffers hold the cohort,
        # which is too large to send at every step, and a recipe may leave a head unused.
        "strategy": _QuietDdp(start_method="spawn", broadcast_buffers=False, find_unused_parameters=True)
        if compute.devices > 1
        else "auto",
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
    def setup_environment(self) -> None:
        silence()
        super().setup_environment()
