"""The settings of the explainability study. docs/methods/explanations.md describes each."""

from typing import Annotated, Any, ClassVar

from annotated_types import Ge, Le, MinLen
from pydantic import Field

from tumorlens.bounds import Count, Folds, Share
from tumorlens.explain.effort import Effort
from tumorlens.studies.settings import StudySettings


class ExplainStudy(StudySettings, Effort):
    QUICK: ClassVar[dict[str, Any]] = {
        "panel": 30,
        "top": 20,
        "shap_orders": 2,
        "lime_samples": 10,
        "lime_draws": 300,
        "repeats": 3,
        "bootstraps": 20,
        "folds": 3,
    }

    max_samples: Annotated[int, Ge(20)] = 1000
    deleted: Annotated[list[Count], MinLen(1)] = Field(default=[10, 30, 100, 300])

    panel: Annotated[int, Ge(2), Le(500)] = 50
    top: Count = 30
    consensus_samples: Annotated[int, Ge(10)] = 150
    known_genes: str | None = None

    gene_sets: str = "hallmark"
    library: str = "reactome"
    kegg: bool = False
    kegg_address: str = "https://rest.kegg.jp"
    fdr: Share = 0.05
    bootstraps: Annotated[int, Ge(2)] = 100
    folds: Folds = 5
    refit_folds: bool = False
    attention_top: Count = 100
