"""Settings of the PDAC study."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from tumorlens.bounds import Amount, Count, Folds
from tumorlens.methods.pdac.algorithms import ALGORITHMS, installed_algorithms
from tumorlens.studies.settings import StudySettings


class PdacStudy(StudySettings):
    """Each is described in the method's manual page."""

    discovery: str | None = None
    labels: Literal["auto", "given", "moffitt"] = "auto"
    histology: list[str] | None = ["Pancreas-Adenocarcinoma Ductal Type", "PDAC", "Ductal adenocarcinoma"]
    sample_types: list[str] | None = ["Primary Tumor", "Primary Tumour", "Primary", "01", "1"]
    min_cellularity: Annotated[float, Field(ge=0, le=100)] = 0
    purist: bool = False

    algorithms: Annotated[list[str], Field(min_length=1)] | None = None
    n_genes: Annotated[int, Field(ge=2)] = 50
    n_variable: Annotated[int, Field(ge=2)] = 5000
    n_folds: Folds = 5
    n_repeats: Count = 3
    n_inner_folds: Folds = 3
    search_effort: Amount = 1
    n_boot: Annotated[int, Field(ge=50)] = 2000
    seed: int = 42

    @field_validator("algorithms")
    @classmethod
    def _installed(cls, names: list[str] | None) -> list[str] | None:
        for name in names or ():
            if name not in ALGORITHMS:
                raise ValueError(f"choose among {', '.join(ALGORITHMS)}")
            if name not in installed_algorithms():
                raise ValueError(f"{name} is not installed; install tumorlens[boosters]")
        return names
