"""Settings of the uncertainty study."""

from typing import Annotated

from pydantic import Field

from tumorlens.bounds import Count, Share, Whole
from tumorlens.studies.settings import StudySettings


class UncertaintyStudy(StudySettings):
    """Each is described in the method's manual page."""

    model: str | None = None
    alphas: Annotated[list[Share], Field(min_length=1)] = [0.05, 0.1, 0.2]
    small_share: Share = 0.2
    enlarged_share: Share = 0.5
    cv_folds: Whole = 10
    n_local: Annotated[int, Field(ge=2)] = 37
    n_draws: Count = 200
    class_costs: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    seed: int = 42
