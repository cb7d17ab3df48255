"""Settings of the uncertainty study."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Share = Annotated[float, Field(gt=0, lt=1)]


class UncertaintyStudy(BaseModel):
    """Each is described in the method's manual page."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    model: str | None = None
    alphas: Annotated[list[Share], Field(min_length=1)] = [0.05, 0.1, 0.2]
    small_share: Share = 0.2
    enlarged_share: Share = 0.5
    cv_folds: Annotated[int, Field(ge=0)] = 10
    n_local: Annotated[int, Field(ge=2)] = 37
    n_draws: Annotated[int, Field(ge=1)] = 200
    class_costs: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    seed: int = 42
