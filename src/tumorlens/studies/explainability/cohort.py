"""A labelled cohort in two parts: patients who rank the genes, and others who check the ranking."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from tumorlens.errors import InputError
from tumorlens.evaluation.classes import truth_mask
from tumorlens.evaluation.splits import hold_out
from tumorlens.model.cohort import is_simulated, match_labels
from tumorlens.model.fitting import trained_on
from tumorlens.model.model import Input, Model
from tumorlens.transforms.filter import ExpressionFilter

MIN_HELD = 6
SHUFFLES = 9999


class Part(NamedTuple):
    X: pd.DataFrame  # the model's genes
    y: pd.Series

    def at_most(self, n: int, seed: int) -> "Part":
        """About ``n`` samples, with each class's share kept."""
        if len(self.y) <= n:
            return self
        _, rows = hold_out(self.y, None, n / len(self.y), seed)
        return Part(self.X.iloc[rows], self.y.iloc[rows])


@dataclass(frozen=True, eq=False)
class Cohort:
    """Each sample is another patient. ``background`` is every gene that a model could have chosen."""

    model: Model
    ranking: Part
    held: Part
    background: list[str]
    notes: list[str]

    @property
    def simulated(self) -> bool:
        return bool(self.model.card["simulated"]) or is_simulated(self.held.y.index)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Calibrated probabilities, as a patient would get them."""
        present = 1 - np.isnan(X.to_numpy()).mean(axis=1)
        return self.model.calibration.probabilities(self.model.estimator.predict_proba(X), present)

    def codes(self, y: pd.Series) -> np.ndarray:
        return pd.Index(self.model.classes).get_indexer(y)

    @cached_property
    def p_labels(self) -> float:
        """The chance that the model would fit the held patients' labels as well if they were shuffled."""
        raw, codes = self.model.estimator.predict_proba(self.held.X), self.codes(self.held.y)
        shuffled = np.random.default_rng(0).permuted(np.tile(codes, (SHUFFLES, 1)), axis=1)
        fits = raw[np.arange(len(codes)), np.vstack([codes, shuffled])].sum(axis=1)
        return float(np.mean(fits >= fits[0] - 1e-9))


def divide_cohort(model: Model, data: Input, labels: pd.DataFrame, max_samples: int, seed: int) -> Cohort:
    """Patients that the model was not trained on are held, up to half of the cohort."""
    X, checks = model.screen(data)
    table, notes = _usable(model, match_labels(X.index, labels), checks)
    seen = table["patient"].isin(table["patient"][table.index.isin(trained_on(model, X))])
    # The tests take samples to be independent.
    table = table.assign(seen=seen).sample(frac=1, random_state=seed).drop_duplicates("patient").sort_index()
    candidates = table[~table["seen"]]
    if len(candidates) < MIN_HELD or candidates["label"].nunique() < 2:
        candidates = table
        if table["seen"].any():
            notes.append(
                "The model was trained on these patients, so the tests against shuffled labels and the "
                "permutation importances flatter it. Give it new patients for those."
            )
    held = candidates
    if len(held) > len(table) / 2:
        held = held.iloc[hold_out(held["label"], None, len(table) / 2 / len(held), seed)[1]]
    ranking = table.drop(held.index)
    if len(held) < MIN_HELD or min(held["label"].nunique(), ranking["label"].nunique()) < 2:
        raise InputError(
            f"The cohort has {len(table)} patients in {table['label'].nunique()} of the model's classes. "
            f"Explaining it needs two classes with {MIN_HELD} patients each. For single samples, use predict."
        )
    first, second = (Part(rows[[]], rows["label"]).at_most(max_samples, seed).y for rows in (ranking, held))
    background = ExpressionFilter().fit(X.loc[first.index], first).genes_
    parts = [Part(X.reindex(index=y.index, columns=model.genes), y) for y in (first, second)]
    return Cohort(model, parts[0], parts[1], sorted({*background, *(model.genes or ())}), notes)


def _usable(model: Model, table: pd.DataFrame, checks: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The samples that can be scored and have one of the model's classes, spelt as the model spells it."""
    problems = checks.loc[table.index, "problem"]
    truth = truth_mask(table["label"], model.classes)
    scored, known = (problems == "").to_numpy(), truth.sum(axis=1) == 1
    if not scored.any():
        raise InputError(f"No labelled sample can be scored. {problems.iloc[0]}")
    if not known.any():
        raise InputError(
            f"None of the labels (such as '{table['label'].iloc[0]}') is a class of the model: "
            f"{', '.join(model.classes)}."
        )
    left_out = {
        "cannot be scored": ~scored,
        "have a label that is not one class of the model": scored & ~known,
    }
    notes = [
        f"Samples left out because they {why}: {rows.sum()}." for why, rows in left_out.items() if rows.any()
    ]
    return table.assign(label=model.classes[truth.argmax(axis=1)])[scored & known], notes
