"""What every method's ``contributions`` explains: the log odds of the call against its rival."""

from collections.abc import Sequence

import numpy as np

from tumorlens.evaluation.classes import call_and_rival

BASELINE = "(baseline)"
NO_PATHWAY = "(genes in no pathway)"


def margin_direction(logits: np.ndarray, classes: Sequence[str] | np.ndarray) -> np.ndarray:
    """+1 at each sample's call and -1 at its rival, so that ``(direction * logits).sum(1)`` is the margin."""
    call, rival = np.eye(len(classes))[np.array(call_and_rival(logits, classes))]
    return call - rival
