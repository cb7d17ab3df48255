"""The settings of the H-PAAE study. docs/methods/hpaae.md describes each."""

from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from annotated_types import Ge, Gt, Lt, MinLen
from joblib import effective_n_jobs
from pydantic import BaseModel

from tumorlens.compute.settings import current, using

Comparator = Literal["paper", "logistic", "autoencoder", "transformer", "gcn", "xgboost_head"]
Count = Annotated[int, Gt(0)]
Level = Annotated[float, Gt(0)]
Share = Annotated[float, Gt(0), Lt(1)]

# Simulated data only has to show that everything runs.
QUICK: dict[str, Any] = {
    "folds": 2,
    "seeds": 2,
    "trials": 2,
    "search_folds": 2,
    "epoch_limit": 1,
    "tree_limit": 5,
    "noise": [0.5, 1.0],
    "dropout": [0.25, 0.5],
    "batch_effects": [1.0],
    "batches": [3],
    "bootstraps": 200,
}


class HpaaeStudy(BaseModel, extra="forbid"):
    seed: Annotated[int, Ge(0)] = 0
    test_share: Share = 0.15
    folds: Annotated[int, Ge(2)] = 5
    seeds: Count = 5
    comparators: list[Comparator] = ["paper", "logistic", "autoencoder", "transformer", "gcn"]
    cross_validated: list[Comparator] = ["paper", "logistic"]
    trials: Annotated[int, Ge(0)] = 0
    trials_at_once: Count = 4
    search_folds: Annotated[int, Ge(2)] = 3
    epoch_limit: Count | None = None
    tree_limit: Count = 500
    noise: list[Level] = [0.05, 0.1, 0.2, 0.5, 1.0]
    dropout: list[Share] = [0.1, 0.2, 0.3, 0.4, 0.5]
    batch_effects: Annotated[list[Level], MinLen(1)] = [0.3, 1.0, 2.0]
    batches: Annotated[list[Count], MinLen(1)] = [1, 3, 5]
    bootstraps: Count = 1000
    n_jobs: int | None = None

    def machines(self) -> AbstractContextManager[None]:
        """These fits take the most memory, so they may have their own number of local workers."""
        workers = effective_n_jobs(self.n_jobs) if self.n_jobs else current().workers
        return using(replace(current(), workers=workers))

    def for_data(self, simulated: bool) -> Self:
        """On simulated data, each setting that the user left alone takes its quick value."""
        quick = {name: value for name, value in QUICK.items() if name not in self.model_fields_set}
        return self.model_copy(update=quick) if simulated else self
