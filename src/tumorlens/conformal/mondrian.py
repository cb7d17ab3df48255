"""Class-conditional (Mondrian) thresholds, which keep the coverage within each class (Vovk 2012)."""

from collections.abc import Mapping

import numpy as np

from tumorlens.conformal.split import conformal_threshold, samples_needed


def class_thresholds(scores: np.ndarray, codes: np.ndarray, n_classes: int, alpha: float) -> np.ndarray:
    """One threshold a class, from the true classes' scores and numbers. Too few samples give infinity."""
    return np.array([conformal_threshold(scores[codes == code], alpha) for code in range(n_classes)])


def shortfall(counts: Mapping[str, int], alpha: float) -> str:
    """What to tell the user when some class has too few calibration samples for `alpha`; else empty."""
    needed = samples_needed(alpha)
    short = [f"{name} has {n}" for name, n in counts.items() if n < needed]
    if not short:
        return ""
    listed = ", ".join(short[:5]) + (f" and {len(short) - 5} more fall short" if len(short) > 5 else "")
    return (
        f"Class-conditional sets at alpha {alpha:g} need {needed} calibration samples a class, and {listed}. "
        "Such a class is in every set. Add labelled samples or raise alpha."
    )
