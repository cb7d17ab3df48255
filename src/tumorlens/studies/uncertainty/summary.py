"""Coverage, abstention and size of prediction sets."""

import numpy as np

from tumorlens.evaluation.intervals import percentile_interval, wilson_interval
from tumorlens.studies.uncertainty.regimes import Trial


def summarise_sets(trial: Trial, codes: np.ndarray, members: np.ndarray) -> dict[str, float]:
    """Means over the tested `members` and then the draws. A set of several classes abstains.

    Coverage's interval is Wilson's for one draw, and for many the range that holds 95% of the draws.
    """
    tested = trial.tested & members
    size = trial.sets.sum(axis=2)
    covered = trial.sets[:, np.arange(len(codes)), codes]

    def by_draw(values: np.ndarray, among: np.ndarray) -> np.ndarray:
        filled = among.any(axis=1)
        means = (values * among).sum(axis=1)[filled] / among.sum(axis=1)[filled]
        return means if filled.any() else np.array([np.nan])

    coverage, n = by_draw(covered, tested), int(members.sum())
    low, high = (
        wilson_interval(np.sum(covered & tested), n) if len(tested) == 1 else percentile_interval(coverage)
    )
    return {
        "n": n,
        "coverage": float(coverage.mean()),
        "coverage_low": low,
        "coverage_high": high,
        "abstention": float(by_draw(size > 1, tested).mean()),
        "set_size": float(by_draw(size, tested).mean()),
        "accuracy_when_single": float(by_draw(covered, tested & (size == 1)).mean()),
    }
