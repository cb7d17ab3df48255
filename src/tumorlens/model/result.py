"""The tables that one prediction run gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd


@dataclass(frozen=True)
class Result:
    """Each table has a ``sample_id`` column; docs/outputs.md describes the rest.

    ``details`` holds what only the report shows: marker genes, sex and biopsy site, or an abstract's text.
    """

    predictions: pd.DataFrame
    probabilities: pd.DataFrame
    input_checks: pd.DataFrame
    details: pd.DataFrame
    contributions: dict[str, pd.DataFrame]  # by "gene", "pathway" or "word"
    alpha: float

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        def stack(tables: list[pd.DataFrame]) -> pd.DataFrame:
            return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)

        names = ("predictions", "probabilities", "input_checks", "details")
        return cls(
            **{name: stack([getattr(part, name) for part in parts]) for name in names},
            contributions={
                kind: stack([part.contributions[kind] for part in parts]) for kind in parts[0].contributions
            },
            alpha=parts[0].alpha,
        )
