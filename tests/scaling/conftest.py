import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A real Dask scheduler and two worker processes on loopback, started as docs/scaling.md starts them."""
    from distributed import Client

    folder = tmp_path_factory.mktemp("cluster")
    file, dask = folder / "scheduler.json", Path(sys.executable).with_name("dask")
    shared = ["--scheduler-file", file, "--host", "127.0.0.1", "--no-dashboard"]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    # The workers unpickle this folder's test functions by name.
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}

    def start(*words):
        return subprocess.Popen([dask, *words, *shared], cwd=folder, env=env, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", "0")]
    processes += [start("worker", "--nthreads", "1", "--no-nanny", "--memory-limit", "0") for _ in range(2)]
    try:
        with Client(scheduler_file=file, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            address = json.loads(file.read_text())["address"]
            yield SimpleNamespace(file=file, address=address, client=client, workers=processes[1:])
    finally:
        for process in processes:
            process.kill()
            process.wait()
