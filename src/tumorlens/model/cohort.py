"""Samples joined to their labels, and divided into training and calibration patients."""

import logging
from collections.abc import Iterable

import numpy as np
import pandas as pd

from tumorlens.errors import InputError
from tumorlens.evaluation.classes import truth_mask
from tumorlens.evaluation.splits import hold_out
from tumorlens.formats.samples import Samples

log = logging.getLogger(__name__)

MIN_PATIENTS = 3
# Under 20, 95% sets are impossible; past 500, a patient is worth more in training.
CALIBRATION_PATIENTS = (20, 500)


def is_simulated(sample_ids: Iterable[str]) -> bool:
    return any(str(name).startswith("simulated") for name in sample_ids)


def match_labels(ids: pd.Index, labels: pd.DataFrame) -> pd.DataFrame:
    """The rows of ``labels`` for those of ``ids`` that have a label, in their order, each with a patient."""
    table = labels.reindex(ids).fillna("")
    if not ids.isin(labels.index).any():
        raise InputError(
            f"No label matches a sample: the labels name '{', '.join(labels.index[:2])}', and the data "
            f"'{', '.join(ids[:2])}'. The sample_id column must hold the data's ids."
        )
    table = table[table["label"] != ""].copy()
    if table.empty:
        raise InputError(f"The label of each of the {len(ids):,} samples is empty.")
    if len(table) < len(ids):
        log.warning("%d of %d samples have no label and are left out.", len(ids) - len(table), len(ids))
    # A TCGA barcode begins with its patient; any other sample stands alone unless the table says otherwise.
    implied = table.index.str.replace(r"^(TCGA[-.]\w\w[-.]\w{4})[-.].*", r"\1", regex=True)
    given = table["patient"] if "patient" in table else pd.Series("", table.index)
    return table.assign(patient=given.mask(given == "", pd.Series(implied, table.index)))


def one_spelling(names: pd.Series) -> pd.Series:
    """Names that differ only in letter case, such as "brca" and "BRCA", under their commonest spelling."""
    return names.groupby(names.str.casefold()).transform(lambda alike: alike.mode()[0])


def foreign_labels(labels: pd.Series, classes: np.ndarray) -> str:
    """Words on the labels that are no class of the model, perhaps by a slip; empty if there are none."""
    counts = labels[~truth_mask(labels, classes).any(axis=1)].value_counts()
    if counts.empty:
        return ""
    listed = ", ".join(f"{name} ({n})" for name, n in counts.head(8).items()) + ", ..." * (len(counts) > 8)
    return f"These labels are no class of the model: {listed}. Its classes are {', '.join(classes)}."


def labelled_cohort(
    samples: Samples | pd.DataFrame, labels: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Training data and labels, row for row, from expression samples or a table of abstracts."""
    if isinstance(samples, Samples):
        X, problems = samples.values, samples.checks["problem"]
    else:
        usable = samples["problem"] == ""
        if not usable.all():
            log.warning("%d records have no usable text and are left out.", (~usable).sum())
        X, problems = samples.loc[usable, ["text"]], samples.loc[usable, "problem"]
    table = match_labels(X.index, labels)
    broken = problems[table.index].loc[lambda problem: problem != ""]
    if len(broken):
        more = f" {len(broken) - 1} more samples are unusable too." if len(broken) > 1 else ""
        raise InputError(
            f"The training sample '{broken.index[0]}' is unusable: {broken.iloc[0]}{more} Mend the data, or "
            "leave such samples out of the labels."
        )
    table["label"] = one_spelling(table["label"])
    _check_classes(table)
    return (X if len(table) == len(X) else X.loc[table.index]), table


def split_cohort(labels: pd.DataFrame, calibration_share: float = 0.15, seed: int = 0) -> pd.DataFrame:
    """``labels`` with a ``part`` column, "train" or "calibration": stratified, with patients kept whole."""
    n = labels["patient"].nunique()
    fewest, most = CALIBRATION_PATIENTS
    share = min(max(calibration_share, min(fewest / n, 1 / 3)), most / n)
    _, held = hold_out(labels["label"], labels["patient"], share, seed)
    return labels.assign(part=np.where(np.isin(np.arange(len(labels)), held), "calibration", "train"))


def _check_classes(table: pd.DataFrame) -> None:
    patients = table.groupby("label")["patient"].nunique()
    if either := [name for name in patients.index if "|" in name]:
        raise InputError(f"The label '{either[0]}' allows several classes, but a training sample needs one.")
    if len(patients) < 2:
        raise InputError(
            f"Every sample has the label '{patients.index[0]}'; training needs two or more classes."
        )
    if len(small := patients[patients < MIN_PATIENTS]):
        listed = ", ".join(f"{name} ({n})" for name, n in small.head(8).items())
        raise InputError(
            f"These classes have too few patients to split: {listed}. Each needs {MIN_PATIENTS} or more; "
            "merge them, or remove their labels."
        )
