"""What a model loses when one gene is shuffled among the samples: AUROC, net benefit and log loss."""

import numpy as np
import pandas as pd

from tumorlens.conformal.split import nonconformity
from tumorlens.evaluation.decision_curves import net_benefit
from tumorlens.evaluation.intervals import bootstrap_weights, percentile_interval
from tumorlens.evaluation.weighted import by_class
from tumorlens.explain.effort import Effort
from tumorlens.explain.probe import Probe, progress

N_BOOT = 200


def permutation_losses(probe: Probe, codes: np.ndarray, effort: Effort) -> pd.DataFrame:
    """One row a gene. ``codes`` is each sample's true class, and each sample is another patient.

    ``permutation`` is the fall of macro AUROC, with a 95% bootstrap interval, and ``log_loss`` that loss's
    rise. ``decision_curve`` is the fall of net benefit, and never below zero.
    """
    n, donors = len(codes), _shuffles(len(codes), effort.repeats, effort.seed)
    rows, counted = (
        np.tile(np.arange(n), effort.repeats),
        slice(n * (effort.decision_repeats or effort.repeats)),
    )
    weights = np.column_stack([np.ones(n), bootstrap_weights(n, N_BOOT, effort.seed)])
    auroc, loss = _scores(codes, probe.unchanged, weights)
    benefit = _benefit(codes, probe.unchanged, effort.threshold)
    losses = []
    for column in progress(range(len(probe.genes)), "Permuting"):
        values = probe.values[rows]
        values[:, column] = probe.values[donors, column]
        shuffled = probe.probabilities(rows, values)
        # The repeats are scored as one large cohort, which has the same expectation as their mean.
        new_auroc, new_loss = _scores(codes[rows], shuffled, weights[rows])
        fall = (auroc - new_auroc).round(12)
        lost = benefit - _benefit(codes[rows][counted], shuffled[counted], effort.threshold)
        losses.append((fall[0], *percentile_interval(fall[1:]), new_loss - loss, round(max(lost, 0.0), 12)))
    columns = ["permutation", "permutation_low", "permutation_high", "log_loss", "decision_curve"]
    return pd.DataFrame(losses, probe.genes, columns)


def _shuffles(n: int, repeats: int, seed: int) -> np.ndarray:
    """Those that scikit-learn's permutation_importance draws, so that results can be checked against it.

    The same ones serve every gene, and luck of the draw does not set genes apart.
    """
    rng = np.random.RandomState(np.random.RandomState(seed).randint(2**31))
    step, orders = np.arange(n), [np.arange(n)]
    for _ in range(repeats):
        rng.shuffle(step)
        orders.append(orders[-1][step])
    return np.concatenate(orders[1:])


def _scores(codes: np.ndarray, probabilities: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
    """Macro AUROC under each weighting, and the plain log loss."""
    areas = pd.DataFrame(by_class(codes, probabilities, weights)["auroc"])
    return areas.mean().to_numpy(), nonconformity(probabilities[np.arange(len(codes)), codes]).mean()


def _benefit(codes: np.ndarray, probabilities: np.ndarray, threshold: float) -> float:
    """Of two classes, the first is the positive one. Of more, each is in turn."""
    positives = range(probabilities.shape[1]) if probabilities.shape[1] > 2 else [0]
    return sum(net_benefit(codes == code, probabilities[:, code], threshold) for code in positives)
