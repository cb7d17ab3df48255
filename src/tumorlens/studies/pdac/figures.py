"""The figures that only the PDAC report has."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tumorlens.evaluation.decision_curves import decision_curves
from tumorlens.evaluation.survival import kaplan_meier
from tumorlens.reporting.figures.comparison import curves_figure
from tumorlens.reporting.figures.style import GUIDE, MARKERS, PALETTE, literal, panels
from tumorlens.studies.pdac.batch import BatchCheck


def pca_figure(batch: BatchCheck, samples: pd.DataFrame) -> Figure:
    """The same two components, coloured by subtype and then by cohort."""
    figure, axes = panels(2, size=(4.8, 4.2))
    for ax, column, title in zip(axes, ("label", "cohort"), ("By subtype", "By cohort"), strict=True):
        offset = 0 if column == "label" else 2
        for number, name in enumerate(sorted(set(samples[column]))):
            x, y = batch.components[np.asarray(samples[column] == name)].T
            colour, marker = PALETTE[(number + offset) % len(PALETTE)], MARKERS[number % len(MARKERS)]
            ax.scatter(x, y, s=14, color=colour, marker=marker, linewidths=0, alpha=0.8, label=literal(name))
        ax.set(
            title=title, xlabel=f"PC1 ({batch.explained[0]:.0%})", ylabel=f"PC2 ({batch.explained[1]:.0%})"
        )
        ax.legend(fontsize=8)
    return figure


def folds_figure(scores: pd.DataFrame, order: pd.Index) -> Figure:
    """A box and a dot a fold for each model's AUROC."""
    figure, (ax,) = panels(size=(7, 0.9 + 0.3 * len(order)))
    values = [scores["auroc"][scores["model"] == name].dropna() for name in order]
    ax.boxplot(values, orientation="horizontal", tick_labels=list(order), showfliers=False, widths=0.6)
    for row, folds in enumerate(values, start=1):
        ax.scatter(folds, row + np.linspace(-0.2, 0.2, len(folds)), s=7, color=PALETTE[0], zorder=3)
    ax.set(xlabel="AUROC in each outer fold", ylim=(len(order) + 0.6, 0.4))
    return figure


def decision_figure(cohorts: dict[str, tuple[np.ndarray, pd.DataFrame]]) -> Figure:
    """Decision curves, from each cohort's true classes and its models' probabilities."""
    figure = curves_figure({name: decision_curves(*pair) for name, pair in cohorts.items()}, "Net benefit")
    for ax, (y, _) in zip(figure.axes, cohorts.values(), strict=True):
        ax.set_ylim(-0.05, y.mean() + 0.05)
    return figure


def survival_figure(patients: pd.DataFrame, classes: list[str]) -> Figure:
    """Kaplan-Meier curves by call, one panel a cohort, with 95% bands and ticks where follow-up ended."""
    cohorts = patients.drop_duplicates(["cohort", "patient"]).groupby("cohort", sort=False)
    figure, axes = panels(len(cohorts), 2 if len(cohorts) in (2, 4) else 3, size=(3.7, 3.1))
    for ax, (cohort, part) in zip(axes, cohorts, strict=True):
        for call, group in part.groupby("call"):
            colour, curve = PALETTE[classes.index(call)], kaplan_meier(group["months"], group["died"])
            alive, band = curve["survival"], 1.96 * curve["error"]
            ax.step(curve.index, alive, where="post", color=colour, label=f"{literal(call)} ({len(group)})")
            ax.fill_between(
                curve.index, alive - band, alive + band, step="post", color=colour, alpha=0.12, lw=0
            )
            censored = group["months"][group["died"] == 0]
            ax.plot(
                censored, alive.iloc[curve.index.searchsorted(censored, "right") - 1], "|", color=colour, ms=5
            )
        ax.axhline(0.5, color=GUIDE, linestyle=":", linewidth=1)
        ax.set(title=literal(cohort), xlabel="Months", ylabel="Overall survival", ylim=(0, 1.02))
        ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 1.2, 2.4, 6, 10]))
        ax.legend(fontsize=8, loc="upper right")
    return figure
