"""Over-representation of gene sets in a short list, by Fisher's exact test."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from tumorlens.explain.gsea import GeneSets, adjusted, usable_sets

NULL_LISTS = 999


def over_representation(
    genes: Collection[str], background: Collection[str], gene_sets: GeneSets, seed: int = 0
) -> pd.DataFrame:
    """One row a ``pathway``, the strongest first. ``background`` is every gene that could have been listed.

    ``fdr`` counts the sets with no gene in the list too. ``p_random`` is the share of random lists whose
    best set does as well as this one.
    """
    universe = pd.Index(sorted({*background, *genes}))
    gene_sets, chosen = usable_sets(gene_sets, universe), set(genes)
    total, n = len(universe), len(chosen)
    members = np.zeros((total, len(gene_sets)), dtype=bool)
    for column, own in enumerate(gene_sets.values()):
        members[universe.get_indexer(own), column] = True
    size, hits = members.sum(axis=0), members[universe.isin(chosen)].sum(axis=0)

    # Every list's p-values are looked up in one table (hits, distinct set sizes).
    sizes, kind = np.unique(size, return_inverse=True)
    tails = hypergeom.pmf(np.arange(n, -1, -1)[:, None], total, sizes, n).cumsum(axis=0)[::-1].clip(max=1)
    rng = np.random.default_rng(seed)
    draws = (members[rng.choice(total, n, replace=False)].sum(axis=0) for _ in range(NULL_LISTS))
    best = np.array([tails[draw, kind].min(initial=1) for draw in draws])
    p = pd.Series(tails[hits, kind], pd.Index(list(gene_sets), object, name="pathway"))
    # Haldane's half keeps the odds ratio finite.
    odds = (hits + 0.5) * (total - size - n + hits + 0.5) / ((size - hits + 0.5) * (n - hits + 0.5))
    columns = {
        "size": size,
        "hits": hits,
        "expected": n * size / total,
        "odds_ratio": odds,
        "p": p,
        "fdr": adjusted(p),
        "p_random": (1 + (best[:, None] <= p.to_numpy()).sum(axis=0)) / (1 + NULL_LISTS),
        "genes": pd.Series(
            [" ".join(sorted(chosen & set(own))) for own in gene_sets.values()], p.index, object
        ),
    }
    return pd.DataFrame(columns).sort_values("p", kind="stable")
