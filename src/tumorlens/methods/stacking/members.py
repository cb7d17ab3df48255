"""The base models by name, and the checking of a user's settings for them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from tumorlens.errors import InputError
from tumorlens.evaluation.search import Space
from tumorlens.methods.registry import make_estimator
from tumorlens.methods.stacking.base import BaseModel
from tumorlens.methods.stacking.features import Features, Inputs
from tumorlens.methods.stacking.smooth import KernelRidge, Logistic, Perceptron, Quadratic, Svm
from tumorlens.methods.stacking.trees import GradientBoosting, RandomForest
from tumorlens.methods.stacking.xgboost import Xgboost
from tumorlens.setting_checks import check_names, check_types

BaseName = Literal[
    "logistic", "svm", "kernel_ridge", "quadratic", "perceptron",
    "random_forest", "gradient_boosting", "xgboost", "hpaae",
]  # fmt: skip


@dataclass
class Hpaae(BaseModel):
    """H-PAAE, which reads the expression itself: its pathways need genes that the filters would drop."""

    settings: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.model_ = make_estimator("hpaae", self.settings)

    def fit(self, inputs: Inputs, codes: np.ndarray, seed: int) -> None:
        self.model_.set_params(seed=seed).fit(inputs.expression, codes, inputs.patients)

    def scores(self, inputs: Inputs) -> np.ndarray:
        return np.log(self.model_.predict_proba(inputs.expression) + 1e-300)

    def shares(self, inputs: Inputs, direction: np.ndarray, features: Features) -> pd.DataFrame:
        return self.model_.contributions(inputs.expression, direction).iloc[:, :-1].reset_index(drop=True)

    def save(self, stem: Path) -> dict[str, Any]:
        stem.mkdir(exist_ok=True)
        return self.model_.save(stem)

    def restore(self, stem: Path, state: dict[str, Any]) -> None:
        self.model_.restore(stem, state)


BASE_MODELS: dict[str, type[BaseModel]] = {
    "logistic": Logistic,
    "svm": Svm,
    "kernel_ridge": KernelRidge,
    "quadratic": Quadratic,
    "perceptron": Perceptron,
    "random_forest": RandomForest,
    "gradient_boosting": GradientBoosting,
    "xgboost": Xgboost,
    "hpaae": Hpaae,
}


def make_base(name: str, settings: Mapping[str, Any]) -> BaseModel:
    """An unfitted base model, after checking its settings."""
    kind, prefix = BASE_MODELS[name], f"stacking.base_settings.{name}."
    if kind is Hpaae:
        return Hpaae(dict(settings))
    check_names(settings, [setting.name for setting in fields(kind)], prefix)
    return check_types(kind, dict(settings), prefix)


def search_plan(name: str, given: Mapping[str, Any]) -> tuple[dict[str, Any], Space]:
    """The fixed settings and those to search. A user's value fixes one; a list or a range searches it."""
    ranges = {key: value for key, value in given.items() if isinstance(value, list | Mapping)}
    fixed = {key: value for key, value in given.items() if key not in ranges}
    make_base(name, fixed)
    for key, values in ranges.items():
        ends = values if isinstance(values, list) else [values.get("low"), values.get("high")]
        for value in ends:
            make_base(name, {key: value})
        if not ends or (isinstance(values, Mapping) and not _is_range(values)):
            raise InputError(
                f"The setting 'stacking.base_settings.{name}.{key}' is {values!r}. Give a value, a list of "
                "choices, or a range such as {low: 0.1, high: 10.0, log: true}."
            )
    default = {key: values for key, values in BASE_MODELS[name].SPACE.items() if key not in fixed}
    return fixed, {**default, **ranges}


def _is_range(values: Mapping[str, Any]) -> bool:
    low, high = values["low"], values["high"]
    numbers = isinstance(low, int | float) and isinstance(high, int | float)
    return (
        set(values) <= {"low", "high", "log"}
        and numbers
        and low < high
        and (low > 0 or not values.get("log"))
    )
