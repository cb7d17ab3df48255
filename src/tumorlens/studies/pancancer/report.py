"""The pan-cancer model's study report."""

import pandas as pd

from tumorlens.model.model import Model
from tumorlens.reporting.figures.comparison import curves_figure
from tumorlens.reporting.study import Picture, Section, Table, render_study


def render(
    model: Model,
    outside: pd.DataFrame,
    comparison: pd.DataFrame,
    negatives: pd.DataFrame,
    kept_apart: pd.DataFrame,
    dilution: pd.DataFrame,
    left_out: pd.DataFrame,
) -> str:
    curve = dilution.rename(columns={"value": "right", "low": "right_low", "high": "right_high"}).drop(
        columns="n"
    )
    figure = curves_figure({"Outside tumours diluted with unseen normal liver": curve}, "top-1 accuracy")
    pooled = outside["cohort"] == "all"
    by_cohort = outside[~pooled].pivot(index="cohort", columns="metric", values="value")
    sections = [
        Section(
            "Outside cohorts",
            [
                "These cohorts never fit a weight, but the recipe was developed against them. Each is scored "
                "with a calibration fitted on the others.",
                Table(outside[pooled].drop(columns="cohort"), "All outside tumours, with 90% sets."),
                Table(by_cohort, "By cohort.", digits=2),
                Table(comparison, "Top-1 accuracy of other models on the same tumours."),
            ],
        ),
        Section("Inputs that should get no call, and missing genes", [Table(negatives)]),
        Section(
            "TCGA patients kept apart",
            [
                "The summary profiles include these patients, so their accuracy is optimistic.",
                Table(kept_apart),
            ],
        ),
        Section(
            "Tumour share",
            [
                Picture(figure, "The original biopsies already hold normal tissue, so true purity is lower."),
                Table(dilution),
            ],
        ),
        Section("Types left out of training", [Table(left_out, "The share with no confident tumour call.")]),
        Section(
            "What each class rests on", [Table(pd.Series(model.card["class_notes"], name="basis").to_frame())]
        ),
    ]
    summary = f"Trained on {model.card['trained_on']}. COAD and READ count as one; intervals are 95%."
    return render_study("The pan-cancer model", sections, simulated=False, summary=summary)
