"""Limits on threads, for tasks that share a machine and for work that is made of many small steps."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits


@contextmanager
def thread_limit(count: int) -> Iterator[None]:
    """Threads meet after every small step, so on a busy machine two are many times slower than one."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        with threadpool_limits(count):
            yield
    finally:
        torch.set_num_threads(before)
