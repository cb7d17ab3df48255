"""Six published PDAC cohorts on one gene panel, from a folder each (Yeh laboratory's DeCAF data)."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from tumorlens.formats.expression import read_expression
from tumorlens.formats.labels import read_sample_table

# Each cohort's unit, where a panel is too small to tell. RSEM counts go onto the TPM scale of users' files.
TRAINING: Mapping[str, str | None] = dict.fromkeys(("cptac_pdac", "tcga_paad"), "log2-normalised-counts")
OTHER_PLATFORMS: Mapping[str, str | None] = dict.fromkeys(
    ("paca_au_seq", "paca_au_array", "linehan", "hayashi")
)
_PATIENT = r"^(S\d+\.\d+|M?PAM\d+|TCGA-\w\w-\w{4}|.*)"


def read_panels(folder: Path, cohorts: Mapping[str, str | None]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Expression and a sample table with `cohort` and `patient`. A repeated id gains its cohort's name."""
    values, tables = [], []
    for name, units in cohorts.items():
        table = read_sample_table(folder / name / "samples.tsv")
        patient = table.get("submitted_donor_id", table.index.str.extract(_PATIENT, expand=False))
        tables.append(table.assign(cohort=name, patient=patient))
        values.append(read_expression(folder / name / "expression.parquet", units=units).loc[table.index])
    samples = pd.concat(tables).fillna("")
    samples.index = samples.index.where(
        ~samples.index.duplicated(), samples.index + "@" + samples["cohort"].to_numpy()
    )
    return pd.concat(values).set_axis(samples.index), samples
