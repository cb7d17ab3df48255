"""The machines that work may use. They change how long it takes, so no model stores them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal

from tumorlens.bounds import Count


@dataclass(frozen=True)
class Compute:
    """docs/scaling.md describes each setting."""

    scheduler: str | None = None
    workers: Count | None = None
    threads: Count = 1
    accelerator: Literal["auto", "cpu", "gpu"] = "auto"
    devices: Count = 1

    def check(self) -> None:
        """Fail now if the scheduler does not answer, rather than when the first folds are due."""
        if self.scheduler:
            from tumorlens.compute.cluster import check_cluster

            check_cluster(self.scheduler)


# A library starts no processes until its caller asks; Kedro and the command line do ask.
_IN_PROCESS = Compute(workers=1)
_current = ContextVar("compute", default=_IN_PROCESS)


def current() -> Compute:
    return _current.get()


@contextmanager
def using(compute: Compute) -> Iterator[None]:
    token = _current.set(compute)
    try:
        yield
    finally:
        _current.reset(token)
