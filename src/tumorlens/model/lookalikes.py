"""A disease outside TCGA that resembles one inside it too closely for a whole-profile test to tell."""

import numpy as np
import pandas as pd

from tumorlens.model.markers import coding_tpm

_LINEAGES = {
    "B": ["CD19", "CD79A", "PAX5"],
    "T": ["CD3D", "CD3E", "CD3G"],
    "myeloid": ["MPO", "CD33", "CSF3R", "CEBPA"],
}


def lookalikes(X: pd.DataFrame, calls: np.ndarray) -> list[str]:
    """A reason for each LAML call whose blasts are not myeloid, and "" for every other sample.

    LAML is TCGA's only leukaemia, so any leukaemia is nearest to it. Lineage is read as flow cytometry does.
    """
    reasons = pd.Series("", X.index)
    if (blood := X[calls == "LAML"]).size:
        levels = pd.DataFrame(
            {name: np.log1p(coding_tpm(blood, genes)).mean(axis=1) for name, genes in _LINEAGES.items()}
        )
        for sample, lineage in levels.dropna().idxmax(axis=1).items():
            if lineage != "myeloid":
                reasons[sample] = (
                    f"It is like a leukaemia, but {lineage}-lineage genes ({', '.join(_LINEAGES[lineage])}) "
                    "outweigh myeloid ones. The model does not know lymphoid leukaemias."
                )
    return list(reasons)
