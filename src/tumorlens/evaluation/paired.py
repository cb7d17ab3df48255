"""Tests between models that were scored on the same folds or the same samples."""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from tumorlens.evaluation.intervals import Floats, bootstrap_weights, percentile_interval


def corrected_t_test(a: ArrayLike, b: ArrayLike, test_to_train: float) -> dict[str, float]:
    """Nadeau and Bengio's (2003) t-test of fold scores: `difference` (a - b), `low`, `high`, `p`.

    Folds share training samples, so the plain variance is too small. `test_to_train` is the size
    of a test part over that of a training part: 1 / (k - 1) for k folds, repeated or not.
    """
    differences = np.asarray(a, dtype=float) - np.asarray(b, dtype=float)
    n, mean = len(differences), float(differences.mean())
    error = float(np.sqrt((1 / n + test_to_train) * differences.var(ddof=1)))
    half = float(stats.t.ppf(0.975, n - 1)) * error
    p = float(2 * stats.t.sf(abs(mean) / error, n - 1)) if error else float(mean == 0)
    return {"difference": mean, "low": mean - half, "high": mean + half, "p": p}


def wilcoxon_p(a: ArrayLike, b: ArrayLike) -> float:
    """The two-sided p-value of Wilcoxon's signed-rank test; 1 when no fold differs."""
    # Rounding lets equal differences tie in spite of floating-point error.
    differences = np.round(np.asarray(a, dtype=float) - np.asarray(b, dtype=float), 12)
    return float(stats.wilcoxon(differences).pvalue) if differences.any() else 1.0


def holm(p_values: ArrayLike) -> Floats:
    """Holm's step-down adjustment, in the order given."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1.0)


def friedman_test(scores: pd.DataFrame) -> dict[str, float]:
    """Friedman's `statistic` and `p` for three or more models (columns) over folds (rows)."""
    if (scores.nunique(axis=1) == 1).all():
        return {"statistic": 0.0, "p": 1.0}
    result = stats.friedmanchisquare(*scores.to_numpy().T)
    return {"statistic": float(result.statistic), "p": float(result.pvalue)}


def compare_models(scores: pd.DataFrame, test_to_train: float, reference: str | None = None) -> pd.DataFrame:
    """Paired tests of models (columns) over folds (rows): `reference` against each, or all pairs.

    Columns: `model`, `other`, `difference` (model - other), `low`, `high`, then `p` of the
    corrected t-test and `wilcoxon_p`, each also Holm-adjusted over the table (`_holm`).
    """
    pairs = (
        list(combinations(scores.columns, 2))
        if reference is None
        else [(reference, other) for other in scores.columns if other != reference]
    )
    rows = [
        {
            "model": model,
            "other": other,
            **corrected_t_test(scores[model], scores[other], test_to_train),
            "wilcoxon_p": wilcoxon_p(scores[model], scores[other]),
        }
        for model, other in pairs
    ]
    table = pd.DataFrame(rows)
    return table.assign(p_holm=holm(table["p"]), wilcoxon_p_holm=holm(table["wilcoxon_p"]))


def paired_difference(
    a: ArrayLike, b: ArrayLike, groups: ArrayLike | None = None, n_boot: int = 1000, seed: int = 0
) -> dict[str, float]:
    """Mean of a - b over samples (hits, losses) as `difference`, with bootstrap `low` and `high`."""
    differences = np.asarray(a, dtype=float) - np.asarray(b, dtype=float)
    weights = bootstrap_weights(len(differences), n_boot, seed, groups)
    low, high = percentile_interval(differences @ weights / weights.sum(axis=0))
    return {"difference": float(differences.mean()), "low": low, "high": high}
