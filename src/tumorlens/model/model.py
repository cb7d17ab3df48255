"""What a user holds: a fitted estimator with its calibration, its limits and its provenance."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from tqdm import tqdm

from tumorlens.conformal.calibration import NEVER_CONFIDENT, Calibration
from tumorlens.errors import InputError
from tumorlens.evaluation.classes import NORMAL, call_and_rival, class_groups, same_class
from tumorlens.formats.expression import as_samples
from tumorlens.formats.samples import Samples
from tumorlens.methods.registry import method_name
from tumorlens.model.flags import clinical_facts, expressed_sex, flag
from tumorlens.model.lookalikes import lookalikes
from tumorlens.model.markers import Ranges, coding_tpm
from tumorlens.model.novelty import Novelty
from tumorlens.model.pancreas import add_pancreatic_context
from tumorlens.model.reasons import explain
from tumorlens.model.result import Result
from tumorlens.model.texts import as_texts
from tumorlens.model.tumour_types import MARKER_GENES

MIN_GENE_SHARE = 0.15
CHUNK = 256
Input: TypeAlias = Samples | pd.DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """``card`` says what the model was fitted and tested on; ``seen`` fingerprints its training samples."""

    estimator: Any
    calibration: Calibration
    card: dict[str, Any]
    novelty: Novelty | None = None
    markers: Ranges = field(default_factory=dict)
    seen: frozenset[str] = frozenset()

    def __repr__(self) -> str:
        return f"<tumorlens model '{self.card['name']}': {self.method}, {len(self.classes)} classes>"

    @property
    def method(self) -> str:
        return method_name(self.estimator)

    @property
    def classes(self) -> np.ndarray:
        return np.asarray(self.estimator.classes_, dtype=object)

    @property
    def genes(self) -> list[str] | None:
        """The genes that the model reads; None if it reads text."""
        return getattr(self.estimator, "genes_", None)

    def predict(
        self, samples: Input | Iterator[Input], alpha: float = 0.1, *, clinical: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """The table of predictions.tsv: one row for each sample, in order."""
        return self.analyse(samples, alpha, clinical=clinical, reasons=False).predictions

    def predict_proba(self, samples: Input | Iterator[Input]) -> pd.DataFrame:
        """The table of probabilities.tsv."""
        return self.analyse(samples, reasons=False).probabilities

    def analyse(
        self,
        samples: Input | Iterator[Input],
        alpha: float = 0.1,
        *,
        clinical: pd.DataFrame | None = None,
        reasons: bool = True,
    ) -> Result:
        """Every table at once. ``clinical`` gives each sample's ``sex`` and biopsy ``site``.

        ``samples`` may be an iterator of chunks, as from ``read_chunks``. Only their results are kept.
        """
        if not 0 < alpha < 1:
            raise InputError(f"alpha is {alpha}, but must lie between 0 and 1: 0.1 gives 90% sets.")
        facts = pd.DataFrame(columns=["sex", "site"]) if clinical is None else clinical_facts(clinical)
        parts = [
            self._analyse(X, checks, facts.reindex(X.index, fill_value=""), alpha, reasons)
            for X, checks in self._screened(samples)
        ]
        if not parts:
            raise InputError("There are no samples. What read_chunks returns can be used only once.")
        result = Result.join(parts)
        ids = result.predictions["sample_id"]
        if clinical is not None and not ids.isin(facts.index).any():
            example = next(iter(facts.index), "")
            raise InputError(
                f"No id in the samples table (such as '{example}') is in the data (such as '{ids[0]}')."
            )
        return result

    def _screened(self, samples: Input | Iterator[Input]) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        for part in samples if isinstance(samples, Iterator) else [samples]:
            X, checks = self.screen(part)
            starts, hidden = range(0, len(X), CHUNK), len(X) <= 2 * CHUNK or None
            for start in tqdm(starts, "Predicting", unit="batch", leave=False, delay=2, disable=hidden):
                yield X[start : start + CHUNK], checks[start : start + CHUNK]

    def screen(self, samples: Input) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The estimator's input, and input checks whose ``problem`` says why a sample cannot be scored."""
        if self.genes is None:
            return as_texts(samples)
        samples = samples if isinstance(samples, Samples) else as_samples(samples)
        X, checks, total = samples.values, samples.checks.copy(), len(self.genes)
        wanted = np.flatnonzero(X.columns.isin(self.genes))
        found = np.array([np.count_nonzero(~np.isnan(row.take(wanted))) for row in X.to_numpy()])
        needed = max(2, int(np.ceil(MIN_GENE_SHARE * total)))
        hint = " For a pancreatic panel, use --model pdac." if "PAAD" in self.classes else ""
        checks["problem"] = [
            problem
            or (
                f"Only {n:,} of the model's {total:,} genes were found, and it needs {needed:,}. Give the "
                f"whole transcriptome, or train a model on this panel.{hint}"
                if n < needed
                else ""
            )
            for problem, n in zip(checks["problem"], found, strict=True)
        ]
        return X, checks.assign(model_genes=found, model_share=found / total)

    def score(self, X: pd.DataFrame, present: np.ndarray, alpha: float) -> tuple[pd.DataFrame, np.ndarray]:
        """Calls and calibrated probabilities for usable samples, with their shares of the model's genes."""
        classes, groups, same = self.classes, class_groups(self.classes), same_class(self.classes)
        raw = self.estimator.predict_proba(X) if len(X) else np.empty((0, len(classes)))
        probabilities = self.calibration.probabilities(raw, present)
        sets = self.calibration.sets(probabilities, present, alpha)
        calls = probabilities.argmax(axis=1)
        strange = self._strangeness(X, calls) if len(X) else []
        shortfall, threshold = self.calibration.shortfall(classes, alpha), self.calibration.confident_above
        rows = []
        for p, members, call, unlike in zip(probabilities, sets, calls, strange, strict=True):
            order = [index for index in np.argsort(-p, kind="stable") if members[index]]
            options, sureness = len(set(groups[order])), p[same[call]].sum()
            if unlike:
                status, reason = "unknown", unlike
            elif options > 1:
                status, reason = (
                    "ambiguous",
                    f"{options} classes remain possible at alpha {alpha:g}. {shortfall}",
                )
            elif threshold >= 1:
                status, reason = "ambiguous", NEVER_CONFIDENT
            elif sureness < threshold:
                status, reason = (
                    "ambiguous",
                    f"Its probability is under the {threshold:g} that a confident call needs.",
                )
            else:
                status, reason = "confident", ""
            if classes[call] == NORMAL and not unlike:
                reason = f"No tumour signal: normal tissue or too little tumour. {reason}"
            rows.append((status, classes[call], round(p[call], 6), "|".join(classes[order]), reason.strip()))
        columns = ["status", "label", "probability", "prediction_set", "reason"]
        return pd.DataFrame(rows, X.index, columns), probabilities

    def _strangeness(self, X: pd.DataFrame, calls: np.ndarray) -> list[str]:
        """Why each sample is unknown; empty where it is not."""
        if self.novelty is None:
            return list(self.estimator.unfamiliar(X))
        both = self.novelty.reasons(X, calls), lookalikes(X, self.classes[calls])
        return [unlike or mimic for unlike, mimic in zip(*both, strict=True)]

    def _analyse(
        self, X: pd.DataFrame, checks: pd.DataFrame, facts: pd.DataFrame, alpha: float, reasons: bool
    ) -> Result:
        usable = (checks["problem"] == "").to_numpy()
        good, present = X if usable.all() else X[usable], checks["model_share"].to_numpy()[usable]
        calls, probabilities = self.score(good, present, alpha)
        calls = add_pancreatic_context(self, good, calls, alpha).reindex(X.index)
        calls.loc[~usable, "status"], calls.loc[~usable, "reason"] = "refused", checks["problem"]
        numbers = ["probability", "subtype_probability"]
        calls = calls.astype(dict.fromkeys(numbers, float))
        words = calls.columns.difference(numbers)
        calls[words] = calls[words].astype(object).where(calls[words].notna(), "")

        if self.genes is None:
            details, calls["flags"] = X, ""
        else:
            facts = facts.assign(expressed_sex=expressed_sex(X))
            details = facts.join(coding_tpm(X, MARKER_GENES))
            calls["flags"] = list(
                map(flag, calls["label"], facts["sex"], facts["site"], facts["expressed_sex"])
            )
        rivals = self.classes[call_and_rival(probabilities, self.classes)[1]]
        why = explain(self.estimator, good, self.calibration.temperature(present), rivals) if reasons else {}
        tables = (
            calls,
            pd.DataFrame(probabilities, good.index, self.classes).reindex(X.index),
            checks,
            details,
        )
        calls, table, checks, details = (frame.reset_index(names="sample_id") for frame in tables)
        return Result(calls, table, checks, details, why, alpha)
