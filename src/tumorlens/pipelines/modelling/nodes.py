from pathlib import Path
from typing import Any

import pandas as pd

from tumorlens.methods.registry import make_estimator
from tumorlens.model.fitting import finish_model, fit_estimator
from tumorlens.model.model import Model
from tumorlens.model.result import Result


def fit(method: str, X: pd.DataFrame, split: pd.DataFrame, settings: dict[str, Any], checkpoints: str) -> Any:
    return fit_estimator(make_estimator(method, settings), X, split, Path(checkpoints))


def calibrate(estimator: Any, X: pd.DataFrame, split: pd.DataFrame) -> Model:
    return finish_model(estimator, X, split)


def predict_held_out(
    model: Model, X: pd.DataFrame, split: pd.DataFrame, alpha: float
) -> tuple[Result, Model]:
    """What the model says of the patients that it was not trained on."""
    return model.analyse(X.loc[split.index[split["part"] == "calibration"]], alpha), model
