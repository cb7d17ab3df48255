"""The files that an evaluation leaves in its folder."""

from pathlib import Path

from tumorlens.model.cohort import is_simulated
from tumorlens.model.evaluate import Evaluation
from tumorlens.model.model import Model
from tumorlens.reporting.figures.classification import confusion_figure
from tumorlens.reporting.study import Picture, Section, Table, render_study
from tumorlens.reporting.tables import write_tsv

MAX_DISCORDANT = 200
_CASE_COLUMNS = ["sample_id", "truth", "label", "probability", "status", "prediction_set"]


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
    metrics = evaluation.metrics.assign(metric=evaluation.metrics["metric"].str.replace("_", " "))
    whole = metrics["group"] == "all"
    overall: list[str | Table] = [
        "Accuracy, coverage and set size are over scored samples whose class the model has, whatever their "
        "status. COAD and READ count as one class. Intervals are 95% and treat samples as independent.",
        Table(metrics[whole].drop(columns="group"), f"Sets at alpha {evaluation.alpha:g}."),
    ]
    if seen := cases["in_training"].sum():
        overall.insert(0, f"{seen} of these samples were used to train the model, so the figures flatter it.")
    sections = [Section("Overall", overall)]
    if evaluation.by:
        sections.append(Section(f"By {evaluation.by}", [Table(metrics[~whole])]))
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
