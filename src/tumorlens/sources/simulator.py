"""Seeded demo data: real gene symbols and type profiles, and no real patient."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from tumorlens.genes.lengths import gene_lengths

PROFILES = Path(__file__).with_name("type_profiles.parquet")
DEMO_TYPES = ("BRCA", "COAD", "GBM", "KIRC", "LUAD", "LUSC", "PAAD", "PRAD", "NORMAL")
EXAMPLE_TYPES = ("LUAD", "BRCA", "PAAD", "COAD", "NORMAL")
_PROGRAMMES = 12
_READS_A_GENE = 1500


def simulate_cohort(
    per_type: int = 30,
    n_genes: int | None = 1500,
    seed: int = 0,
    types: Sequence[str] = DEMO_TYPES,
    contamination: float = 0.5,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Counts (samples, genes) and their labels table. ``n_genes=None`` gives the whole transcriptome.

    Genes vary together through shared programmes, and each sample's profile drifts up to ``contamination``
    of the way towards another type's, so that some calls are hard.
    """
    rng = np.random.default_rng(seed)
    profiles = pd.read_parquet(PROFILES)
    if n_genes:
        # The same genes for every seed, so that a model of one draw can score another.
        profiles = profiles.sample(min(n_genes, len(profiles)), random_state=0).sort_index()
    means, spread = profiles[list(types)].to_numpy().T, profiles["spread"].to_numpy()
    codes = np.repeat(np.arange(len(types)), per_type)
    drift = contamination * rng.random((len(codes), 1)) ** 2
    logs = (1 - drift) * means[codes] + drift * means[rng.integers(len(types), size=len(codes))]
    programmes = np.random.default_rng(0).normal(size=(_PROGRAMMES, len(spread))) / np.sqrt(_PROGRAMMES)
    noise = rng.normal(size=(len(codes), _PROGRAMMES)) @ programmes + rng.normal(size=logs.shape)
    tpm = np.maximum(2 ** (logs + spread * noise / np.sqrt(2)) - 1, 0)
    reads = tpm * gene_lengths()[profiles.index].to_numpy()
    counts = rng.poisson(reads * (_READS_A_GENE * len(spread) / reads.sum(axis=1, keepdims=True)))

    ids = pd.Index(
        [f"simulated-{types[int(code)]}-{row % per_type + 1:03d}" for row, code in enumerate(codes)]
    )
    ids = ids.rename("sample_id")
    labels = pd.DataFrame({"label": np.array(types)[codes], "patient": ids, "cohort": "simulated"}, ids)
    return pd.DataFrame(counts, ids, profiles.index), labels


def simulate_example() -> pd.DataFrame:
    """Whole-transcriptome counts of a few samples, for trying the shipped model."""
    return simulate_cohort(1, None, types=EXAMPLE_TYPES, contamination=0)[0]


def summarise_types(X: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    """The table in PROFILES: each demo type's mean log2(TPM + 1), and each gene's spread within a type."""
    chosen = y.isin(DEMO_TYPES).to_numpy()
    X = X.loc[chosen, X.columns.intersection(gene_lengths().index)].dropna(axis=1, thresh=0.9 * chosen.sum())
    by_type = np.log2(1 + 1e6 * X.div(X.sum(axis=1), axis=0)).groupby(y[chosen].to_numpy())
    table = by_type.mean().T.assign(spread=by_type.std().median()).dropna()
    return table.astype(float).round(1).sort_index().rename_axis("gene")
