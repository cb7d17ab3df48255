import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import optuna
import pandas as pd
import pytest

from tumorlens.compute.settings import Compute, using
from tumorlens.compute.tasks import run_parallel
from tumorlens.errors import InputError
from tumorlens.evaluation.baseline import LogisticBaseline
from tumorlens.evaluation.crossval import fit_fold, out_of_fold
from tumorlens.evaluation.search import tune
from tumorlens.evaluation.splits import patient_folds
from tumorlens.formats.expression import as_samples
from tumorlens.methods.hpaae.estimator import HpaaeClassifier

NETWORK = HpaaeClassifier(max_epochs=1, final_epochs=1)


@pytest.fixture(scope="module")
def task(demo):
    y = demo[1]["label"]
    return as_samples(demo[0]).values, y, patient_folds(y, None, 4)


@pytest.fixture(scope="module")
def in_process(task):
    return out_of_fold(NETWORK, *task)


def assert_same(table, expected):
    pd.testing.assert_frame_equal(table, expected, check_exact=True)


def test_folds_give_the_same_numbers_on_a_cluster_and_on_local_cores(cluster, task, in_process):
    for compute in (Compute(scheduler=cluster.address), Compute(workers=2)):
        with using(compute):
            assert_same(out_of_fold(NETWORK, *task), in_process)


def meet(folder, shared):
    """Returns only once two processes are inside at the same time."""
    (folder / str(os.getpid())).touch()
    deadline = time.monotonic() + 60
    while len(list(folder.iterdir())) < 2 and time.monotonic() < deadline:
        time.sleep(0.05)
    return os.getpid()


def test_tasks_that_share_large_data_still_spread_over_the_workers(cluster, tmp_path):
    data = bytes(50_000_000)
    with using(Compute(scheduler=str(cluster.file))):
        pids = run_parallel(meet, [(tmp_path, data)] * 2)
    assert set(pids) == {worker.pid for worker in cluster.workers}


def test_trials_on_a_cluster_share_one_study_and_equal_a_local_search(cluster, task, tmp_path):
    space = {"C": {"low": 1e-5, "high": 10.0, "log": True}}
    local = tune(LogisticBaseline(C=1.0), space, *task, n_trials=10)
    with using(Compute(scheduler=cluster.address)):
        spread = tune(LogisticBaseline(C=1.0), space, *task, n_trials=10, storage=tmp_path / "study.db")
    assert_same(spread.trials, local.trials)
    assert set(local.trials["state"]) == {"complete", "pruned"}
    (study,) = optuna.get_all_study_summaries(f"sqlite:///{tmp_path / 'study.db'}")
    assert study.n_trials == 10


def refuse():
    raise InputError("Too few patients.")


def test_a_task_s_error_reaches_the_caller(cluster):
    with using(Compute(scheduler=cluster.address)), pytest.raises(InputError, match="Too few patients"):
        run_parallel(refuse, [(), ()])


def test_kedro_sends_its_folds_to_the_named_scheduler(cluster, tmp_path):
    def scores(name, setting):
        params = f"data_root={tmp_path / name},pdac_study.algorithms=[ridge],{setting}"
        command = [Path(sys.executable).with_name("kedro"), "run", "--to-outputs", "pdac_fold_scores_table"]
        done = subprocess.run(
            [*command, "--params", params], cwd=Path(__file__).parents[2], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return pd.read_parquet(next((tmp_path / name).glob("*/pdac_fold_scores.parquet/*/*")))

    def executed():
        return sum(cluster.client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    local, before = scores("local", "compute.workers=1"), executed()
    assert_same(scores("cluster", f"compute.scheduler={cluster.address}"), local)
    assert executed() > before


def test_a_scheduler_that_is_not_there_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr("tumorlens.compute.cluster.CONNECT_SECONDS", 1)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            Compute(scheduler=f"tcp://127.0.0.1:{held.getsockname()[1]}").check()
    with pytest.raises(InputError, match="does not exist"):
        Compute(scheduler=str(tmp_path / "scheduler.json")).check()


def fit_or_die(flag, last, X, y, fold):
    if last and not flag.exists():
        flag.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return fit_fold(NETWORK, X, y, fold).probabilities


# Last, since it leaves the cluster one worker short.
def test_killing_a_worker_loses_nothing(cluster, task, in_process, tmp_path):
    X, y, folds = task
    with using(Compute(scheduler=cluster.address)):
        parts = run_parallel(fit_or_die, [(tmp_path / "killed", f is folds[-1], X, y, f) for f in folds])
    assert [worker.poll() for worker in cluster.workers].count(-signal.SIGKILL) == 1
    assert_same(pd.concat(parts).loc[X.index], in_process)
