"""Simulated pancreatic cohorts with a known subtype, for the demo and the tests."""

import numpy as np
import pandas as pd

from tumorlens.genes.identifiers import resolve
from tumorlens.genes.lengths import gene_lengths
from tumorlens.methods.pdac.moffitt import BASAL, CLASSICAL, signature
from tumorlens.methods.pdac.purist import PAIRS

HAZARD_RATIO = 2.0
# Samples, each gene's offset in log2, and the width of the platform's range.
COHORTS = {
    "simulated-discovery": (120, 0.0, 1.0),
    "simulated-sequencing": (110, 0.6, 1.0),
    "simulated-array": (60, 1.0, 0.75),
}


def simulate_pdac(seed: int = 0, n_genes: int = 400) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Expression (samples, genes) and its sample table, for three cohorts on different platforms.

    Subtype is a continuum cut at zero. It moves Moffitt's and PurIST's genes and forty others, against
    varying purity. A few samples break the cohort rules and a few values are missing.
    """
    rng = np.random.default_rng(seed)
    effect = {gene: 1.0 if subtype == BASAL else -1.0 for gene, subtype in signature().items()}
    for pair in PAIRS:
        effect |= dict(zip(map(str, resolve(pair)), (1.0, -1.0), strict=True))
    others = rng.choice(gene_lengths().index.difference(list(effect)), n_genes - len(effect), replace=False)
    genes = [*effect, *map(str, others)]
    slope = np.r_[list(effect.values()), rng.choice([-0.6, 0.6], 40), np.zeros(len(others) - 40)]
    slope *= rng.uniform(0.4, 1.2, n_genes)
    level = np.where(slope != 0, 5 - slope + rng.normal(0, 1, n_genes), rng.normal(5, 2, n_genes))
    stromal = np.where(slope != 0, -0.8, rng.normal(0, 0.5, n_genes))

    values, tables = [], []
    for name, (n, offset, width) in COHORTS.items():
        subtype = rng.normal(0, 0.55, n) + rng.choice([-0.7, 0.7], n, p=[0.58, 0.42])
        stroma = rng.normal(size=n)
        # What the tumour expresses follows its label only loosely, so some calls are hard.
        expressed = subtype + rng.normal(0, 0.25, n)
        logs = level + np.outer(expressed, slope) + np.outer(stroma, stromal) + rng.normal(size=(n, n_genes))
        values.append(2 ** (width * logs + rng.normal(0, offset, n_genes)))
        tables.append(_sample_table(name, subtype > 0, stroma, rng))
    table = pd.concat(tables)
    X = pd.DataFrame(np.vstack(values), table.index, genes)
    X = X.mask((rng.random(X.shape) < 0.01) & (slope == 0))
    return (X.div(X.sum(axis=1), axis=0) * 1e6).astype(np.float32), table


def _sample_table(
    cohort: str, basal: np.ndarray, stroma: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    n = len(basal)
    ids = pd.Index([f"{cohort}-{number:03d}" for number in range(1, n + 1)], name="sample_id")
    death, last_seen = rng.exponential(30 / np.where(basal, HAZARD_RATIO, 1)), rng.uniform(6, 60, n)
    regions = (25 - 8 * stroma[:, None] + rng.normal(0, 4, (n, 2))).clip(1).astype(int)
    columns = {
        "label": np.where(basal, BASAL, CLASSICAL),
        "patient": ids,
        "cohort": cohort,
        "histological_type": rng.choice(["Ductal adenocarcinoma", "Colloid carcinoma"], n, p=[0.97, 0.03]),
        "sample_type": rng.choice(["Primary Tumor", "Metastatic"], n, p=[0.98, 0.02]),
        "cellularity": [f"{first};{second}" for first, second in regions],
        "os_months": np.minimum(death, last_seen).round(1),
        "os_event": (death <= last_seen).astype(int),
    }
    return pd.DataFrame(columns, ids).astype(str)
