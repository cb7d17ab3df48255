"""The files that a prediction run leaves in its folder."""

from pathlib import Path

from tumorlens.model.model import Model
from tumorlens.model.result import Result
from tumorlens.reporting.patients import render_patients
from tumorlens.reporting.tables import write_tsv


def write_result(result: Result, model: Model, folder: Path) -> None:
    write_tsv(result.predictions, folder / "predictions.tsv")
    write_tsv(result.probabilities, folder / "probabilities.tsv")
    write_tsv(result.input_checks, folder / "input_checks.tsv")
    for kind, table in result.contributions.items():
        write_tsv(table, folder / f"{kind}_contributions.tsv")
    (folder / "report.html").write_text(_render(result, model), encoding="utf-8")


def _render(result: Result, model: Model) -> str:
    if model.genes is not None:
        return render_patients(result, model)
    from tumorlens.reporting.abstracts import render_abstracts_report

    return render_abstracts_report(result, model)
