from pathlib import Path

import pandas as pd

from tumorlens.errors import InputError
from tumorlens.model.model import Model
from tumorlens.pipelines.public.nodes import Public, download_tcga
from tumorlens.studies.pancancer.recipe import Recipe, Reference

# Beyond primary tumours: metastases, since most of SKCM is one, and adjacent normal tissue.
_MORE_SAMPLE_TYPES = {6, 11}


def read_reference(recipe: Recipe, public: Public) -> Reference:
    folder = Path(recipe.reference).expanduser() if recipe.reference else None
    if public.download:
        types = sorted({*public.sample_types, *_MORE_SAMPLE_TYPES})
        return Reference.read(folder, download_tcga(public.model_copy(update={"sample_types": types})))
    if folder is None:
        raise InputError(
            "This pipeline needs real data. Add --env public, or --params pancancer.reference=DIR."
        )
    return Reference.read(folder)


def write_report(model: Model, *tables: pd.DataFrame) -> str:
    from tumorlens.studies.pancancer.report import render

    return render(model, *tables)
