from typing import Annotated

import pandas as pd
from annotated_types import Gt, Le
from pydantic import BaseModel

from tumorlens.bounds import Whole
from tumorlens.formats.samples import Samples
from tumorlens.model.cohort import labelled_cohort, split_cohort


class Split(BaseModel, extra="forbid"):
    calibration_share: Annotated[float, Gt(0), Le(0.5)]
    seed: Whole


def prepare_cohort(
    samples: Samples | pd.DataFrame, labels: pd.DataFrame, split: Split
) -> tuple[pd.DataFrame, pd.DataFrame]:
    X, table = labelled_cohort(samples, labels)
    return X, split_cohort(table, split.calibration_share, split.seed)


def normalise(X: pd.DataFrame, split: pd.DataFrame) -> pd.DataFrame:
    """The paper's filter and log1p-CPM, for looking at. Each model fits its own copy on its training data."""
    from sklearn.pipeline import make_pipeline

    from tumorlens.transforms.filter import ExpressionFilter
    from tumorlens.transforms.normalise import LogCpm

    return make_pipeline(ExpressionFilter(), LogCpm()).fit(X[split["part"] == "train"]).transform(X)
