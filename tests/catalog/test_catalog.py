import shutil
import subprocess
import sys
from pathlib import Path

import fsspec
import numpy as np
import pandas as pd
import pytest
from kedro.config import OmegaConfigLoader
from kedro.io import DataCatalog

from tumorlens.pipeline_registry import register_pipelines

ROOT = Path(__file__).parents[2]
RELEASES = sorted(Path(__file__).with_name("stored").iterdir())


def catalog(root, **versions):
    conf = OmegaConfigLoader(
        ROOT / "conf", base_env="base", default_run_env="base", runtime_params={"data_root": str(root)}
    )
    return DataCatalog.from_config(conf["catalog"], **versions)


def kedro(root, *words, params="alpha=0.1"):
    command = [Path(sys.executable).with_name("kedro"), "run", *words]
    command += ["--params", f"data_root={root},compute.workers=1,{params}"]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize("root", RELEASES, ids=lambda root: root.name)
def test_datasets_of_every_release_still_open(root):
    stored = catalog(root)
    samples = stored.load("samples")
    assert samples.values.shape == (27, 50)
    assert samples.values.at["simulated-BRCA-001", "ABCB7"] == pytest.approx(6562.009)
    assert samples.checks.at["simulated-BRCA-001", "depth"] == 74699
    pd.testing.assert_frame_equal(stored.load("cohort_expression"), samples.values)
    np.testing.assert_allclose(stored.load("normalised_expression"), np.log1p(samples.values), rtol=1e-5)
    assert stored.load("cohort_split")["part"].value_counts().to_dict() == {"train": 18, "calibration": 9}
    assert stored.load("predictions").loc[0, ["label", "probability"]].tolist() == ["LUAD", 0.998546]
    assert stored.load("hpaae_loss_figure").startswith(b"\x89PNG")
    assert "Simulated" in stored.load("hpaae_study_report")


def test_a_stage_runs_alone_on_what_the_first_release_stored(tmp_path):
    root = shutil.copytree(RELEASES[0], tmp_path / "data")
    done = kedro(root, "--namespaces", "preprocessing")
    assert done.returncode == 0, done.stderr
    assert len(list(root.glob("03_primary/cohort_split.parquet/*"))) == 2
    pd.testing.assert_frame_equal(*(catalog(place).load("cohort_split") for place in (root, RELEASES[0])))


def test_load_versions_brings_back_an_earlier_model(tmp_path):
    for share in (0.2, 0.4):
        done = kedro(tmp_path, "--to-outputs", "pdac_model", params=f"split.calibration_share={share}")
        assert done.returncode == 0, done.stderr
    first, _ = sorted(path.name for path in tmp_path.glob("06_models/pdac/*"))
    earlier = catalog(tmp_path, load_versions={"pdac_model": first}).load("pdac_model").calibration.source
    assert earlier != catalog(tmp_path).load("pdac_model").calibration.source

    stage = "--namespaces", "uncertainty", "--load-versions"
    done = kedro(tmp_path, *stage, f"pdac_model:{first}", params="uncertainty_study.n_draws=5")
    assert done.returncode == 0, done.stderr
    assert f"calibrated on {earlier}" in catalog(tmp_path).load("uncertainty_study_report")
    assert "'pdac_model' has no stored version 2020" in kedro(tmp_path, *stage, "pdac_model:2020").stderr


def test_a_stage_without_its_stored_inputs_says_what_to_run(tmp_path):
    done = kedro(tmp_path, "--namespaces", "hpaae")
    assert "'cohort_expression', which is not stored" in done.stderr
    assert "Traceback" not in done.stdout + done.stderr


def test_the_public_environment_keeps_its_datasets_apart(new_project, demo_files):
    folder = new_project()
    command = [Path(sys.executable).with_name("kedro"), "run", "--env", "public", "--pipelines", "ingestion"]
    files = "expression={},labels={}".format(*demo_files)
    subprocess.run([*command, "--params", files], cwd=folder, check=True, capture_output=True)
    assert [path.name for path in (folder / "data").iterdir()] == ["public"]


def test_two_runs_in_one_folder_each_read_what_they_saved(tmp_path):
    runs = [catalog(tmp_path, save_version=version) for version in ("1", "2")]
    for number, run in enumerate(runs):
        run.save("own_table", pd.DataFrame({"run": [number]}))
    runs[0].release("own_table")
    assert [run.load("own_table").at[0, "run"] for run in runs] == [0, 1]
    assert catalog(tmp_path).load("own_table").at[0, "run"] == 1


@pytest.mark.parametrize("name", ["samples", "cohort_split"])
def test_an_upload_that_breaks_off_is_no_version(name, monkeypatch):
    root, data = f"memory://broken/{name}", catalog(RELEASES[0]).load(name)

    def half(self, source, target):
        self.pipe(target, Path(source).read_bytes()[:10])
        if "axes" in target or "cohort_split" in target:
            raise ConnectionError

    with monkeypatch.context() as patch, pytest.raises(Exception, match="Failed while saving"):
        patch.setattr(type(fsspec.filesystem("memory")), "put_file", half)
        catalog(root, save_version="2").save(name, data)
    assert not catalog(root).exists(name)
    catalog(root, save_version="1").save(name, data)
    assert catalog(root).get(name).resolve_load_version() == "1"


def test_collapsed_stages_show_only_their_end_products():
    loose = register_pipelines()["__default__"].outputs()
    assert {name for name in loose if not name.endswith(("_report", "_predictions"))} == {
        "normalised_expression"
    }
