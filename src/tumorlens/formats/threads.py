"""Spread NumPy and Arrow work over a few threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import pyarrow as pa

In = TypeVar("In")
Out = TypeVar("Out")
_MAX_THREADS = 4  # beyond this, the Python between the calls is the limit


def map_in_order(work: Callable[[In], Out], items: Iterable[In], depth: int = 2) -> Iterator[Out]:
    """Like `Executor.map`, but works only `depth` items a thread ahead. Obeys OMP_NUM_THREADS."""
    rest = iter(items)
    first = list(islice(rest, 2))
    if len(first) < 2:  # a one-sample file is parsed in about the time that a thread takes to start
        yield from map(work, first)
        return
    threads = min(pa.cpu_count(), _MAX_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Out]] = deque()
        for item in chain(first, rest):
            pending.append(pool.submit(work, item))
            if len(pending) > depth * threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
