"""Four measures of a gene's importance, rank-normalised and averaged."""

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from tumorlens.explain.effort import Effort
from tumorlens.explain.permutation import permutation_losses
from tumorlens.explain.probe import Predict, Probe
from tumorlens.explain.shapley import shapley_values
from tumorlens.explain.surrogate import lime_weights

METHODS = {"shap": "SHAP", "lime": "LIME", "permutation": "Permutation", "decision_curve": "Decision curve"}


def consensus(
    predict: Predict, X: pd.DataFrame, codes: np.ndarray, genes: list[str], effort: Effort
) -> pd.DataFrame:
    """Each of ``genes`` with its four importances, their ranks and the mean of those, best first.

    ``X`` holds one sample a patient, and ``codes`` their true classes as columns of ``predict(X)``.
    """
    probe, seed = Probe(predict, X, genes, effort.scale), effort.seed
    rows = np.random.default_rng(seed).permutation(len(X))[: effort.lime_samples]
    table = permutation_losses(probe, codes, effort).assign(
        shap=shapley_values(probe, effort.shap_orders, seed).abs().mean(),
        lime=lime_weights(probe, rows, effort.lime_draws, seed).abs().mean(),
    )
    # Among thousands of genes, one seldom moves the AUROC at all, so the log loss settles its ties.
    untied = table["permutation"] + 1e-13 * table["log_loss"].rank(pct=True)
    ranks = combine(table.assign(permutation=untied))
    return ranks.join(table).rename_axis("gene")


def combine(importances: pd.DataFrame) -> pd.DataFrame:
    """``consensus``, then each method's rank from 0 to 1 (the best), in order of consensus."""
    ranks = (importances[list(METHODS)].rank() - 1) / max(len(importances) - 1, 1)
    table = pd.concat([ranks.mean(axis=1).rename("consensus"), ranks.add_suffix("_rank")], axis=1)
    return table.sort_values(["consensus", "shap_rank"], ascending=False, kind="stable")


def agreement(table: pd.DataFrame) -> pd.DataFrame:
    """Spearman's correlation between the methods. It is missing for one that ties every gene."""
    ranks = table[[f"{name}_rank" for name in METHODS]].set_axis(list(METHODS.values()), axis=1)
    return ranks.corr("spearman")


def known_against_new(table: pd.DataFrame) -> dict[str, float]:
    """Counts and median consensus of the rows that are ``known`` and of the others, and Mann-Whitney's p."""
    known, new = table.loc[table["known"], "consensus"], table.loc[~table["known"], "consensus"]
    p = mannwhitneyu(known, new).pvalue if len(known) and len(new) else np.nan
    counts = {"known": len(known), "new": len(new)}
    return {**counts, "known_median": known.median(), "new_median": new.median(), "p": float(p)}
