import os
import signal
import warnings
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import psutil
import pytest
import torch
from threadpoolctl import threadpool_info

from tumorlens.compute.settings import Compute, using
from tumorlens.compute.tasks import count_workers, run_parallel
from tumorlens.errors import InputError
from tumorlens.methods.checkpoints import next_checkpoint, resumable


def look_around():
    pools = {pool["num_threads"] for pool in threadpool_info()} | {torch.get_num_threads()}
    return os.getpid(), pools, run_parallel(os.getpid, [(), ()]), next_checkpoint()


@pytest.mark.parametrize("workers", [1, 2])
def test_a_task_has_one_thread_starts_no_process_and_sees_no_checkpoint(workers, tmp_path):
    with using(Compute(workers=workers)), resumable(tmp_path / "run"):
        seen = run_parallel(look_around, [()] * 3)
    for pid, pools, inner, checkpoint in seen:
        assert (pid == os.getpid()) == (workers == 1)
        assert (pools, inner, checkpoint) == ({1}, [pid, pid], None)


@pytest.mark.parametrize(
    ("compute", "n_tasks", "free_gib", "expected"),
    [
        (Compute(), 50, 100, 16),
        (Compute(threads=4), 50, 100, 4),
        (Compute(), 5, 100, 5),
        (Compute(), 50, 20, 3),
        (Compute(), 50, 2, 1),
        (Compute(workers=8), 50, 2, 8),
    ],
)
def test_workers_fit_the_cores_and_the_memory(monkeypatch, compute, n_tasks, free_gib, expected):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 16)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=free_gib * 2**30))
    one_gib = pd.DataFrame(np.broadcast_to(np.float32(0), (2**14, 2**14)), copy=False)
    assert count_workers(compute, [(one_gib,)] * n_tasks) == expected


def test_brief_work_starts_no_process_unasked():
    with using(Compute()):
        assert run_parallel(os.getpid, [(), ()], brief=True) == [os.getpid()] * 2


def test_a_worker_s_warning_reaches_the_caller_s_log(caplog):
    with using(Compute(workers=2)):
        run_parallel(warnings.warn, [("Few samples",), ("Few genes",)])
    assert "Few genes" in caplog.text


def test_a_killed_local_worker_gives_a_remedy():
    with using(Compute(workers=2)), pytest.raises(InputError, match="memory"):
        run_parallel(lambda: os.kill(os.getpid(), signal.SIGKILL), [(), ()])
