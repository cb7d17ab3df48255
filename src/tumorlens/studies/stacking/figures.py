"""The study's own figures: the overlap of errors, and what the attention heads attend to."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tumorlens.reporting.figures.comparison import curves_figure
from tumorlens.reporting.figures.style import panels

RANKS = {1: "Likeliest class", 2: "Second class", 3: "Third class"}


def _grid(ax: Axes, table: pd.DataFrame, top: float) -> None:
    """Shares as shaded percentages."""
    ax.imshow(table.to_numpy(float), cmap="Blues", vmin=0, vmax=top, aspect="auto")
    for (row, column), share in np.ndenumerate(table.to_numpy(float)):
        text = "\N{EN DASH}" if np.isnan(share) else f"{100 * share:.0f}"
        ax.text(
            column, row, text, ha="center", va="center", size=8, c="white" if share > 0.6 * top else "black"
        )
    ax.set_yticks(range(len(table)), map(str, table.index))
    ax.set_xticks(range(table.shape[1]), map(str, table.columns))
    ax.grid(False)


def overlap_figure(overlap: pd.DataFrame) -> Figure:
    figure, (ax,) = panels(size=(2.2 + 0.55 * len(overlap), 1.5 + 0.45 * len(overlap)))
    _grid(ax, overlap, 1.0)
    ax.set_xticks(range(len(overlap)), overlap.columns, rotation=35, ha="right")
    ax.set_title("Errors in common (%)", fontsize=10)
    return figure


def attention_figure(attention: pd.DataFrame) -> Figure:
    """One split's heads (columns): a panel for each layer, where the base models agree and where not."""
    cases = [(key, part) for key, part in attention.groupby(["agree", "layer"]) if part["attention"].any()]
    n_rows = attention["model"].nunique() + attention["rank"].nunique()
    figure, axes = panels(len(cases), attention["layer"].nunique(), (4.7, 1.0 + 0.27 * n_rows))
    for ax, ((agree, layer), part) in zip(axes, cases, strict=True):
        models, ranks = (
            part.pivot_table("attention", key, "head", "sum", sort=False) for key in ("model", "rank")
        )
        _grid(ax, pd.concat([models, ranks.rename(RANKS)]) / models.sum(), 0.7)
        ax.axhline(len(models) - 0.5, color="white", linewidth=5)
        ax.set_title(f"Layer {layer}, base models {'agree' if agree else 'disagree'}", fontsize=10)
        ax.set_xlabel("Head")
    return figure


def learning_figure(curves: pd.DataFrame) -> Figure:
    tables = {
        str(name): part.pivot_table("accuracy", "samples", "model", sort=False).rename_axis(
            "Samples trained on"
        )
        for name, part in curves.groupby("part", sort=False)
    }
    figure = curves_figure({name: table.sort_index() for name, table in tables.items()}, "Accuracy")
    figure.axes[0].sharey(figure.axes[1])
    figure.axes[0].autoscale(axis="y")
    return figure
