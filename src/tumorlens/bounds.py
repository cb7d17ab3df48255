"""The ranges that settings take. Pydantic checks a user's values against them."""

from typing import Annotated

from annotated_types import Ge, Gt, Le, Lt

Count = Annotated[int, Ge(1)]
Whole = Annotated[int, Ge(0)]
Folds = Annotated[int, Ge(2)]

Amount = Annotated[float, Ge(0)]
Positive = Annotated[float, Gt(0)]

# Between zero and one, with neither end, with zero, or with one.
Share = Annotated[float, Gt(0), Lt(1)]
ShareOrZero = Annotated[float, Ge(0), Lt(1)]
ShareOrOne = Annotated[float, Gt(0), Le(1)]
