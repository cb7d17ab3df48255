import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real data, which is not part of the repository."""
    folder = Path(os.environ.get("TUMORLENS_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("real data is absent; set TUMORLENS_DATA to its folder")
    return folder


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
