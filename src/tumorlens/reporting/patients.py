"""The prediction report: a cohort table, then a page a sample that prints on one sheet."""

import math
from typing import Any

import pandas as pd

from tumorlens.genes.identifiers import display_name
from tumorlens.model.cohort import is_simulated
from tumorlens.model.model import Model
from tumorlens.model.result import Result
from tumorlens.model.tumour_types import tumour_type
from tumorlens.reporting.pages import render_page

MAX_PAGES = 100
MAX_ROWS = 2000
# The marker axis runs from 0 to 100,000 per million.
_DECADES = 5


def render_patients(result: Result, model: Model) -> str:
    predictions = result.predictions
    rows = [_row(row) for row in predictions.head(MAX_ROWS).to_dict("records")]
    paged = predictions["sample_id"].head(MAX_PAGES)
    reasons = {
        kind: dict(list(table[table["sample_id"].isin(paged)].groupby("sample_id")))
        for kind, table in result.contributions.items()
    }
    pages = [_page(number, row, result, model, reasons) for number, row in enumerate(rows[:MAX_PAGES])]
    return render_page(
        "patients.html",
        rows=rows,
        pages=pages,
        total=len(predictions),
        statuses=predictions["status"].value_counts().to_dict(),
        has_subtypes=(predictions["subtype"] != "").any(),
        level=f"{100 * (1 - result.alpha):g}%",
        card=model.card,
        method=model.method,
        calibrated_on=model.calibration.source,
        shortfall=model.calibration.shortfall(model.classes, result.alpha),
        simulated_samples=is_simulated(predictions["sample_id"]),
        n_genes=len(model.genes or ()),
    )


def percent(probability: float) -> str:
    """No calibration set is large enough to vouch for certainty, so the ends are open."""
    if math.isnan(probability):
        return ""
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def _row(row: dict[str, Any]) -> dict[str, Any]:
    return row | {
        "name": tumour_type(row["label"]).name,
        "percent": percent(row["probability"]),
        "subtype_percent": percent(row["subtype_probability"]),
        "members": [(label, tumour_type(label).name) for label in row["prediction_set"].split("|") if label],
    }


def _page(
    number: int,
    row: dict[str, Any],
    result: Result,
    model: Model,
    reasons: dict[str, dict[str, pd.DataFrame]],
) -> dict[str, Any]:
    details = result.details.iloc[number]
    page = row | {"checks": result.input_checks.iloc[number].to_dict(), "facts": details[:4].to_dict()}
    if row["status"] == "refused":
        return page
    probabilities = result.probabilities.iloc[number, 1:].astype(float)
    in_set = dict(row["members"])
    own = {kind: tables[row["sample_id"]] for kind, tables in reasons.items()}
    colorectal = {"COAD", "READ"} <= set(probabilities.index) and len(probabilities) > 2
    return page | {
        "differential": [
            {
                "label": label,
                "name": tumour_type(label).name,
                "p": p,
                "percent": percent(p),
                "in_set": label in in_set,
            }
            for label, p in probabilities.nlargest(5).items()
        ],
        "together": percent(probabilities[["COAD", "READ"]].sum())
        if colorectal and row["label"] in ("COAD", "READ")
        else "",
        "markers": [
            {
                "gene": gene,
                "value": details[gene],
                "x": _position(details[gene]),
                "range": list(map(_position, usual)),
            }
            for gene, usual in model.markers.get(row["label"], {}).items()
            if not math.isnan(details[gene])
        ],
        "against": own["gene"]["against"].iloc[0],
        "genes": _bars(own["gene"], "gene", 8),
        "pathways": _bars(own["pathway"], "pathway", 8),
        "evidence": _evidence(model.card, row["label"]),
    }


def _position(tpm: float) -> float:
    return round(min(math.log10(1 + tpm) / _DECADES, 1), 3)


def _bars(table: pd.DataFrame, kind: str, count: int) -> list[dict[str, Any]]:
    named = table[~table[kind].str.startswith("(")].head(count)
    longest = named["contribution"].abs().max() or 1
    names = named[kind].map(display_name if kind == "gene" else pathway_name)
    notes = map(_level, named["level"], named["tpm"]) if kind == "gene" else [""] * len(named)
    return [
        {"name": name, "value": value, "share": value / longest, "note": note}
        for name, value, note in zip(names, named["contribution"], notes, strict=True)
    ]


def _level(word: str, tpm: float) -> str:
    amount = "" if math.isnan(tpm) else f"{tpm:,.{int(tpm < 10)}f} TPM"
    return ", ".join(filter(None, (word, amount)))


def pathway_name(name: str) -> str:
    return name.removeprefix("HALLMARK_").removeprefix("REACTOME_").replace("_", " ")


def _evidence(card: dict[str, Any], label: str) -> str:
    """What stands behind this class in the model."""
    return card.get("class_notes", {}).get(label) or (
        f"Trained on {card['class_sizes'].get(label, 0):,} samples of this class. The model records no test "
        "of it outside the cohorts that it was fitted on."
    )
