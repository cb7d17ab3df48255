"""The H-PAAE paper's reading of attention, with each analysis repeated on an untrained network."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.base import clone

from tumorlens.compute.tasks import run_parallel
from tumorlens.evaluation.splits import Split, folds_up_to
from tumorlens.explain.attention import attention_weights, untrained_weights
from tumorlens.explain.categories import category
from tumorlens.explain.evidence import OVERALL, UNTRAINED, standardised
from tumorlens.explain.gsea import GeneSets, adjusted, bootstrap_scores, class_enrichment, prerank, stouffer
from tumorlens.explain.overlap import over_representation
from tumorlens.studies.explainability.cohort import Cohort
from tumorlens.studies.explainability.settings import ExplainStudy


def study_attention(cohort: Cohort, gene_sets: GeneSets, settings: ExplainStudy) -> dict[str, pd.DataFrame]:
    estimator, (X, y), seed = cohort.model.estimator, cohort.ranking, settings.seed
    trained, null = attention_weights(estimator, X), untrained_weights(estimator, X, seed)

    logs = np.log(trained.genes).groupby(y.to_numpy()).mean()
    held = standardised(np.log(attention_weights(estimator, cohort.held.X).genes))
    by_class = class_enrichment((logs - logs.mean()).T, held, cohort.held.y, gene_sets, seed)

    folds = _folds(cohort, trained.genes, null.genes, settings)
    table = _tests(trained.genes, [fold for fold, _ in folds], gene_sets, settings)
    table = table.join(
        _tests(null.genes, [fold for _, fold in folds], gene_sets, settings).add_prefix("null_")
    )
    draws = bootstrap_scores(trained.genes, gene_sets, settings.bootstraps, seed) * (
        table["nes"] / table["es"]
    )
    table = table.assign(nes_low=draws.quantile(0.025), nes_high=draws.quantile(0.975))
    table["category"] = table.index.map(category)
    table["category_fdr"] = table.groupby("category")["p"].transform(adjusted)
    beyond_null = (table["fdr"] <= settings.fdr) & (table["null_fdr"] > settings.fdr)
    table["significant"] = beyond_null & (cohort.p_labels <= settings.fdr)
    return {
        "gene_attention": _by_class(trained.genes, null.genes, y).rename_axis("gene"),
        "pathway_attention": _by_class(trained.pathways, null.pathways, y).rename_axis("pathway"),
        "attention_enrichment": table.sort_values("nes", ascending=False),
        "attention_pathways": by_class.assign(significant=by_class["fdr"] <= settings.fdr),
    }


def _by_class(trained: pd.DataFrame, null: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    overall = pd.DataFrame({OVERALL: trained.mean(), UNTRAINED: null.mean()}, dtype=float)
    return overall.join(trained.groupby(y.to_numpy()).mean().T).sort_values(OVERALL, ascending=False)


def _folds(
    cohort: Cohort, trained: pd.DataFrame, null: pd.DataFrame, settings: ExplainStudy
) -> list[tuple[pd.Series, pd.Series]]:
    """Each fold's mean attention and its null, from the finished model or from a copy fitted without it."""
    X, y = cohort.ranking
    folds = folds_up_to(y, None, settings.folds, settings.seed)
    if not settings.refit_folds:
        return [(trained.iloc[test].mean(), null.iloc[test].mean()) for _, test in folds]
    unfitted = clone(cohort.model.estimator)
    return run_parallel(_refit, [(unfitted, X, y, fold, settings.seed + n) for n, fold in enumerate(folds)])


def _refit(
    estimator: Any, X: pd.DataFrame, y: pd.Series, fold: Split, seed: int
) -> tuple[pd.Series, pd.Series]:
    train, test = fold
    copy = clone(estimator).set_params(seed=seed).fit(X.iloc[train], y.iloc[train].to_numpy())
    held = X.iloc[test]
    return attention_weights(copy, held).genes.mean(), untrained_weights(copy, held, seed).genes.mean()


def _tests(
    attention: pd.DataFrame, folds: list[pd.Series], gene_sets: GeneSets, settings: ExplainStudy
) -> pd.DataFrame:
    """GSEA, its combination across folds, and Fisher's test of the genes with most attention."""
    ranking, seed = attention.mean(), settings.seed
    table = prerank(ranking, gene_sets, seed)
    combined = stouffer(prerank(fold, gene_sets, seed) for fold in folds).reindex(table.index)
    top = ranking.nlargest(settings.attention_top).index
    fisher = over_representation(top, ranking.index, gene_sets, seed)
    return table.assign(
        fdr=adjusted(table["p"]),
        stouffer_z=combined["z"],
        stouffer_fdr=adjusted(pd.Series(2 * norm.sf(combined["z"].abs().fillna(0)), table.index)),
        positive_folds=combined["positive"],
        hits=fisher["hits"].reindex(table.index),
        odds_ratio=fisher["odds_ratio"].reindex(table.index),
        fisher_fdr=fisher["fdr"].reindex(table.index),
    )
