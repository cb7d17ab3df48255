"""The uncertainty study's report."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tumorlens.reporting.figures.style import GUIDE, MARKERS, PALETTE, panels
from tumorlens.reporting.study import Blocks, Picture, Section, Table, render_study
from tumorlens.studies.uncertainty.study import LOCAL

KEYS = ["regime", "procedure"]
MEASURES = ["coverage", "coverage_low", "coverage_high", "abstention", "set_size"]
GUIDE_TEXT = [
    "A prediction set should hold the true class in a share 1 - alpha of samples. That is promised only "
    "for samples like those it was calibrated on. A set of several classes abstains. No set is empty: "
    "each holds the likeliest class, so coverage is never below the model's accuracy.",
    "Regimes: 'as saved' is the model folder's own calibration. 'source' and 'source, enlarged' calibrate "
    "a copy of the model on a small or a large part of its training cohort. 'local' recalibrates on "
    "random patients of the test cohort, and its interval holds 95% of the draws.",
    "Procedures: marginal sets cover on average, and Mondrian sets within each class. Weighted sets are "
    "Mondrian sets that favour calibration samples like the test cohort. CV+ calibrates on every training "
    "sample by cross-validation. Risk control bounds the expected cost of a miss, and at equal costs is "
    "the marginal set. 'tumorlens' is what predict gives, or in the local regime what it gives after "
    "tumorlens calibrate.",
]


def regime_figure(table: pd.DataFrame) -> Figure:
    """Coverage above and abstention below, one column a regime and one line a procedure."""
    overall = table[table["by"] == "all"]
    regimes, procedures = overall["regime"].unique(), list(overall["procedure"].unique())
    figure, axes = panels(2 * len(regimes), len(regimes), size=(2.6, 2.6))
    alphas = sorted(set(overall["alpha"]))
    floor = min(overall["coverage"].min(), 1 - alphas[-1]) - 0.02
    for regime, above, below in zip(regimes, axes, axes[len(regimes) :], strict=False):
        above.plot(alphas, [1 - alpha for alpha in alphas], "--", color=GUIDE, label="target")
        for name, line in overall[overall["regime"] == regime].sort_values("alpha").groupby("procedure"):
            number = procedures.index(name)
            # Hollow markers of falling size keep procedures that coincide visible.
            style: dict[str, Any] = {
                "color": PALETTE[number],
                "marker": MARKERS[number % len(MARKERS)],
                "ms": 9 - number,
                "mfc": "none",
            }
            above.plot(line["alpha"], line["coverage"], label=name, lw=1.2, **style)
            below.plot(line["alpha"], line["abstention"], lw=1.2, **style)
        above.set(title=regime, ylim=(floor, 1.015), xticks=alphas)
        below.set(xlabel="alpha", ylim=(-0.05, 1.05), xticks=alphas)
    axes[0].set_ylabel("Coverage")
    axes[len(regimes)].set_ylabel("Abstention")
    lines = {str(line.get_label()): line for ax in axes[: len(regimes)] for line in ax.get_lines()}
    figure.legend(
        lines.values(),
        lines,
        loc="outside lower center",
        ncols=min(7, 2 * len(regimes)),
        frameon=False,
        fontsize=9,
    )
    return figure


def _cohort_section(cohort: str, table: pd.DataFrame, figure: Figure | bytes) -> Section:
    overall = table[table["by"] == "all"]
    shown = overall.sort_values("alpha", kind="stable").astype({"alpha": str}).set_index(["alpha", *KEYS])
    blocks: Blocks = [
        Picture(figure, f"Coverage and abstention in {overall['n'].iloc[0]} samples."),
        Table(shown[["calibrated_on", *MEASURES, "accuracy_when_single"]], "All samples."),
    ]
    alpha = min(table["alpha"], key=lambda value: abs(value - 0.1))
    for by, part in table[(table["by"] != "all") & (table["alpha"] == alpha)].groupby("by"):
        if part["group"].nunique() > 4:
            part = part[part["regime"].isin([part["regime"].iloc[0], LOCAL])]
        rows = part.sort_values("group", key=lambda names: pd.factorize(names)[0], kind="stable")
        rows = rows.rename(columns={"group": by}).set_index([by, *KEYS])
        blocks.append(Table(rows[["n", *MEASURES]], f"By {by}, at alpha {alpha:g}."))
    return Section(cohort, blocks)


def render_report(
    table: pd.DataFrame, notes: list[str], first: bytes, method: str, *, simulated: bool
) -> str:
    """``first`` is the first cohort's figure, which is a dataset too."""
    sections = [Section("How to read this", GUIDE_TEXT)]
    if notes:
        sections.append(Section("Notes", notes))
    for number, (name, part) in enumerate(table.groupby("cohort", sort=False)):
        sections.append(_cohort_section(name, part, regime_figure(part) if number else first))
    summary = f"How the {method} model's prediction sets hold on samples that it was not trained on."
    return render_study("Uncertainty", sections, simulated=simulated, summary=summary)
