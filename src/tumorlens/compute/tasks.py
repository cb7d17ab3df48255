"""The one door to parallel work. A task gives the same numbers wherever it runs."""

import contextvars
import io
import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import redirect_stderr
from dataclasses import replace
from typing import Any, TypeVar

import joblib
import pandas as pd
import psutil
from tqdm.auto import tqdm

from tumorlens.compute.settings import Compute, current, using
from tumorlens.errors import InputError

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Task = tuple[Any, ...]
# A worker holds its libraries and, while it fits, about five copies of its data.
WORKER_BYTES, COPIES = 2**30, 5
LOG_EVERY = 30
# Seeds and thread limits belong to the whole process, so a worker with several threads takes turns.
_TURN = threading.Lock()


def run_parallel(
    function: Callable[..., Result],
    tasks: Iterable[Task],
    description: str = "Fitting",
    *,
    brief: bool = False,
) -> list[Result]:
    """``function(*task)`` for each task, in order. Tasks that a task starts run in its own process.

    ``brief`` work would not repay the seconds that local workers take to start, unless they were asked for.
    """
    compute, tasks = current(), list(tasks)
    inside = replace(compute, scheduler=None, workers=1, devices=1)
    calls: list[Task] = [(inside, function, *task) for task in tasks]
    finished: Iterable[tuple[int, tuple[Result, str]]]
    if compute.scheduler:
        from tumorlens.compute.cluster import run_on_cluster

        finished = run_on_cluster(compute.scheduler, _in_worker, calls)
    elif (workers := count_workers(compute, tasks)) > 1 and (compute.workers or not brief):
        finished = _run_on_cores(calls, workers, compute.threads)
    else:
        finished = enumerate((_isolated(*call), "") for call in calls)

    results, logged = {}, time.monotonic()
    bar = tqdm(finished, description, total=len(tasks), leave=False, disable=None)
    for number, (result, warnings) in bar:
        results[number] = result
        if warnings:
            log.warning(warnings)
        if bar.disable and time.monotonic() - logged > LOG_EVERY:
            log.info("%s: %d of %d done.", description, len(results), len(tasks))
            logged = time.monotonic()
    return [results[number] for number in range(len(tasks))]


def count_workers(compute: Compute, tasks: Sequence[Task]) -> int:
    """As many as were asked for, or else as fit in this process's share of the cores and in free memory."""
    if len(tasks) < 2:
        return 1
    if compute.workers:
        return min(compute.workers, len(tasks))
    data = sum(part.size * 4 for part in tasks[0] if isinstance(part, pd.DataFrame))
    by_memory = psutil.virtual_memory().available // (WORKER_BYTES + COPIES * data)
    return max(1, min(len(tasks), joblib.cpu_count() // compute.threads, by_memory))


def _run_on_cores(calls: Sequence[Task], workers: int, threads: int) -> Iterator[tuple[int, Any]]:
    # Large arrays reach the workers as one mapped file, which each may change for itself alone.
    with joblib.parallel_config("loky", inner_max_num_threads=threads, mmap_mode="c"):
        pool = joblib.Parallel(workers, return_as="generator", batch_size=1)
    try:
        yield from enumerate(pool(joblib.delayed(_in_worker)(*call) for call in calls))
    except BrokenExecutor as error:
        raise InputError(
            f"One of {workers} worker processes was killed, most likely for want of memory. "
            "Ask for fewer, with --params compute.workers=N or --workers N."
        ) from error


def _in_worker(*call: Any) -> tuple[Any, str]:
    """The result and the task's warnings. Workers' progress bars would overwrite each other."""
    with _TURN, redirect_stderr(io.StringIO()) as warnings:
        return _isolated(*call), warnings.getvalue().strip()


def _isolated(compute: Compute, function: Callable[..., Result], *arguments: Any) -> Result:
    """Sums depend on the number of threads, so that is fixed. The caller's checkpoints are out of reach."""
    from tumorlens.compute.threads import thread_limit

    def run() -> Result:
        with using(compute), thread_limit(compute.threads):
            return function(*arguments)

    return contextvars.Context().run(run)
