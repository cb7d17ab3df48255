"""Real processes that are interrupted, run out of disk, or meet in one folder."""

import contextvars
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tumorlens import load_model
from tumorlens.methods.checkpoints import next_checkpoint, resumable

QUICK = "--set", "max_epochs=2", "--set", "final_epochs=2"
# The first stage ends at once and leaves a checkpoint. The second goes on until it is stopped.
ENDLESS = "--set", "max_epochs=2", "--set", "final_epochs=1000000"


@pytest.fixture
def start(tmp_path):
    """Start tumorlens in an empty folder. ``room`` is the most bytes that a file may hold."""
    started = []

    def start(*words, room=None):
        def prepare():
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            if room:
                resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

        command = [Path(sys.executable).with_name("tumorlens"), *map(str, words)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        started.append(subprocess.Popen(command, cwd=tmp_path, preexec_fn=prepare, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def train(demo_files):
    return "train", "hpaae", demo_files[0], "--labels", demo_files[1], "--out", "model"


@pytest.fixture
def predict(demo_files, demo_model_folder):
    return "predict", demo_files[0], "--model", demo_model_folder, "--out", "out", "--force"


@pytest.fixture
def kedro(demo_files):
    files = f"expression={demo_files[0]},labels={demo_files[1]},hpaae.max_epochs=2"
    return lambda more: ("run", "--to-outputs", "hpaae_model", "--params", f"{files},{more}")


def ending(process):
    """The exit code and the last line."""
    output = process.communicate(timeout=180)[0]
    assert "Traceback" not in output
    return process.returncode, output.strip().splitlines()[-1]


def wait_for(folder, pattern, process):
    deadline = time.monotonic() + 180
    while not any(folder.glob(pattern)):
        assert process.poll() is None, process.stdout.read()
        assert time.monotonic() < deadline
        time.sleep(0.01)


def files(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_prediction_leaves_the_earlier_one(cli, start, predict, tmp_path, number):
    cli(*predict[:-2], tmp_path / "out")
    before, process = files(tmp_path), start(*predict)
    wait_for(tmp_path, ".out.partial/new", process)
    process.send_signal(number)
    assert ending(process) == (128 + number, "Interrupted. Nothing was written to out.")
    assert files(tmp_path) == before


def test_training_keeps_others_out_survives_ctrl_c_and_a_kill(start, train, tmp_path):
    first = start(*train, *ENDLESS)
    wait_for(tmp_path, ".model.checkpoints/*/*.done", first)
    code, message = ending(start(*train, *ENDLESS))
    assert code == 1
    assert "Another run is writing to model" in message

    first.send_signal(signal.SIGINT)
    code, message = ending(first)
    assert code == 130
    assert message.startswith("Interrupted. Nothing was written to model.")
    assert [path.name for path in tmp_path.iterdir()] == [".model.checkpoints"]

    again = start(*train, *ENDLESS)
    assert any(line.startswith("Resuming from") for line in again.stdout)
    again.kill()
    again.wait()
    assert ending(start(*train, *QUICK)) == (0, "Model: model")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_full_disk_gives_one_message_and_leaves_nothing(start, train, predict, tmp_path):
    for process in (start(*predict, room=4000), start(*train, *QUICK, room=4000)):
        code, message = ending(process)
        assert code == 1
        assert message.startswith("Error: File too large. Free some space")
    assert not files(tmp_path)


def test_a_checkpoint_that_was_cut_short_is_not_resumed_from(tmp_path):
    with pytest.raises(KeyboardInterrupt), resumable(tmp_path / "fit"):
        raise KeyboardInterrupt
    (tmp_path / "fit").mkdir()
    (tmp_path / "fit" / "loop-0.ckpt").write_bytes(b"PK\x03\x04 and no more")
    with resumable(tmp_path / "fit"):
        assert not next_checkpoint().exists()


def test_of_two_equal_fits_only_the_first_uses_the_checkpoints(tmp_path):
    def second():
        with resumable(tmp_path / "fit"):
            return next_checkpoint()

    with resumable(tmp_path / "fit"):
        assert contextvars.Context().run(second) is None
        assert next_checkpoint().parent.is_dir()


def test_a_kedro_run_finishes_beside_another_that_is_then_terminated(start, kedro, tmp_path):
    slow = start(*kedro("hpaae.final_epochs=1000000"))
    quick = start(*kedro("hpaae.final_epochs=2"))
    assert ending(quick)[0] == 0
    wait_for(tmp_path, "data/checkpoints/*/*.done", slow)
    slow.terminate()
    code, message = ending(slow)
    assert code == 143
    assert message.startswith("Interrupted. The datasets saved so far are whole.")
    (model,) = tmp_path.glob("data/06_models/hpaae/*/*")
    assert load_model(model).estimator.final_epochs == 2


def test_a_full_disk_under_kedro_leaves_no_half_dataset(start, kedro, tmp_path):
    code, message = ending(start(*kedro("hpaae.final_epochs=2"), room=100_000))
    assert code == 1
    assert message.startswith("Error: File too large. Free some space")
    assert not list(tmp_path.glob("data/01_raw/samples/*/*"))
