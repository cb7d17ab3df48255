"""Figures that set models side by side: bars with intervals, the radar chart, line curves."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tumorlens.reporting.figures.style import MARKERS, PALETTE, colours, literal, panels


def bars_figure(tables: Mapping[str, pd.DataFrame], title: str = "") -> Figure:
    """One panel a named table, one bar a row: `value`, with `low` and `high` where present."""
    first = next(iter(tables.values()))
    labels_width = 0.075 * max(len(str(name)) for name in first.index)
    width = (4.6 if len(tables) == 1 else 2.5) + labels_width / len(tables)
    size = (width, 0.9 + 0.3 * len(first))
    figure, axes = panels(len(tables), len(tables), size, title)
    for ax, (name, unordered) in zip(axes, tables.items(), strict=True):
        table = unordered.reindex(first.index)
        rows = range(len(table))
        ax.barh(rows, table["value"], color=PALETTE[5], height=0.68)
        ends = table["value"]
        if "low" in table:
            ax.hlines(rows, table["low"], table["high"], color="black", linewidth=1.2)
            ends = table["high"].fillna(ends)
        for row, value, end in zip(rows, table["value"], ends, strict=True):
            ax.text(max(end, 0), row, f" {value:#.3g}".rstrip("."), va="center", fontsize=8)
        ax.set_yticks(rows, [literal(label) if ax is axes[0] else "" for label in table.index])
        ax.set(xlabel=literal(name), ylim=(len(table) - 0.4, -0.6))
        ax.margins(x=0.2)
        ax.grid(False, axis="y")
    return figure


def radar_figure(scores: pd.DataFrame, title: str = "") -> Figure:
    """Models (rows) on metrics (columns) that run from 0 to 1."""
    figure = Figure(figsize=(7.4, 4.6), layout="constrained")
    ax = figure.add_subplot(projection="polar", theta_offset=np.pi / 2, theta_direction=-1)
    angles = np.linspace(0, 2 * np.pi, scores.shape[1] + 1)
    for (name, row), colour in zip(scores.iterrows(), colours(len(scores)), strict=True):
        ax.plot(angles, [*row, row.iloc[0]], "o-", color=colour, markersize=3, label=literal(name))
    floor = max(0.0, np.floor(np.nanmin(scores.to_numpy()) * 10 - 0.5) / 10)
    ax.set_xticks(angles[:-1], map(literal, scores.columns))
    for label, angle in zip(ax.get_xticklabels(), angles, strict=False):
        side = round(float(np.sin(angle)), 1)
        label.set_horizontalalignment("left" if side > 0 else "right" if side < 0 else "center")
    ax.set(ylim=(floor, 1), rlabel_position=180 / scores.shape[1])
    ax.yaxis.set_major_locator(MaxNLocator(4))
    ax.tick_params(axis="y", labelsize=8)
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    figure.suptitle(literal(title))
    return figure


def _legend_below(figure: Figure, axes: list[Axes]) -> None:
    lines = {str(line.get_label()): line for ax in axes for line in ax.get_lines()}
    columns = min(len(lines), 3 if len(axes) == 1 else 5)
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=columns, frameon=False, fontsize=9)


def curves_figure(
    tables: Mapping[str, pd.DataFrame], ylabel: str, title: str = "", columns: int = 3
) -> Figure:
    """One panel a named table and one line a column, against the index, whose name labels x.

    Columns `NAME_low` and `NAME_high` become a band around the line `NAME`.
    """
    headers = [str(column) for table in tables.values() for column in table.columns]
    names = [name for name in dict.fromkeys(headers) if not name.endswith(("_low", "_high"))]
    styles = list(zip(names, colours(len(names)), cycle(MARKERS), strict=False))
    size = (6.0, 4.2) if len(tables) == 1 else (3.7, 3.3)
    figure, axes = panels(len(tables), 2 if len(tables) == 4 else columns, size, title)
    for ax, (panel, table) in zip(axes, tables.items(), strict=True):
        for name, colour, marker in styles:
            if name not in table:
                continue
            line = table[name].dropna()
            point = marker if len(line) <= 15 else ""
            ax.plot(line.index, line, color=colour, marker=point, ms=4, label=literal(name))
            if f"{name}_low" in table:
                band = table[f"{name}_low"], table[f"{name}_high"]
                ax.fill_between(table.index, *band, color=colour, alpha=0.12, linewidth=0)
        if pd.api.types.is_integer_dtype(table.index):
            ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        ax.set(xlabel=literal(table.index.name or ""), ylabel=ylabel)
        ax.set_title(literal(panel), fontsize=10)
    _legend_below(figure, axes)
    return figure


def loss_figure(histories: Mapping[str, pd.DataFrame], title: str = "") -> Figure:
    """Training histories: one panel a named table, with a row an epoch and a column a loss."""
    tables = {name: history.rename_axis("Epoch") for name, history in histories.items()}
    return curves_figure(tables, "Loss", title)
