"""Samples on one scale, with a record of what was found in each and done to it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tumorlens.errors import InputError
from tumorlens.formats.limits import MAX_SAMPLES, check_held, check_limit


@dataclass
class Check:
    """One row of `Samples.checks`."""

    source: str
    ids: str = ""
    unit: str = ""
    action: str = ""
    genes: int = 0
    depth: float = np.nan
    problem: str = ""


@dataclass(frozen=True)
class Samples:
    """Two frames with the same index, `sample_id`.

    `values` is float32 with gene keys as columns: linear, length-normalised where the unit allows,
    each row summing to one million, NaN where missing. `checks` has the columns of `Check`. Its
    `problem` is "" for a usable sample; otherwise that row of `values` is all NaN.
    """

    values: pd.DataFrame
    checks: pd.DataFrame

    @classmethod
    def build(
        cls,
        ids: Sequence[str],
        genes: pd.Index,
        values: NDArray[np.float32],
        checks: Sequence[Check],
    ) -> "Samples":
        """Label the arrays, without copying them."""
        index = pd.Index(ids, name="sample_id", dtype=object)
        return cls(
            pd.DataFrame(values, index=index, columns=genes, copy=False),
            pd.DataFrame([vars(check) for check in checks], index=index),
        )

    @classmethod
    def refused(cls, sample: str, source: str, problem: str) -> "Samples":
        """The one sample that stands for a file that could not be read."""
        check = Check(source, action="refused", problem=problem)
        return cls.build([sample], pd.Index([], dtype=object), np.empty((1, 0), "f4"), [check])


def join_samples(parts: Sequence[Samples]) -> Samples:
    """All the samples in order, over the union of their genes. Ids must be present and unique."""
    checks = pd.concat([part.checks for part in parts])
    register_ids({}, zip(checks.index, checks["source"], strict=True))
    if len(parts) == 1:
        return parts[0]
    axes = {id(part.values.columns): part.values.columns for part in parts}
    genes = pd.Index(sorted(set().union(*axes.values())), dtype=object)
    check_held("The input", len(checks), len(genes))
    places = {key: genes.get_indexer(axis) for key, axis in axes.items()}
    values = np.full((len(checks), len(genes)), np.nan, dtype=np.float32)
    start = 0
    for part in parts:
        end = start + len(part.values)
        values[start:end, places[id(part.values.columns)]] = part.values.to_numpy()
        start = end
    return Samples(pd.DataFrame(values, index=checks.index, columns=genes, copy=False), checks)


def register_ids(seen: dict[str, str], samples: Iterable[tuple[str, str]]) -> None:
    """Add pairs of id and source to `seen`, refusing an id that is empty or is there already."""
    repeated: dict[str, str] = {}
    for name, source in samples:
        if name == "":
            raise InputError(f"A sample in {source} has values but no id. Give every sample an id.")
        if name in seen:
            repeated.setdefault(name, source)
        seen.setdefault(name, source)
    check_limit("The input", len(seen), MAX_SAMPLES, "samples")
    if repeated:
        name, source = next(iter(repeated.items()))
        sources = " and ".join(dict.fromkeys([seen[name], source]))
        others = f", as do {len(repeated) - 1:,} other ids" if len(repeated) > 1 else ""
        raise InputError(
            f"Duplicate sample id: {name!r} occurs more than once in {sources}{others}. "
            "Give each sample its own id."
        )
