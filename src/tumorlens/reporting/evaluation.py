"""The files that an evaluation leaves in its folder."""

from pathlib import Path

import pandas as pd

from tumorlens.model.cohort import is_simulated
from tumorlens.model.evaluate import Evaluation
from tumorlens.model.model import Model
from tumorlens.reporting.figures.classification import confusion_figure
from tumorlens.reporting.study import Picture, Section, Table, plain_name, render_study
from tumorlens.reporting.tables import write_tsv

MAX_DISCORDANT = 200
_CASE_COLUMNS = ["sample_id", "truth", "label", "probability", "status", "prediction_set"]
_MEANINGS = {
    "accuracy": "The likeliest class is right.",
    "coverage": "The set holds the right class.",
    "confident": "The status is confident.",
    "confident_accuracy": "Of the confident calls, those that are right.",
    "unknown": "The status is unknown.",
    "refused": "Of all samples, those that are unusable.",
    "confident_on_other_classes": "Of the samples whose class the model lacks, those called confidently.",
    "mean_set_size": "Classes in a set.",
}


def write_evaluation(evaluation: Evaluation, model: Model, folder: Path) -> None:
    tables = {
        "metrics": evaluation.metrics,
        "per_class": evaluation.per_class,
        "confusion": evaluation.confusion.reset_index(names="truth"),
        "discordant": evaluation.discordant,
        "cases": evaluation.cases,
    }
    for name, table in tables.items():
        write_tsv(table, folder / f"{name}.tsv")
    (folder / "report.html").write_text(_render(evaluation, model), encoding="utf-8")


def _render(evaluation: Evaluation, model: Model) -> str:
    cases, discordant = evaluation.cases, evaluation.discordant
    whole = evaluation.metrics["group"] == "all"
    metrics = evaluation.metrics[whole]
    overall = metrics.drop(columns="group").assign(
        metric=metrics["metric"].map(plain_name), meaning=metrics["metric"].map(_MEANINGS)
    )
    scope = (
        "Accuracy, coverage and set size are over scored samples whose class the model has, whatever their "
        "status. " + "COAD and READ count as one class. " * ({"COAD", "READ"} < set(model.classes))
    )
    caption = f"Sets at alpha {evaluation.alpha:g}. Intervals are 95% and treat samples as independent."
    sections = [Section("Overall", [*evaluation.cautions, scope, Table(overall, caption)])]
    if evaluation.by:
        table = _row_a_group(evaluation.metrics[~whole], evaluation.by)
        caption = "metrics.tsv has the other figures, and the number of samples behind each."
        sections.append(Section(f"By {plain_name(evaluation.by)}", [Table(table, caption)]))
    shown = discordant.head(MAX_DISCORDANT)[_CASE_COLUMNS + ["group"] * bool(evaluation.by)]
    confusion = Picture(confusion_figure(evaluation.confusion), "Signed-out class (rows) against the call.")
    sections += [
        Section("By class", [Table(evaluation.per_class), confusion]),
        Section(
            "Discordant cases",
            [
                Table(
                    shown.rename(columns={"label": "call"}),
                    f"{len(shown)} of {len(discordant)}; discordant.tsv has all.",
                )
            ]
            if len(shown)
            else ["There are none."],
        ),
    ]
    return render_study(
        f"{model.card['name']} on {len(cases):,} labelled samples",
        sections,
        simulated=model.card["simulated"] or is_simulated(cases["sample_id"]),
        summary=f"Version {model.card['version']}, calibrated on {model.calibration.source}.",
    )


def _row_a_group(metrics: pd.DataFrame, by: str) -> pd.DataFrame:
    """The main rates side by side, so that groups can be compared; metrics.tsv has the rest."""
    figures = metrics.assign(group=metrics["group"].str.removeprefix(f"{by} = ")).set_index("group")
    table = pd.DataFrame({"samples": figures.loc[figures["metric"] == "refused", "n"]})
    for name in ("accuracy", "coverage", "confident", "confident_accuracy"):
        rows = figures.loc[figures["metric"] == name, ["value", "low", "high"]]
        table = table.join(rows.set_axis([name, f"{name}_low", f"{name}_high"], axis=1))
    return table.rename_axis(by)
