"""Kaplan-Meier curves and a stratified Cox hazard ratio, through statsmodels."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight
from statsmodels.tools.sm_exceptions import ConvergenceWarning


def kaplan_meier(time: ArrayLike, event: ArrayLike) -> pd.DataFrame:
    """`survival` and Greenwood's `error` from time zero, at each event, and at the last follow-up."""
    times = np.asarray(time, dtype=float)
    fit = SurvfuncRight(times, np.asarray(event, dtype=int))
    steps = np.vstack([[1, 0], np.column_stack([fit.surv_prob, np.nan_to_num(fit.surv_prob_se)])])
    index = pd.Index([0, *fit.surv_times, times.max()], name="time")
    return pd.DataFrame(np.vstack([steps, steps[-1]]), index, ["survival", "error"])


def hazard_ratio(
    time: ArrayLike, event: ArrayLike, exposed: ArrayLike, strata: ArrayLike | None = None
) -> dict[str, float]:
    """`hazard_ratio` of the exposed with 95% `low`, `high` and Wald's `p`; NaN if it is not finite."""
    died, group = np.asarray(event, dtype=bool), np.asarray(exposed, dtype=bool)
    names = ("hazard_ratio", "low", "high", "p")
    if not ((died & group).any() and (died & ~group).any()):
        return dict.fromkeys(names, np.nan)
    codes = None if strata is None else pd.factorize(np.asarray(strata))[0]
    model = PHReg(np.asarray(time, float), group[:, None] * 1.0, died * 1, strata=codes, ties="efron")
    try:
        with warnings.catch_warnings(action="error", category=ConvergenceWarning):
            fit = model.fit()
    except (ConvergenceWarning, np.linalg.LinAlgError):
        return dict.fromkeys(names, np.nan)
    with np.errstate(over="ignore"):
        ratios = np.exp([fit.params[0], *fit.conf_int()[0]])
    return dict(zip(names, map(float, [*ratios, fit.pvalues[0]]), strict=True))
