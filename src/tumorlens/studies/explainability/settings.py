"""The settings of the explainability study. docs/methods/explanations.md describes each."""

from typing import Annotated, Any, Self

from annotated_types import Ge, Gt, Le, Lt, MinLen
from pydantic import Field

from tumorlens.explain.effort import Effort

Count = Annotated[int, Gt(0)]
Share = Annotated[float, Gt(0), Lt(1)]

# Simulated data only has to show that everything runs.
QUICK: dict[str, Any] = {
    "panel": 30,
    "top": 20,
    "shap_orders": 2,
    "lime_samples": 10,
    "lime_draws": 300,
    "repeats": 3,
    "bootstraps": 20,
    "folds": 3,
}


class ExplainStudy(Effort):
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
    folds: Annotated[int, Ge(2)] = 5
    refit_folds: bool = False
    attention_top: Count = 100

    def for_data(self, simulated: bool) -> Self:
        """On simulated data, each setting that the user left alone takes its quick value."""
        quick = {name: value for name, value in QUICK.items() if name not in self.model_fields_set}
        return self.model_copy(update=quick) if simulated else self
