"""The settings of the H-PAAE study. docs/methods/hpaae.md describes each."""

from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal

from annotated_types import MinLen
from joblib import effective_n_jobs

from tumorlens.bounds import Count, Folds, Positive, Share, Whole
from tumorlens.compute.settings import current, using
from tumorlens.studies.settings import StudySettings

Comparator = Literal["paper", "logistic", "autoencoder", "transformer", "gcn", "xgboost_head"]


class HpaaeStudy(StudySettings):
    QUICK: ClassVar[dict[str, Any]] = {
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

    seed: Whole = 0
    test_share: Share = 0.15
    folds: Folds = 5
    seeds: Count = 5
    comparators: list[Comparator] = ["paper", "logistic", "autoencoder", "transformer", "gcn"]
    cross_validated: list[Comparator] = ["paper", "logistic"]
    trials: Whole = 0
    trials_at_once: Count = 4
    search_folds: Folds = 3
    epoch_limit: Count | None = None
    tree_limit: Count = 500
    noise: list[Positive] = [0.05, 0.1, 0.2, 0.5, 1.0]
    dropout: list[Share] = [0.1, 0.2, 0.3, 0.4, 0.5]
    batch_effects: Annotated[list[Positive], MinLen(1)] = [0.3, 1.0, 2.0]
    batches: Annotated[list[Count], MinLen(1)] = [1, 3, 5]
    bootstraps: Count = 1000
    n_jobs: int | None = None

    def machines(self) -> AbstractContextManager[None]:
        """These fits take the most memory, so they may have their own number of local workers."""
        workers = effective_n_jobs(self.n_jobs) if self.n_jobs else current().workers
        return using(replace(current(), workers=workers))
