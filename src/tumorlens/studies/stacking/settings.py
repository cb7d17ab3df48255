"""What the study compares. The defaults are a quick look; conf/public holds the paper's whole study."""

from importlib.util import find_spec
from typing import Annotated, Any, Literal

from annotated_types import MinLen
from pydantic import field_validator

from tumorlens.bounds import Count, Folds, Share, Whole
from tumorlens.studies.settings import StudySettings

Task = Literal["all_types", "five_types", "shuffled_labels"]
Comparator = Literal["paper", "tabnet"]

PAPER_RECIPE: dict[str, Any] = {
    "base_models": ["random_forest", "gradient_boosting", "xgboost", "svm"],
    "drop_outliers": True,
}


class StackingStudy(StudySettings):
    tasks: Annotated[list[Task], MinLen(1)] = ["all_types"]
    n_folds: Folds = 3
    n_repeats: Count = 1
    # Optuna trials inside each fold; None takes the ensemble's own setting.
    trials: Count | None = 1
    comparators: list[Comparator] = []
    # The learning curve refits on these shares of the first fold's training patients.
    curve_shares: list[Share] = [0.4]
    seed: Whole = 0

    @field_validator("comparators")
    @classmethod
    def _installed(cls, names: list[Comparator]) -> list[Comparator]:
        if "tabnet" in names and find_spec("pytorch_tabnet") is None:
            raise ValueError("TabNet needs its extra: pip install 'tumorlens[tabnet]'")
        return names
