"""How a run ends when it is interrupted or the disk fills: with one message, after clearing up."""

import errno
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from tumorlens.errors import InputError

# The last is SQLite's wording.
_NO_ROOM = (*map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)), "database or disk is full")


@contextmanager
def stop_on_signals(note: str) -> Iterator[None]:
    """Make Ctrl-C and a scheduler's SIGTERM print ``note`` and unwind, with the shell's usual exit code."""

    def stop(number: int, frame: object) -> None:
        # print() fails if the signal came during another print.
        os.write(2, f"\nInterrupted. {note}\n".encode())
        # Lightning and click would each catch a KeyboardInterrupt, and exit with 1.
        raise SystemExit(128 + number)

    # A job started in the background has Ctrl-C switched off, and keeps it so.
    heeded = (
        number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) != signal.SIG_IGN
    )
    earlier = {number: signal.signal(number, stop) for number in heeded}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def lack_of_room(error: BaseException | None) -> str:
    """The system's words, if a full disk or quota lies behind ``error``; else empty.

    Kedro, safetensors and XGBoost each raise an error of their own, and keep only those words.
    """
    while error is not None and not isinstance(error, InputError):  # which names its own remedy
        if found := next((words for words in _NO_ROOM if words in str(error)), ""):
            return found
        error = error.__cause__ or error.__context__
    return ""
