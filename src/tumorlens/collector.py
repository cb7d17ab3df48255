"""Python's garbage collector, set for a process that is ours: the command line and ``kedro run``."""

import atexit
import gc


def collect_less_often() -> None:
    """Imports make many lasting objects, and searching them for cycles takes a quarter of a short run."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
