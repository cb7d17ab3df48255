"""The tumour signature of Moffitt et al. (2015), and subtype labels scored from it."""

from functools import cache

import numpy as np
import pandas as pd

from tumorlens.errors import InputError
from tumorlens.genes.identifiers import resolve
from tumorlens.transforms.relative import relative_log

BASAL, CLASSICAL = "basal-like", "classical"
BORDERLINE = 0.5
MIN_GENES, MIN_SAMPLES = 5, 10

_PUBLISHED = {
    CLASSICAL: "AGR2 AGR3 ANXA10 ATAD4 BTNL8 CDH17 CEACAM6 CLRN3 CTSE CYP3A7 FAM3D KRT20 LGALS4 LOC400573 "
    "LYZ MYO1A PLA2G10 REG4 SPINK4 ST6GALNAC1 TFF1 TFF2 TFF3 TSPAN8 VSIG2",
    BASAL: "ANXA8L2 AREG CST6 CTSL2 DHRS9 FAM83A FGFBP1 GPR87 KRT15 KRT17 KRT6A KRT6C KRT7 LEMD1 LY6D "
    "S100A2 SCEL SERPINB3 SERPINB4 SLC2A1 SPRR1B SPRR3 TNS4 UCA1 VGLL1",
}


@cache
def signature() -> dict[str, str]:
    """The subtype that each signature gene marks, by approved symbol."""
    return {gene: subtype for subtype, names in _PUBLISHED.items() for gene in resolve(names.split()) if gene}


def moffitt_labels(X: pd.DataFrame) -> pd.DataFrame:
    """Label one cohort by the larger of two mean z-scores: `label`, `score`, `margin`, `borderline`.

    `score` is basal-like minus classical and `margin` is its size. The z-scores are the cohort's own, so
    these are labels for a study, never a patient's result.
    """
    logs = relative_log(X).filter(items=list(signature()))
    logs = logs.loc[:, logs.std() > 0]
    marks = logs.columns.map(signature())
    found = {subtype: int(np.sum(marks == subtype)) for subtype in _PUBLISHED}
    if min(found.values()) < MIN_GENES or len(X) < MIN_SAMPLES:
        raise InputError(
            f"Moffitt labels need {MIN_SAMPLES} samples and {MIN_GENES} signature genes of each subtype. "
            f"Found {len(X)} samples, {found[CLASSICAL]} classical and {found[BASAL]} basal-like genes. "
            "Give labels of your own."
        )
    z = (logs - logs.mean()) / logs.std()
    score = z.loc[:, marks == BASAL].mean(axis=1) - z.loc[:, marks == CLASSICAL].mean(axis=1)
    label = np.select([score > 0, score <= 0], [BASAL, CLASSICAL], "")
    return pd.DataFrame(
        {"label": label, "score": score, "margin": score.abs(), "borderline": score.abs() < BORDERLINE}
    )


def margin_bands(margin: pd.Series) -> pd.Series:
    """The paper's four bands of the label margin."""
    names = ["under 0.25", "0.25 to 0.5", "0.5 to 1", "1 or more"]
    return pd.cut(margin.astype(float), [0, 0.25, BORDERLINE, 1, np.inf], right=False, labels=names)
