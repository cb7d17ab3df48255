"""Splits that are stratified by class and keep each patient on one side."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedGroupKFold

from tumorlens.errors import InputError

Split = tuple[np.ndarray, np.ndarray]


def patient_folds(y: ArrayLike, groups: ArrayLike | None, n_folds: int = 5, seed: int = 0) -> list[Split]:
    """Row positions (train, test) of each fold. Without ``groups``, each sample is its own patient."""
    labels = np.asarray(y)
    patients = _patients(labels, groups)
    largest = _largest_class(labels, patients)
    if largest < n_folds:
        raise InputError(
            f"{n_folds} folds need a class of at least {n_folds} patients, and the largest has {largest}. "
            "Use fewer folds or add patients."
        )
    with warnings.catch_warnings():
        # A rare class that misses some test folds is still tested once in all.
        warnings.filterwarnings("ignore", message="The least populated class")
        folds = StratifiedGroupKFold(n_folds, shuffle=True, random_state=seed)
        return list(folds.split(labels, labels, patients))


def folds_up_to(y: ArrayLike, groups: ArrayLike | None, most: int, seed: int = 0) -> list[Split]:
    """``patient_folds``, with fewer than ``most`` where no class has that many patients."""
    labels = np.asarray(y)
    return patient_folds(
        y, groups, max(2, min(most, _largest_class(labels, _patients(labels, groups)))), seed
    )


def hold_out(y: ArrayLike, groups: ArrayLike | None, share: float, seed: int = 0) -> Split:
    """Row positions (kept, held), holding about ``share`` of each class's patients.

    Every class keeps a patient, and gives one if it has three or more.
    """
    labels = np.asarray(y)
    table = pd.DataFrame({"label": labels, "patient": _patients(labels, groups)}).drop_duplicates()
    sizes = table["label"].value_counts()
    kept = sizes.to_dict()
    classes_of: dict[str, list[str]] = {}
    for label, patient in table.itertuples(index=False):
        classes_of.setdefault(patient, []).append(label)

    rng = np.random.default_rng(seed)
    held: set[str] = set()
    # Rare classes choose first, since a patient may have samples of several classes.
    for label in sorted(kept, key=lambda name: (sizes[name], name)):
        wanted = max(round(share * sizes[label]), int(share > 0 and sizes[label] >= 3))
        for patient in rng.permutation(np.sort(table["patient"][table["label"] == label].to_numpy())):
            if sizes[label] - kept[label] >= wanted:
                break
            if patient not in held and all(kept[name] > 1 for name in classes_of[patient]):
                held.add(patient)
                for name in classes_of[patient]:
                    kept[name] -= 1
    is_held = pd.Series(_patients(labels, groups)).isin(held).to_numpy()
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)


def _largest_class(labels: np.ndarray, patients: np.ndarray) -> int:
    return int(pd.Series(patients).groupby(labels).nunique().max())


def _patients(labels: np.ndarray, groups: ArrayLike | None) -> np.ndarray:
    return np.arange(len(labels)) if groups is None else np.asarray(groups)
