"""Gene lengths, for turning read counts into abundances."""

import pandas as pd

from tumorlens.genes.table import gene_table


def gene_lengths() -> pd.Series:
    """Exon-union length in bases (GENCODE v36) of the protein-coding genes, by approved symbol."""
    return gene_table()["length"].dropna()
