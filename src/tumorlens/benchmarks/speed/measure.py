"""The time and memory of a command, with every process that it starts."""

import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_LOOK_EVERY = 0.1  # seconds
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_gb: float
    stopped: bool  # at the time limit, so the true cost is higher


def measure(command: Sequence[str], folder: Path, limit: float = float("inf")) -> Cost:
    """Run `command` in `folder`, for at most `limit` seconds. A failure raises an error with its output."""
    done, stopped, sums = threading.Event(), threading.Event(), [0]

    def watch(root: psutil.Process) -> None:
        while not done.wait(_LOOK_EVERY):
            with suppress(psutil.Error):  # a process may end at any moment
                tree = [*root.children(recursive=True), root]
                sums.append(sum(member.memory_info().rss for member in tree))
                if time.perf_counter() - start > limit:
                    stopped.set()
                    for member in tree:
                        member.kill()

    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process:
            threading.Thread(target=watch, args=[psutil.Process(process.pid)], daemon=True).start()
            try:
                _, status, used = os.wait4(process.pid, 0)
            finally:
                done.set()
        seconds = time.perf_counter() - start
        if status and not stopped.is_set():
            log.seek(0)
            raise RuntimeError(f"{' '.join(command)} failed:\n{log.read()[-2000:]}")
    # The kernel's figure misses no brief peak, but is of one process, and starts from this one's.
    if used.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
        sums.append(used.ru_maxrss * _MAXRSS_UNIT)
    elif len(sums) == 1:
        sums.append(used.ru_maxrss * _MAXRSS_UNIT)  # too brief to be seen, so an upper bound
    return Cost(seconds, used.ru_utime + used.ru_stime, max(sums) / 1e9, stopped.is_set())
