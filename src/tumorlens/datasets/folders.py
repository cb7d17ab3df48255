"""Datasets that are folders: samples, models and prediction results."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from kedro_datasets._typing import JSONPreview, TablePreview
from safetensors.numpy import load_file, save_file

from tumorlens.datasets.atomic import AtomicDataset
from tumorlens.datasets.files import table_preview
from tumorlens.formats.samples import Samples
from tumorlens.model.folder import MANIFEST, read_model, write_model
from tumorlens.reporting.results import write_result

if TYPE_CHECKING:
    from tumorlens.model.model import Model
    from tumorlens.model.result import Result


class MatrixDataset(AtomicDataset):
    """A float32 frame of samples by genes. Parquet is slow with tens of thousands of columns."""

    manifest = "axes.json"

    def read(self, path: Path) -> pd.DataFrame:
        axes = json.loads((path / "axes.json").read_text(encoding="utf-8"))
        values = load_file(path / "values.safetensors")["values"]
        return pd.DataFrame(values, pd.Index(axes["samples"], name="sample_id"), axes["genes"], copy=False)

    def write(self, data: pd.DataFrame, path: Path) -> None:
        save_file({"values": np.ascontiguousarray(data.to_numpy(np.float32))}, path / "values.safetensors")
        axes = {"samples": list(data.index), "genes": list(data.columns)}
        (path / "axes.json").write_text(json.dumps(axes), encoding="utf-8")

    def preview(self, nrows: int = 10) -> TablePreview:
        return table_preview(self.load(), nrows)


class SamplesDataset(MatrixDataset):
    """``Samples``: a matrix with its input checks."""

    def read(self, path: Path) -> Samples:
        return Samples(super().read(path), pd.read_parquet(path / "checks.parquet"))

    def write(self, data: Samples, path: Path) -> None:
        data.checks.to_parquet(path / "checks.parquet")
        super().write(data.values, path)

    def preview(self, nrows: int = 10) -> TablePreview:
        return table_preview(self.load().checks, nrows)


class ModelDataset(AtomicDataset):
    """A model folder, the same as ``tumorlens train`` writes."""

    manifest = MANIFEST

    def read(self, path: Path) -> "Model":
        return read_model(path)

    def write(self, data: "Model", path: Path) -> None:
        write_model(data, path)

    def preview(self) -> JSONPreview:
        with self._local_copy() as path:
            manifest = json.loads((path / MANIFEST).read_text(encoding="utf-8"))
        return JSONPreview(json.dumps({key: manifest[key] for key in ("method", "card", "settings")}))


class ResultDataset(AtomicDataset):
    """Saves a (result, model) pair as the folder of ``tumorlens predict``, and loads its predictions."""

    manifest = "report.html"

    def read(self, path: Path) -> pd.DataFrame:
        table = pd.read_csv(path / "predictions.tsv", sep="\t", dtype=str, keep_default_na=False)
        return table.assign(
            **{name: pd.to_numeric(table[name]) for name in ("probability", "subtype_probability")}
        )

    def write(self, data: tuple["Result", "Model"], path: Path) -> None:
        write_result(*data, path)

    def preview(self, nrows: int = 10) -> TablePreview:
        return table_preview(self.load(), nrows)

    @property
    def saved_page(self) -> str | None:
        return self.saved_to and f"{self.saved_to}/report.html"
