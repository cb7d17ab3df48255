"""Read a table that describes samples: their labels, patients and cohorts."""

from pathlib import Path

import pandas as pd

from tumorlens.errors import InputError
from tumorlens.formats.gdc import from_sample_sheet, read_gdc_files
from tumorlens.formats.tables import read_table

_ID_COLUMNS = ("sample_id", "sampleid", "sample", "")  # "" is R's and pandas' row names
_MISSING = ("NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", "null")


def read_labels(path: str | Path) -> pd.DataFrame:
    """As `read_sample_table`, but there must be a `label` column with at least one label."""
    table = read_sample_table(path)
    name = Path(path).name
    if "label" not in table:
        raise InputError(
            f"{name} has no column named label; it has {_listed(['sample_id', *table.columns])}. "
            "Name the column of classes label."
        )
    if not table["label"].any():
        raise InputError(f"{name} gives no sample a label. Fill in its label column.")
    return table


def read_sample_table(path: str | Path) -> pd.DataFrame:
    """A table indexed by `sample_id`, as text, with lower-case column names.

    `label` and `patient` are "" where missing. A GDC sample sheet or cart metadata gives `label`,
    `patient`, `project`, `sample_type`, `file_id` and `file_name` for its expression files.
    """
    path = Path(path)
    table = read_gdc_files(path) if ".json" in path.suffixes else None
    if table is None:
        table = read_table(path)
        sheet = from_sample_sheet(table)
        table = table if sheet is None else sheet
    if "file_id" in table and table.empty:
        raise InputError(
            f"{path.name} lists no Gene Expression Quantification file. "
            "Use the sample sheet of the cart that holds the RNA-seq files."
        )
    table = table.rename(columns=lambda name: "_".join(name.lower().replace("-", " ").split()))
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()][0]
        raise InputError(f"{path.name} has two columns named {repeated!r}. Rename one.")
    column = next((name for name in _ID_COLUMNS if name in table), None)
    if column is None:
        raise InputError(
            f"{path.name} has no column named sample_id; it has {_listed(list(table.columns))}. "
            "Name the column of sample ids sample_id."
        )
    table = table.set_index(column).rename_axis("sample_id").drop(columns="", errors="ignore")
    for name in {"label", "patient"} & set(table.columns):
        table[name] = table[name].mask(table[name].isin(_MISSING), "")
    _check_ids(table, path.name)
    return table


def read_published_table(path: Path, id_column: str) -> pd.DataFrame:
    """An archive's clinical table with its own column names, indexed by `id_column` as `sample_id`."""
    table = read_table(path)
    if id_column not in table:
        raise InputError(
            f"{path} has no column named {id_column}; it has {_listed(list(table.columns))}. "
            "The archive may have changed its layout."
        )
    return table.set_index(id_column).rename_axis("sample_id")


def _check_ids(table: pd.DataFrame, name: str) -> None:
    if table.index.empty:
        raise InputError(f"{name} has a header but no rows. List one sample a row.")
    if "" in table.index:
        cells = _listed([cell for cell in table[table.index == ""].iloc[0] if cell])
        raise InputError(f"A row of {name} ({cells}) has no sample_id. Fill it in or remove it.")
    if table.index.has_duplicates:
        repeated = list(table.index[table.index.duplicated()].unique())
        raise InputError(f"Duplicate sample id in {name}: {_listed(repeated)}. Keep one row for each sample.")


def _listed(names: list[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:8]) + (", ..." if len(names) > 8 else "")
