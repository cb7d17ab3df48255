import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from tumorlens import load_model
from tumorlens.methods.registry import METHODS, make_estimator
from tumorlens.pipeline_registry import STAGES, register_pipelines

ROOT = Path(__file__).parents[2]
QUICK = "hpaae.max_epochs=3,hpaae.final_epochs=3"


def run(program, *words, cwd=ROOT):
    command = [Path(sys.executable).with_name(program), "run", *words]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)


def latest(dataset):
    return max(dataset.iterdir()) / dataset.name


def test_kedro_trains_and_predicts_as_the_command_does(demo_files, demo_model, new_cases, tmp_path):
    files = f"expression={demo_files[0]},labels={demo_files[1]},data_root={tmp_path}"
    done = run("kedro", "--to-outputs", "hpaae_model", "--params", f"{files},{QUICK}")
    assert done.returncode == 0, done.stderr
    folder = latest(tmp_path / "06_models" / "hpaae")
    expected = demo_model.predict(new_cases[0])
    pd.testing.assert_frame_equal(load_model(folder).predict(new_cases[0]), expected, atol=1e-3)

    new_cases[0].T.to_csv(tmp_path / "new.csv")
    done = run(
        "tumorlens", "--pipeline", "predict", "--params", f"expression=new.csv,model={folder}", cwd=tmp_path
    )
    result = latest(tmp_path / "data" / "07_model_output" / "predictions")
    assert str(result / "report.html") in done.stdout
    assert list(pd.read_csv(result / "predictions.tsv", sep="\t")["label"]) == list(expected["label"])
    assert "telemetry" not in (done.stdout + done.stderr).lower()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ("expresion=x.csv", "Did you mean 'expression'?"),
        ("split.sed=1", "Did you mean 'split.seed'?"),
        ("hpaae.recipe=best", "'hpaae.recipe' is 'best'"),
        ("alpha=10", "'alpha' is 10"),
        ("expression=absent.csv,labels=absent.tsv", "absent.tsv"),
    ],
)
def test_bad_settings_and_files_stop_the_run_with_one_message(tmp_path, params, message):
    done = run("kedro", "--pipelines", "hpaae", "--params", f"{params},data_root={tmp_path}")
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stdout + done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", STAGES)
def test_each_pipeline_needs_nothing_but_parameters(name):
    assert all(dataset.startswith("params:") for dataset in register_pipelines()[name].inputs())


@pytest.mark.parametrize(
    "file", sorted(ROOT.glob("conf/*/parameters*.yml")), ids=lambda file: f"{file.parent.name}/{file.name}"
)
def test_method_settings_as_shipped_are_valid(file):
    blocks = yaml.safe_load(file.read_text())
    assert all(make_estimator(method, blocks[method]) for method in METHODS.keys() & blocks.keys())
