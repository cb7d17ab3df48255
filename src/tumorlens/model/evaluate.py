"""How a model does on a laboratory's signed-out cases."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tumorlens.errors import InputError
from tumorlens.evaluation.classes import class_groups, same_class, truth_mask
from tumorlens.evaluation.intervals import wilson_interval
from tumorlens.evaluation.metrics import confusion_table
from tumorlens.model.cohort import foreign_labels, match_labels, one_spelling
from tumorlens.model.fitting import trained_on
from tumorlens.model.model import Input, Model
from tumorlens.model.recalibration import recalibrated_on


@dataclass(frozen=True)
class Evaluation:
    """``cases`` is the predictions table with each sample's ``truth`` and verdicts; the rest summarise it."""

    cases: pd.DataFrame
    metrics: pd.DataFrame
    per_class: pd.DataFrame
    confusion: pd.DataFrame
    alpha: float
    by: str | None
    cautions: list[str]  # what the reader must know before trusting the figures

    @property
    def discordant(self) -> pd.DataFrame:
        """Cases that were called wrongly, or called confidently though the model lacks their class."""
        cases = self.cases
        return cases[
            np.where(cases["known"], ~cases["correct"], cases["status"] == "confident") & cases["scored"]
        ]


def evaluate(
    model: Model, samples: Input, labels: pd.DataFrame, alpha: float = 0.1, by: str | None = None
) -> Evaluation:
    """Score the labelled samples, as a whole and for each value of the column ``by``."""
    X, checks = model.screen(samples)
    table = match_labels(X.index, labels)
    by = by and "_".join(by.lower().replace("-", " ").split())
    if by and by not in table:
        raise InputError(
            f"The labels table has no column '{by}' to split by; it has {', '.join(table.columns)}."
        )
    cases = judge(
        model.predict(samples, alpha).set_index("sample_id").loc[table.index], table["label"], model.classes
    )
    if not cases["scored"].any():
        raise InputError(f"No labelled sample can be scored. {checks.loc[table.index[0], 'problem']}")
    cases["in_training"] = cases.index.isin(trained_on(model, X.loc[table.index]))
    cautions = []
    if trained := cases["in_training"].sum():
        cautions.append(
            f"{trained} of these samples were used to train the model, so the figures flatter it."
        )
    if calibrated := len(recalibrated_on(model, X.loc[cases.index[cases["scored"]]])):
        cautions.append(
            f"{calibrated} of these samples were used to calibrate the model, so coverage and confident "
            "accuracy flatter it."
        )
    if foreign := foreign_labels(table["label"], model.classes):
        cautions.append(f"{foreign} Those samples do not count towards accuracy or coverage.")
    parts = {"all": cases}
    if by:
        cases["group"] = one_spelling(table[by])
        parts |= {f"{by} = {value or '(empty)'}": part for value, part in cases.groupby("group")}
    metrics = pd.concat(
        {name: summarise(part) for name, part in parts.items()}, names=["group"]
    ).reset_index()
    scored = cases[cases["scored"]]
    confusion = confusion_table(scored["true_class"], scored["called_class"])
    return Evaluation(
        cases.reset_index(names="sample_id"), metrics, _per_class(confusion), confusion, alpha, by, cautions
    )


def judge(predictions: pd.DataFrame, truth: pd.Series, classes: np.ndarray) -> pd.DataFrame:
    """``predictions`` with each sample's truth and verdicts. COAD and READ count as one class."""
    same, groups = same_class(classes), class_groups(classes)
    right = truth_mask(truth, classes) @ same
    called, members = (
        truth_mask(predictions["label"], classes),
        truth_mask(predictions["prediction_set"], classes),
    )
    correct, called_class = (right & called).any(axis=1), groups[called.argmax(axis=1)]
    # A label that allows several classes is a class of its own, so that its misses count against its recall.
    named = ["|".join(dict.fromkeys(groups[row])) or label for row, label in zip(right, truth, strict=True)]
    return predictions.assign(
        truth=truth.to_numpy(),
        scored=predictions["status"] != "refused",
        known=right.any(axis=1),
        correct=correct,
        covered=(right & members).any(axis=1),
        set_size=[len(set(groups[row])) for row in members],
        true_class=named,
        called_class=np.select([correct, called.any(axis=1)], [named, called_class], ""),
    )


def summarise(cases: pd.DataFrame) -> pd.DataFrame:
    """Rates with 95% intervals. Accuracy and coverage are over scored samples of known classes."""
    scored = cases[cases["scored"]]
    known = scored[scored["known"]]
    rates = {
        "accuracy": known["correct"],
        "coverage": known["covered"],
        "confident": known["status"] == "confident",
        "confident_accuracy": known.loc[known["status"] == "confident", "correct"],
        "unknown": known["status"] == "unknown",
        "refused": ~cases["scored"],
        "confident_on_other_classes": scored.loc[~scored["known"], "status"] == "confident",
    }
    rows = {name: rate(hits) for name, hits in rates.items() if len(hits)}
    if len(sizes := known["set_size"]):
        half = 1.96 * sizes.sem()
        rows["mean_set_size"] = {
            "value": sizes.mean(),
            "low": max(sizes.mean() - half, 1),
            "high": sizes.mean() + half,
            "n": len(sizes),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("metric")


def rate(hits: pd.Series | np.ndarray) -> dict[str, float]:
    low, high = wilson_interval(hits.sum(), len(hits))
    return {"value": float(hits.mean()), "low": low, "high": high, "n": len(hits)}


def _per_class(confusion: pd.DataFrame) -> pd.DataFrame:
    hits = np.diag(confusion)
    table = pd.DataFrame({"n": confusion.sum(axis=1), "called": confusion.sum(axis=0)})
    for name, trials in (("recall", table["n"]), ("precision", table["called"])):
        table[name] = hits / trials.where(trials > 0)
        table[[f"{name}_low", f"{name}_high"]] = list(map(wilson_interval, hits, trials))
        table.loc[trials == 0, [f"{name}_low", f"{name}_high"]] = np.nan
    return table.reset_index(names="label")
