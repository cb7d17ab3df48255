"""A user's files, read as a model needs them. The command line and the Kedro nodes share these."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tumorlens.errors import InputError
from tumorlens.formats.expression import read_chunks, read_samples
from tumorlens.formats.labels import read_labels, read_sample_table
from tumorlens.formats.samples import Samples
from tumorlens.model.model import Model
from tumorlens.model.result import Result

Location = str | Path


@dataclass(frozen=True)
class Reading:
    """How to read expression files, where the files alone do not say."""

    units: str | None = None
    strand: str | None = None
    tx2gene: Location | None = None


def read_data(
    paths: Sequence[Location], reading: Reading, *, text: bool, sheet: Location | None = None
) -> Samples | pd.DataFrame:
    if text:
        from tumorlens.formats.abstracts.read import read_abstracts

        return read_abstracts(list(paths))
    return read_samples(paths, **vars(reading), sheet=sheet)


def read_labelled(
    paths: Sequence[Location], labels: Location | None, reading: Reading, *, text: bool
) -> tuple[Samples | pd.DataFrame, pd.DataFrame]:
    """The data and its labels table. Abstracts carry their own labels, unless a table is given."""
    if labels is None and not text:
        raise InputError("Expression data needs labels: a table with the columns sample_id and label.")
    # The small table first, so that a slip in it is reported without a wait.
    table = read_labels(labels) if labels else None
    data = read_data(paths, reading, text=text, sheet=labels)
    if isinstance(data, pd.DataFrame):
        own = data.drop(columns=["text", "problem"])
        if table is None and not own["label"].any():
            raise InputError(f"{Path(paths[0]).name} has no labels. Add a column named label or category.")
        # The reader's "patient" groups duplicate abstracts.
        table = own if table is None else table if "patient" in table else table.join(own["patient"])
    return data, table


def predict_files(
    model: Model, paths: Sequence[Location], reading: Reading, alpha: float, samples: Location | None
) -> Result:
    """One bad sample never stops the others, but input with no usable sample is an error."""
    clinical = read_sample_table(samples) if samples else None
    data = (
        read_chunks(paths, **vars(reading), sheet=samples)
        if model.genes
        else read_data(paths, reading, text=True)
    )
    if clinical is not None and "file_id" in clinical:
        clinical = None  # a GDC sheet names the samples, and says nothing of sex or site
    result = model.analyse(data, alpha, clinical=clinical)
    first = result.predictions.iloc[0]
    if (result.predictions["status"] == "refused").all():
        raise InputError(
            f"No sample in {Path(paths[0]).name} can be scored. {first['sample_id']}: {first['reason']}"
        )
    return result
