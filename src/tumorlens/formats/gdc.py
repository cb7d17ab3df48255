"""The GDC's sample sheets and cart metadata, as a source of sample ids and labels."""

import json
import re
from pathlib import Path
from typing import Any

import pandas as pd

from tumorlens.errors import InputError
from tumorlens.formats.barcodes import parse_barcode
from tumorlens.formats.tables import read_table, read_text

_COLUMNS = ["sample_id", "label", "patient", "project", "sample_type", "file_id", "file_name"]
_EXPRESSION = "Gene Expression Quantification"
_SHEET_NAME = re.compile(
    r".*sample_?sheet.*\.(tsv|csv|txt)|metadata\.(cart|repository|cohort).*\.json", re.IGNORECASE
)


def find_sheets(folder: Path) -> list[Path]:
    """The sample sheets and cart metadata that lie in a data folder, sheets last."""
    found = (path for path in folder.iterdir() if _SHEET_NAME.fullmatch(path.name))
    return sorted(found, key=lambda path: (path.suffix != ".json", path.name))


def read_gdc_files(path: Path) -> pd.DataFrame | None:
    """One row for each expression file that `path` lists, or None if it is not from the GDC."""
    if path.name.lower().removesuffix(".gz").endswith(".json"):
        return _from_cart(path)
    return from_sample_sheet(read_table(path))


def from_sample_sheet(table: pd.DataFrame) -> pd.DataFrame | None:
    """As `read_gdc_files`, for a table in the layout of before or after March 2025."""
    if not {"File ID", "File Name", "Sample ID", "Project ID"} <= set(table.columns):
        return None
    rows = []
    for row in table.to_dict("records"):
        if row.get("Data Type", _EXPRESSION) == _EXPRESSION:
            # A file made from several portions lists each: "C3L-00001-01, C3L-00001-02".
            cell = {name: text.split(", ")[0] for name, text in row.items()}
            kind = cell.get("Sample Type") or " ".join(
                cell.get(name, "") for name in ("Tumor Descriptor", "Tissue Type")
            )
            kind = kind.replace("Not Applicable", "").strip()
            names = ("Sample ID", "Case ID", "Project ID", "File ID", "File Name")
            sample, patient, project, file_id, file_name = (cell.get(n, "") for n in names)
            rows.append(_row(sample, patient, project, kind, file_id, file_name))
    return _table(rows)


def _from_cart(path: Path) -> pd.DataFrame:
    try:
        files = json.loads(read_text(path))
        return _table(
            [_cart_row(file) for file in files if file.get("data_type", _EXPRESSION) == _EXPRESSION]
        )
    except (json.JSONDecodeError, RecursionError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path.name} is not the metadata of a GDC cart ({error!r}). Download it again "
            "from the cart's Metadata button, or use the sample sheet."
        ) from error


def _cart_row(file: dict[str, Any]) -> list[str]:
    aliquot = file["associated_entities"][0]
    case = (file.get("cases") or [{}])[0]
    project = case.get("project", {}).get("project_id", "")
    sample, patient, kind = aliquot["entity_submitter_id"], aliquot.get("case_id", ""), ""
    if barcode := parse_barcode(sample):
        sample, patient, kind = barcode.sample, barcode.patient, "Normal" if barcode.is_normal else ""
        # Carts do not usually name the project, but the barcode gives it away.
        project = project or (barcode.cohort and f"TCGA-{barcode.cohort}")
    return _row(sample, patient, project, kind, file["file_id"], file["file_name"])


def _row(sample: str, patient: str, project: str, kind: str, file_id: str, file_name: str) -> list[str]:
    label = "NORMAL" if "normal" in kind.lower() else project.removeprefix("TCGA-")
    return [sample, label, patient, project, kind, file_id, file_name]


def _table(rows: list[list[str]]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=_COLUMNS, dtype=object).drop_duplicates("file_id")
    again = table["sample_id"].duplicated(keep=False)  # one sample, sequenced twice
    table.loc[again, "sample_id"] += "_" + table.loc[again, "file_id"].str[:8]
    return table
