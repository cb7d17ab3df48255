from typing import Annotated, Any

import pandas as pd
from annotated_types import Ge
from pydantic import BaseModel

from tumorlens.bounds import Whole
from tumorlens.errors import InputError
from tumorlens.formats.expression import as_samples
from tumorlens.model.inputs import Reading, read_labelled
from tumorlens.pipelines.public.nodes import Public, download_tcga
from tumorlens.sources.simulator import simulate_cohort


class Demo(BaseModel, extra="forbid"):
    per_type: Annotated[int, Ge(3)]
    n_genes: Annotated[int, Ge(50)]
    seed: Whole


def as_paths(setting: Any) -> list[str]:
    """A setting that names one file or folder, or lists several."""
    return [str(path) for path in (setting if isinstance(setting, list) else [setting])]


def read_cohort(
    expression: Any, labels: str | None, reading: Reading, public: Public, demo: Demo
) -> tuple[Any, pd.DataFrame]:
    if expression is not None:
        return read_labelled(as_paths(expression), labels, reading, text=False)
    if labels is not None:
        raise InputError("'labels' is set but 'expression' is not. Give both, or neither for the demo data.")
    if public.download:
        return download_tcga(public)
    counts, table = simulate_cohort(demo.per_type, demo.n_genes, demo.seed)
    return as_samples(counts, units="counts"), table
