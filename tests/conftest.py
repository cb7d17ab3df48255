import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

ROOT = Path(__file__).parents[1]


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the manual's longer commands")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: runs only with --slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
        pytest.skip("add --slow to run it")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real data, which is not part of the repository."""
    folder = Path(os.environ.get("TUMORLENS_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("real data is absent; set TUMORLENS_DATA to its folder")
    return folder


NO_NETWORK = """
import sys

def refuse(event, args):
    # An address that is a path belongs to a socket between local processes.
    named = event in ("socket.getaddrinfo", "socket.gethostbyname")
    if named or (event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple)):
        with open({log!r}, "a") as log:
            print(event, args, file=log)
        raise OSError("The tests allow no network.")

sys.addaudithook(refuse)
"""


@pytest.fixture(scope="session")
def offline(tmp_path_factory):
    """Run a program to its end, and fail if it or a child so much as tries the network."""

    def run(*command, cwd, path=(), **variables):
        guard = tmp_path_factory.mktemp("guard")
        log = guard / "attempts"
        (guard / "sitecustomize.py").write_text(NO_NETWORK.format(log=str(log)))
        variables["PYTHONPATH"] = os.pathsep.join(map(str, [guard, *path]))
        variables["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        done = subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True)
        assert not log.exists(), f"It tried the network: {log.read_text()}"
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout

    return run


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    """Make a folder that Kedro takes for a fresh clone. The package is the installed one."""

    def make():
        folder = tmp_path_factory.mktemp("project")
        for name in ("conf/base", "conf/public", "notebooks"):
            shutil.copytree(ROOT / name, folder / name)
        for name in ("pyproject.toml", ".telemetry"):
            shutil.copy(ROOT / name, folder)
        for name in ("conf/local", "src"):
            (folder / name).mkdir()
        return folder

    return make


@pytest.fixture(scope="session")
def demo_run(new_project, offline):
    """A project after the README's ``kedro run``, and what that printed. It is shared, so only read it."""
    folder = new_project()
    return folder, offline("kedro", "run", cwd=folder)


@pytest.fixture(scope="session")
def demo():
    """Simulated counts (samples, genes) and their labels."""
    from tumorlens.sources.simulator import simulate_cohort

    return simulate_cohort(per_type=24, n_genes=400, types=("BRCA", "GBM", "KIRC", "LUAD", "LUSC", "NORMAL"))


@pytest.fixture(scope="session")
def demo_files(demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    demo[0].T.to_csv(folder / "counts.tsv", sep="\t")
    demo[1].to_csv(folder / "labels.tsv", sep="\t")
    return folder / "counts.tsv", folder / "labels.tsv"


@pytest.fixture(scope="session")
def cli():
    """Run the tumorlens command in this process, letting any exception other than its own exit through."""
    from click.testing import CliRunner

    from tumorlens.commands.main import main

    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="session")
def demo_model_folder(cli, demo_files, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained") / "model"
    quick = "--set", "max_epochs=3", "--set", "final_epochs=3"
    result = cli("train", "hpaae", demo_files[0], "--labels", demo_files[1], *quick, "--out", out)
    assert result.exit_code == 0, result.output
    return out


@pytest.fixture(scope="session")
def demo_model(demo_model_folder):
    from tumorlens import load_model

    return load_model(demo_model_folder)


@pytest.fixture(scope="session")
def new_cases():
    """Other patients of the demo model's classes."""
    from tumorlens.sources.simulator import simulate_cohort

    return simulate_cohort(8, 400, seed=1, types=("BRCA", "GBM", "KIRC", "LUAD", "LUSC", "NORMAL"))
