"""Where interrupted training picks up again. A fit may run several loops; each gets the next file."""

import itertools
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_files: ContextVar[Iterator[Path] | None] = ContextVar("checkpoint_files", default=None)


@contextmanager
def resumable(folder: Path) -> Iterator[None]:
    """Checkpoint the training loops inside, and clear up once they succeed.

    The caller names ``folder`` after the data and settings, so that no other fit can resume from it.
    """
    folder.mkdir(parents=True, exist_ok=True)
    token = _files.set(folder / f"loop-{number}.ckpt" for number in itertools.count())
    try:
        yield
    finally:
        _files.reset(token)
    shutil.rmtree(folder, ignore_errors=True)


def next_checkpoint() -> Path | None:
    files = _files.get()
    return next(files) if files else None
