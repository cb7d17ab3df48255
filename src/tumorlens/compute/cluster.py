"""Tasks on a Dask cluster. It needs the `cluster` extra."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tumorlens import __version__
from tumorlens.errors import InputError

try:
    import cloudpickle
    from distributed import Client, KilledWorker, as_completed
    from distributed.comm import resolve_address
except ImportError as error:
    raise InputError("A Dask scheduler needs an extra: pip install 'tumorlens[cluster]'") from error

log = logging.getLogger(__name__)

CONNECT_SECONDS = 10


@contextmanager
def connected(scheduler: str) -> Iterator[Client]:
    """``scheduler`` is an address, or the JSON file that ``dask scheduler --scheduler-file`` wrote."""
    is_file = scheduler.endswith(".json")
    # Dask would wait for ever for the file to appear.
    if is_file and not Path(scheduler).is_file():
        raise InputError(f"The scheduler file {scheduler} does not exist. Start the scheduler first.")
    place = {"scheduler_file" if is_file else "address": scheduler}
    try:
        if not is_file:
            resolve_address(scheduler)  # a client would time out on an address that is merely malformed
        client = Client(**place, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler} ({error}). Give its address, as in tcp://HOST:8786, "
            "or leave the setting out to use this machine."
        ) from error
    with client:
        yield client


def check_cluster(scheduler: str) -> None:
    with connected(scheduler) as client:
        threads = client.nthreads()
    log.info("The Dask scheduler has %d workers.", len(threads))
    if max(threads.values(), default=1) > 1:
        log.warning("A worker runs one task at a time, so start more of them, each with --nthreads 1.")


def run_on_cluster(
    scheduler: str, function: Callable[..., Any], calls: Sequence[tuple[Any, ...]]
) -> Iterator[tuple[int, Any]]:
    """Each call's number and result, as they finish."""
    with connected(scheduler) as client, warnings.catch_warnings():
        if not client.nthreads():
            log.warning("Waiting for a worker to join %s.", scheduler)
        # Scattered data would die with its worker. Data in a task stays with the scheduler, which can
        # send it again. Each object goes once, however many calls share it.
        warnings.filterwarnings("ignore", "Sending large graph")
        parts = {id(part): part for call in calls for part in (function, *call)}
        sent = {key: client.submit(bytes, cloudpickle.dumps(part), pure=False) for key, part in parts.items()}
        numbers = {
            client.submit(_run, __version__, *(sent[id(part)] for part in (function, *call)), pure=False): n
            for n, call in enumerate(calls)
        }
        try:
            for future in as_completed(numbers, loop=client.loop):
                yield numbers.pop(future), future.result()
        except KilledWorker as error:
            raise InputError(
                "A task killed each worker that took it, most likely for want of memory. Give workers more."
            ) from error


def _run(version: str, *parts: bytes) -> Any:
    if version != __version__:
        raise InputError(f"A worker has tumorlens {__version__}, but this is {version}. Install one on all.")
    function, *arguments = map(cloudpickle.loads, parts)
    return function(*arguments)
