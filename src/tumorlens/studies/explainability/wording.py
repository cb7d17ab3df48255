"""Tables of pathways as the report's sections print them."""

import pandas as pd

from tumorlens.reporting.patients import pathway_name
from tumorlens.reporting.study import Blocks, Table

NO_SETS = "No gene set has five or more of the model's genes, so none is tested."
_HEADINGS = {name.lower(): name for name in ("NES", "FDR", "SHAP", "LIME", "Stouffer", "Fisher")}


def headed(table: pd.DataFrame) -> pd.DataFrame:
    """``table`` with capitals for the acronyms and names in its headings."""
    return table.rename(columns=lambda name: "_".join(_HEADINGS.get(word, word) for word in name.split("_")))


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """``table``, whose index ends in the pathway, with plain names and yes or no."""
    return headed(table.replace({"significant": {True: "yes", False: "no"}}).rename(pathway_name, level=-1))


def class_pathways(table: pd.DataFrame, fdr: float) -> Blocks:
    if table.empty:
        return [NO_SETS]
    strongest = table.assign(strength=-table["nes"].abs()).sort_values(["class", "fdr", "p", "strength"])
    best = strongest.groupby("class").head(3).set_index(["class", "pathway"])
    caption = (
        f"Each class's three strongest sets. {table['significant'].sum()} of {len(table):,} pairs of class "
        f"and set are significant at an FDR of {fdr:g}."
    )
    return [Table(readable(best[["nes", "p", "p_labels", "fdr", "significant", "leading_genes"]]), caption)]
