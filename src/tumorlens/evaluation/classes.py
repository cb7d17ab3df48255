"""What counts as the same class, and as a right answer."""

from collections.abc import Iterable, Sequence

import numpy as np

from tumorlens.evaluation.metrics import COLORECTAL

NORMAL = "NORMAL"


def class_groups(classes: Sequence[str] | np.ndarray) -> np.ndarray:
    """Each class's name, with COAD and READ as one, unless telling them apart is the model's whole job."""
    merged = [COLORECTAL.get(name, name) for name in classes]
    return np.array(merged if len(set(merged)) > 1 else list(classes), dtype=object)


def same_class(classes: Sequence[str] | np.ndarray) -> np.ndarray:
    """A mask (classes, classes) of those that count as one."""
    groups = class_groups(classes)
    return groups[:, None] == groups


def call_and_rival(scores: np.ndarray, classes: Sequence[str] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positions of each sample's best class, and of the best that is really another: never READ for COAD."""
    call = scores.argmax(axis=1)
    return call, np.where(same_class(classes)[call], -np.inf, scores).argmax(axis=1)


def truth_mask(labels: Iterable[str], classes: Sequence[str] | np.ndarray) -> np.ndarray:
    """The right classes of each sample (samples, classes), in any case. ``LUAD|LUSC`` allows either."""
    names = [str(name).casefold() for name in classes]
    allowed = [
        {label.casefold(), *(part.strip().casefold() for part in label.split("|"))} for label in labels
    ]
    return np.array([[name in right for name in names] for right in allowed], dtype=bool).reshape(
        -1, len(names)
    )
