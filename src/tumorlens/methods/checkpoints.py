"""Where interrupted training picks up again. A fit may run several loops; each gets the next file."""

import itertools
import logging
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from tumorlens.output import claim

log = logging.getLogger(__name__)

_files: ContextVar[Iterator[Path] | None] = ContextVar("checkpoint_files", default=None)


@contextmanager
def resumable(folder: Path) -> Iterator[None]:
    """Checkpoint the training loops inside, and clear up once they succeed.

    The caller names ``folder`` after the data and settings, so that no other fit can resume from it.
    """
    folder.parent.mkdir(parents=True, exist_ok=True)
    with claim(folder) as mine:
        if not mine:
            log.warning("Another run is fitting the same model, so this one keeps no checkpoints.")
            yield
            return
        if _tidy(folder):
            log.info("Resuming from %s.", folder)
        folder.mkdir(exist_ok=True)
        token = _files.set(folder / f"loop-{number}.ckpt" for number in itertools.count())
        try:
            yield
        finally:
            _files.reset(token)
            _tidy(folder)
        shutil.rmtree(folder, ignore_errors=True)


def next_checkpoint() -> Path | None:
    files = _files.get()
    return next(files) if files else None


def _tidy(folder: Path) -> bool:
    """Remove what a kill or a full disk cut short, and say whether any checkpoint is left."""
    for file in folder.glob("*"):
        # PyTorch writes zip files, whose index comes last.
        if not zipfile.is_zipfile(file):
            file.unlink()
    with suppress(OSError):
        folder.rmdir()
    return folder.exists()
