"""What the study compares. The defaults are a quick look; conf/public holds the paper's whole study."""

from importlib.util import find_spec
from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt, Lt, MinLen
from pydantic import BaseModel, field_validator

Task = Literal["all_types", "five_types", "shuffled_labels"]
Comparator = Literal["paper", "tabnet"]

PAPER_RECIPE: dict[str, Any] = {
    "base_models": ["random_forest", "gradient_boosting", "xgboost", "svm"],
    "drop_outliers": True,
}


class StackingStudy(BaseModel, extra="forbid"):
    tasks: Annotated[list[Task], MinLen(1)] = ["all_types"]
    n_folds: Annotated[int, Ge(2)] = 3
    n_repeats: Annotated[int, Ge(1)] = 1
    # Optuna trials inside each fold; None takes the ensemble's own setting.
    trials: Annotated[int, Ge(1)] | None = 1
    comparators: list[Comparator] = []
    # The learning curve refits on these shares of the first fold's training patients.
    curve_shares: list[Annotated[float, Gt(0), Lt(1)]] = [0.4]
    seed: Annotated[int, Ge(0)] = 0

    @field_validator("comparators")
    @classmethod
    def _installed(cls, names: list[Comparator]) -> list[Comparator]:
        if "tabnet" in names and find_spec("pytorch_tabnet") is None:
            raise ValueError("TabNet needs its extra: pip install 'tumorlens[tabnet]'")
        return names
