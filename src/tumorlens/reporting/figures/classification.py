"""Figures of one model's calls: confusion, ROC and precision-recall curves, reliability."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from sklearn.metrics import auc, average_precision_score, precision_recall_curve, roc_curve

from tumorlens.evaluation.metrics import calibration_error, reliability_table
from tumorlens.reporting.figures.style import GUIDE, PALETTE, colours, literal, panels

# For each curve's name: whether the event happened, and the probability it was given.
Outcomes = Mapping[str, tuple[ArrayLike, ArrayLike]]


def class_outcomes(y: ArrayLike, probabilities: pd.DataFrame) -> Outcomes:
    """One class against the rest, for each class that has both cases and controls."""
    labels = np.asarray(y)
    return {
        str(name): (labels == name, probabilities[name].to_numpy())
        for name in probabilities.columns
        if 0 < np.sum(labels == name) < len(labels)
    }


def confusion_figure(table: pd.DataFrame, title: str = "") -> Figure:
    """Counts from `metrics.confusion_table`, shaded by their share of the true class."""
    counts = table.to_numpy()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    longest = max(len(str(name)) for name in table.index)
    side = max(3.2, 0.27 * len(table) + 0.8) + 0.07 * longest
    figure, (ax,) = panels(size=(side + 0.9, side), title=title)
    # The square root keeps a few errors visible beside a full diagonal.
    image = ax.imshow(shares, cmap="Blues", norm=PowerNorm(0.5, 0, 1))
    for row, column in zip(*np.nonzero(counts), strict=True):
        ax.text(
            column,
            row,
            str(counts[row, column]),
            ha="center",
            va="center",
            fontsize=7 if len(table) > 10 else 10,
            color="white" if shares[row, column] > 0.4 else "black",
            in_layout=False,
        )
    ax.set_xticks(range(table.shape[1]), map(literal, table.columns), rotation=90, fontsize=9)
    ax.set_yticks(range(table.shape[0]), map(literal, table.index), fontsize=9)
    ax.set(xlabel="Call", ylabel="True label")
    ax.grid(False)
    figure.colorbar(image, shrink=0.6, label="Share of the true class")
    return figure


def roc_pr_figure(outcomes: Outcomes, title: str = "") -> Figure:
    """ROC and precision-recall curves. Of many, the weakest are named and the rest drawn grey."""
    figure, (roc, pr) = panels(2, size=(4.9, 4.4), title=title)
    precisions = {name: average_precision_score(*pair) for name, pair in outcomes.items()}
    weakest = sorted(precisions, key=precisions.__getitem__)[: len(PALETTE)]
    named = dict(zip([n for n in outcomes if n in weakest], colours(len(weakest)), strict=True))
    for name, pair in outcomes.items():
        false, true, _ = roc_curve(*pair)
        precision, recall, _ = precision_recall_curve(*pair)
        lines = roc.plot(false, true) + pr.plot(recall, precision, drawstyle="steps-post")
        for line, area in zip(lines, (auc(false, true), precisions[name]), strict=True):
            if name in named:
                line.set(color=named[name], label=f"{literal(name)} ({area:.3f})", zorder=3)
            else:
                line.set(color=GUIDE, linewidth=0.7, alpha=0.6)
    roc.plot([0, 1], [0, 1], ":", color=GUIDE)
    roc.set(xlabel="False positive rate", ylabel="True positive rate", ylim=(-0.02, 1.02))
    pr.set(xlabel="Recall", ylabel="Precision", ylim=(-0.02, 1.02))
    for ax, area_name, corner in ((roc, "AUROC", "lower right"), (pr, "AUPRC", "lower left")):
        if len(outcomes) > len(named):
            ax.plot([], [], color=GUIDE, label=f"{len(outcomes) - len(named)} others")
        ax.legend(title=area_name, loc=corner, fontsize=8, title_fontsize=9)  # type: ignore[call-overload]
    return figure


def reliability_figure(outcomes: Outcomes, title: str = "", n_bins: int = 10) -> Figure:
    """One reliability diagram for each entry, with Wilson intervals on the observed rates."""
    columns = 4 if len(outcomes) > 6 or len(outcomes) == 4 else 3
    figure, axes = panels(len(outcomes), columns, size=(3.0, 3.0), title=title)
    for ax, (name, (happened, probability)) in zip(axes, outcomes.items(), strict=True):
        bins = reliability_table(probability, happened, n_bins)
        ax.plot([0, 1], [0, 1], ":", color=GUIDE)
        ax.vlines(bins["confidence"], bins["low"], bins["high"], color=PALETTE[0], alpha=0.4)
        ax.plot(bins["confidence"], bins["observed"], "o-", color=PALETTE[0], markersize=4)
        error = calibration_error(probability, happened)
        ax.set_title(f"{literal(name)}\ncalibration error {error:.3f}", fontsize=10)
    figure.supxlabel("Stated probability", fontsize=10)
    figure.supylabel("Observed rate", fontsize=10)
    return figure
