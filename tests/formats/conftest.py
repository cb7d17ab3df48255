import numpy as np
import pandas as pd
import pytest

from tumorlens.genes.lengths import gene_lengths
from tumorlens.genes.table import gene_table


@pytest.fixture(scope="session")
def counts():
    """Simulated read counts of every protein-coding gene (rows) in three samples."""
    genes = gene_table().dropna(subset="level")
    genes = genes[~genes["ensembl"].duplicated(keep=False)]
    random = np.random.default_rng(0)
    noise = genes[["spread"]].to_numpy() * random.standard_normal((len(genes), 3))
    rates = (2 ** (genes[["level"]].to_numpy() + noise) - 0.1).clip(0) * genes[["length"]].to_numpy()
    reads = random.poisson(rates / rates.sum(axis=0) * 3e7)
    return pd.DataFrame(reads, genes.index.rename("gene"), ["001", "NA", "tumour 3"])


@pytest.fixture(scope="session")
def tpm(counts):
    """The right answer for `counts`, by the textbook formula."""
    rates = counts.div(gene_lengths()[counts.index], axis=0)
    return rates / rates.sum() * 1e6


@pytest.fixture(scope="session")
def panel(tpm):
    """A small matrix with decimals."""
    return tpm.iloc[::300].round(2)
