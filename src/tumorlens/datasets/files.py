"""Datasets of one file each, with previews for kedro viz."""

import base64
import json
from pathlib import Path
from typing import Any

import pandas as pd
from kedro_datasets._typing import ImagePreview, TablePreview

from tumorlens.datasets.atomic import AtomicDataset


def table_preview(table: pd.DataFrame, nrows: int = 10) -> TablePreview:
    corner = table.iloc[:nrows, :12]
    if any(corner.index.names):
        corner = corner.reset_index(allow_duplicates=True)
    return TablePreview(json.loads(corner.to_json(orient="split", double_precision=4)))


class TableDataset(AtomicDataset):
    """A data frame and its index, as Parquet."""

    def read(self, path: Path) -> pd.DataFrame:
        return pd.read_parquet(path)

    def write(self, data: pd.DataFrame, path: Path) -> None:
        data.to_parquet(path)

    def preview(self, nrows: int = 10) -> TablePreview:
        return table_preview(self.load(), nrows)


class FigureDataset(AtomicDataset):
    """Saves a matplotlib figure or the bytes of a PNG, and loads the bytes."""

    def read(self, path: Path) -> bytes:
        return path.read_bytes()

    def write(self, data: Any, path: Path) -> None:
        from tumorlens.reporting.study import png_bytes

        path.write_bytes(data if isinstance(data, bytes) else png_bytes(data))

    def preview(self) -> ImagePreview:
        return ImagePreview(base64.b64encode(self.load()).decode("ascii"))


class ReportDataset(AtomicDataset):
    """An HTML page. Its path is printed when the run ends."""

    def read(self, path: Path) -> str:
        return path.read_text(encoding="utf-8")

    def write(self, data: str, path: Path) -> None:
        path.write_text(data, encoding="utf-8")

    @property
    def save_folder(self) -> str:
        folder = str(self._get_save_path().parent)
        return folder if self._protocol == "file" else self._fs.unstrip_protocol(folder)

    @property
    def saved_page(self) -> str | None:
        return self.saved_to
