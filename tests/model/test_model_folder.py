import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tumorlens import InputError, load_model
from tumorlens.datasets.files import TableDataset
from tumorlens.datasets.folders import ModelDataset
from tumorlens.model.folder import save_model

STORED = Path(__file__).with_name("stored")


def test_a_saved_model_predicts_the_same_and_holds_no_pickle(demo_model, new_cases, tmp_path):
    save_model(demo_model, tmp_path / "copy")
    pd.testing.assert_frame_equal(
        load_model(tmp_path / "copy").predict(new_cases[0]), demo_model.predict(new_cases[0])
    )
    assert {path.suffix for path in (tmp_path / "copy").glob("[!.]*")} == {".json", ".safetensors"}


@pytest.mark.parametrize(
    "folder", sorted(STORED.glob("format-*/*/")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_folders_of_every_released_format_still_open(folder):
    inputs = pd.read_csv(folder.parent / f"{folder.name}.input.csv", index_col=0)
    expected = pd.read_csv(folder.parent / f"{folder.name}.expected.csv")
    pd.testing.assert_frame_equal(load_model(folder).predict_proba(inputs), expected, atol=1e-4)


def edit(folder, **changes):
    manifest = json.loads((folder / "model.json").read_text()) | changes
    (folder / "model.json").write_text(json.dumps(manifest))


DAMAGE = {
    "not a model folder": lambda folder: (folder / "model.json").unlink(),
    "network.safetensors is missing": lambda folder: (folder / "network.safetensors").unlink(),
    "has changed": lambda folder: (folder / "network.safetensors").write_bytes(b"\0" * 64),
    "is damaged": lambda folder: (folder / "model.json").write_text('{"format_version": 1, "met'),
    "lacks": lambda folder: edit(folder, state={}),
    "upgrade tumorlens": lambda folder: edit(folder, format_version=99),
    "method 'os:system'": lambda folder: edit(folder, method="os:system"),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_damage_is_named(demo_model_folder, tmp_path, message):
    folder = shutil.copytree(demo_model_folder, tmp_path / "model")
    DAMAGE[message](folder)
    with pytest.raises(InputError, match=message):
        load_model(folder)


def versioned(kind, path):
    from kedro.io import Version

    return kind(filepath=str(path), version=Version(None, None))


def test_a_failed_save_does_not_become_the_latest_version(tmp_path, monkeypatch):
    table = pd.DataFrame({"a": [1]})
    versioned(TableDataset, tmp_path / "t.parquet").save(table)

    def fail(self, data, path):
        path.write_text("half")
        raise OSError("No space left on device")

    monkeypatch.setattr(TableDataset, "write", fail)
    with pytest.raises(Exception, match="No space"):
        versioned(TableDataset, tmp_path / "t.parquet").save(table + 1)
    pd.testing.assert_frame_equal(versioned(TableDataset, tmp_path / "t.parquet").load(), table)


def test_a_model_on_remote_storage_exists_once_its_manifest_does(demo_model, new_cases):
    import fsspec

    versioned(ModelDataset, "memory://store/model").save(demo_model)
    fsspec.filesystem("memory").pipe("/store/model/9999/model/network.safetensors", b"half")
    loaded = versioned(ModelDataset, "memory://store/model").load()
    pd.testing.assert_frame_equal(loaded.predict(new_cases[0]), demo_model.predict(new_cases[0]))
