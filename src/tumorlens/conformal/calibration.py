"""What a model learns from samples that it was not trained on: honest probabilities, sets and confidence."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tumorlens.conformal.mondrian import class_thresholds
from tumorlens.conformal.split import conformal_threshold, nonconformity, prediction_sets, samples_needed
from tumorlens.conformal.temperature import apply_temperature, fit_temperature
from tumorlens.evaluation.classes import same_class

# A confident call is promised to be right 95% of the time; the fit aims a little higher to allow for chance.
CONFIDENT_ACCURACY = 0.96
NEVER_CONFIDENT = "No call of this model is confident: in calibration, even its surest were wrong too often."
_CONFIDENT_CANDIDATES = np.arange(0.8, 0.995, 0.01).round(2)


@dataclass(frozen=True)
class Level:
    """The calibration samples as they score with a share ``present`` of the model's genes."""

    present: float
    temperature: float
    scores: list[float]


@dataclass(frozen=True)
class Calibration:
    """``levels`` run from the most genes to the fewest; ``codes`` is each calibration sample's class."""

    levels: list[Level]
    codes: list[int]
    confident_above: float
    source: str

    @classmethod
    def fit(
        cls, raw: Mapping[float, np.ndarray], truth: np.ndarray, classes: np.ndarray, source: str
    ) -> Self:
        """``raw`` maps a share of genes present to probabilities (samples, classes); ``truth`` is a mask."""
        levels, temperature = [], 0.0
        for present in sorted(raw, reverse=True):
            # Fewer genes must never make the model surer.
            temperature = max(temperature, fit_temperature(raw[present], truth))
            right = (apply_temperature(raw[present], temperature) * truth).max(axis=1)
            levels.append(Level(present, temperature, nonconformity(right).tolist()))
        scaled = apply_temperature(raw[max(raw)], levels[0].temperature)
        call, same = scaled.argmax(axis=1), same_class(classes)
        sureness, correct = (scaled * same[call]).sum(axis=1), (truth & same[call]).any(axis=1)
        good = (
            float(above)
            for above in _CONFIDENT_CANDIDATES
            if not (sureness >= above).any() or correct[sureness >= above].mean() >= CONFIDENT_ACCURACY
        )
        return cls(levels, truth.argmax(axis=1).tolist(), next(good, 1.0), source)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**{**state, "levels": [Level(**level) for level in state["levels"]]})

    def temperature(self, present: np.ndarray) -> np.ndarray:
        """A column with each sample's temperature."""
        return self._at(present, np.array([[level.temperature] for level in self.levels]))

    def probabilities(self, raw: np.ndarray, present: np.ndarray) -> np.ndarray:
        return apply_temperature(raw, self.temperature(present))

    def sets(self, probabilities: np.ndarray, present: np.ndarray, alpha: float) -> np.ndarray:
        """Split-conformal sets (samples, classes).

        The guarantee is an average, which an accurate model would meet by giving one class even to a sample
        that it cannot decide. So among many classes, a set is topped up towards a probability of
        ``1 - alpha``, with classes that have at least ``alpha / 2``.
        """
        thresholds = [self._thresholds(level, probabilities.shape[1], alpha) for level in self.levels]
        widening = np.maximum.accumulate(np.nan_to_num(thresholds, posinf=1e9), axis=0)
        sets = prediction_sets(probabilities, self._at(present, widening))
        if probabilities.shape[1] == 2:
            return sets
        order = np.argsort(-probabilities, axis=1, kind="stable")
        running = np.take_along_axis(probabilities, order, axis=1).cumsum(axis=1)
        before = np.take_along_axis(running, order.argsort(axis=1), axis=1) - probabilities
        return sets | ((before < 1 - alpha) & (probabilities >= alpha / 2))

    def shortfall(self, classes: np.ndarray, alpha: float) -> str:
        """What the calibration samples are too few to promise at ``alpha``; empty when they are enough."""
        n, needed = len(self.codes), samples_needed(alpha)
        if n < needed:
            return (
                f"Sets at alpha {alpha:g} need {needed} calibration samples and the model has {n}, so they "
                "hold every class. Raise alpha, or calibrate on more samples."
            )
        counts = np.bincount(self.codes, minlength=2)
        if len(classes) == 2 and counts.min() < needed:
            return (
                f"Class-conditional sets at alpha {alpha:g} need {needed} calibration samples a class, and "
                f"{classes[counts.argmin()]} has {counts.min()}. So coverage holds only on average."
            )
        return ""

    def _thresholds(self, level: Level, n_classes: int, alpha: float) -> np.ndarray:
        """Two classes get a guarantee each. With many, such sets would grow huge."""
        scores, codes = np.array(level.scores), np.array(self.codes)
        overall = conformal_threshold(scores, alpha)
        if n_classes != 2:
            return np.array([overall])
        own = class_thresholds(scores, codes, 2, alpha)
        if np.isfinite(own).all():
            return own
        # A class is too small for its own guarantee. Its worst score still counts, so that sets stay nested.
        worst = np.array([scores[codes == code].max(initial=0) for code in (0, 1)])
        return np.maximum(overall, np.minimum(own, worst))

    def _at(self, present: np.ndarray, values: np.ndarray) -> np.ndarray:
        shares = [level.present for level in self.levels][::-1]
        return np.column_stack([np.interp(present, shares, column[::-1]) for column in values.T])
