"""The settings of the consensus. docs/methods/explanations.md describes each."""

from typing import Annotated, Literal

from annotated_types import Ge, Gt, Le, Lt
from pydantic import BaseModel

from tumorlens.bounds import Count, Share


class Effort(BaseModel, extra="forbid"):
    shap_orders: Annotated[int, Gt(0), Le(100)] = 8
    lime_samples: Count = 30
    lime_draws: Annotated[int, Ge(100), Le(100_000)] = 2000
    scale: Literal["probability", "log_odds"] = "log_odds"
    repeats: Annotated[int, Gt(0), Le(100)] = 10
    decision_repeats: Count | None = None
    threshold: Share = 0.3
    seed: Annotated[int, Ge(0), Lt(2**31)] = 0
