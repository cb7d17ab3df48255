"""Preranked gene-set enrichment, run locally by gseapy."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, mannwhitneyu, norm

from tumorlens.evaluation.intervals import bootstrap_weights
from tumorlens.explain.probe import progress

GeneSets = Mapping[str, list[str]]
SET_SIZES = (5, 500)
SMALLEST_P = 1e-10
LEADING_GENES = 5
_COLUMNS = {"size": int, "es": float, "nes": float, "p": float, "leading_genes": str}


def usable_sets(gene_sets: GeneSets, genes: Iterable[str]) -> dict[str, list[str]]:
    """Each set's members among ``genes``, if they are neither too few nor too many to test."""
    known = set(genes)
    cut = {name: [gene for gene in members if gene in known] for name, members in gene_sets.items()}
    most = min(SET_SIZES[1], len(known) - 1)
    return {name: members for name, members in cut.items() if SET_SIZES[0] <= len(members) <= most}


def prerank(ranking: pd.Series, gene_sets: GeneSets, seed: int = 0) -> pd.DataFrame:
    """One row a ``pathway``. ``p`` and ``nes`` compare it with random sets of its size (fgsea's method)."""
    rows = {
        name: (len(row["hits"]), row["es"], row["nes"], row["pval"], row["lead_genes"].split(";"))
        for name, row in _run(ranking, gene_sets, method="multilevel", eps=SMALLEST_P, seed=seed).items()
    }
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), object, name="pathway"), list(_COLUMNS))
    table["leading_genes"] = [
        " ".join(ranking[genes].abs().nlargest(LEADING_GENES).index) if any(genes) else ""
        for genes in table["leading_genes"]
    ]
    table = table.astype(_COLUMNS)
    return table.assign(p=table["p"].fillna(1.0).clip(SMALLEST_P, 1.0))


def running_sums(ranking: pd.Series, gene_sets: GeneSets) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each set, its running enrichment score down the ranking, and the places of its genes."""
    results = _run(ranking, gene_sets, permutation_num=0)
    return {name: (np.array(row["RES"]), np.array(row["hits"])) for name, row in results.items()}


def class_enrichment(
    rankings: pd.DataFrame, held: pd.DataFrame, labels: pd.Series, gene_sets: GeneSets, seed: int = 0
) -> pd.DataFrame:
    """GSEA of each class's ranking (genes, classes), against two nulls.

    ``p`` is against shuffled set membership. That alone passes any set whose genes rise and fall together,
    so ``p_labels`` is against shuffled labels: do the set's genes, weighted by the ranking, tell the class
    among ``held`` (patients, genes), who had no part in the ranking? ``fdr`` adjusts the larger of the two,
    over the whole table.
    """
    gene_sets, tables = usable_sets(gene_sets, rankings.index), {}
    for column in progress(range(rankings.shape[1]), "GSEA"):
        ranking = rankings.iloc[:, column]
        # On raw contributions, whichever set held one strong marker would lead.
        normal_scores = (ranking.rank() / (len(ranking) + 1)).transform(norm.ppf)
        table = prerank(normal_scores, gene_sets, seed).assign(p_labels=1.0)
        own = (labels == ranking.name).to_numpy()
        if len(table) and 0 < own.sum() < len(own):
            scores = np.column_stack(
                [held[gene_sets[name]] @ ranking[gene_sets[name]] for name in table.index]
            )
            table["p_labels"] = mannwhitneyu(scores[own], scores[~own], alternative="greater").pvalue
        tables[ranking.name] = table.sort_values("nes", ascending=False)
    table = pd.concat(tables, names=["class"]).reset_index()
    return table.assign(fdr=adjusted(table[["p", "p_labels"]].max(axis=1)))


def bootstrap_scores(values: pd.DataFrame, gene_sets: GeneSets, n_boot: int, seed: int = 0) -> pd.DataFrame:
    """Enrichment scores (resamples, sets) when genes are ranked by their mean over resampled patients."""
    means = values.T @ bootstrap_weights(len(values), n_boot, seed)
    results = (
        _run(means[draw], gene_sets, permutation_num=0) for draw in progress(range(n_boot), "Bootstrap")
    )
    return pd.DataFrame([{name: row["es"] for name, row in result.items()} for result in results])


def stouffer(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Results of ``prerank`` on several folds as one signed ``z``, with the number of ``positive`` folds."""
    z = pd.concat([np.sign(table["es"]) * norm.isf(table["p"] / 2) for table in tables], axis=1)
    return pd.DataFrame({"z": z.sum(axis=1) / np.sqrt(z.count(axis=1)), "positive": (z > 0).sum(axis=1)})


def adjusted(p: pd.Series) -> pd.Series:
    """Benjamini and Hochberg's false discovery rate."""
    return pd.Series(false_discovery_control(p) if len(p) else [], p.index, dtype=float)


def _run(ranking: pd.Series, gene_sets: GeneSets, **options: object) -> dict[str, dict]:
    import gseapy

    gene_sets = usable_sets(gene_sets, ranking.index)
    if not gene_sets or not ranking.any():
        return {}
    # Ties are parted by a fixed draw. In alphabetical order, gene families would stand together.
    ranking = ranking.sort_index() / ranking.abs().max()
    untied = ranking + 1e-9 * np.random.default_rng(0).standard_normal(len(ranking))
    sizes = {"min_size": SET_SIZES[0], "max_size": SET_SIZES[1]}
    return dict(gseapy.prerank(untied.rename("score"), gene_sets, threads=1, **sizes, **options).results)
