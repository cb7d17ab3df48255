"""The explainability report's figures."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tumorlens.explain.consensus import METHODS
from tumorlens.genes.identifiers import display_name
from tumorlens.reporting.figures.style import GUIDE, PALETTE, literal, panels

HIGH, LOW = PALETTE[1], PALETTE[0]


def heatmap_figure(
    table: pd.DataFrame, measure: str, *, signed: bool = True, least: float = 1e-9, title: str = ""
) -> Figure:
    """A signed colour scale reaches at least ``least``, so that trifles stay pale."""
    labels_width = 0.075 * max(len(str(name)) for name in table.index)
    size = (max(2.4, 0.24 * table.shape[1]) + 1.4 + labels_width, 1.5 + 0.18 * max(len(table), 8))
    figure, (ax,) = panels(size=size, title=title)
    # One extreme cell would otherwise bleach all the others.
    limit = max(np.quantile(table.abs().max(axis=1), 0.9), least) if signed else table.max(axis=None)
    colours = {"cmap": "RdBu_r", "vmin": -limit} if signed else {"cmap": "Blues", "vmin": 0}
    image = ax.imshow(table.to_numpy(float), aspect="auto", vmax=limit, **colours)
    ax.set_xticks(range(table.shape[1]), map(literal, table.columns), rotation=90, fontsize=8)
    ax.set_yticks(range(len(table)), map(literal, table.index), fontsize=8)
    ax.grid(False)
    figure.colorbar(
        image, label=measure, shrink=min(1, 14 / len(table)), extend="both" if signed else "neither"
    )
    return figure


def consensus_figure(table: pd.DataFrame, title: str = "") -> Figure:
    """Each method's rank of the top genes, and their consensus coloured by whether they are known."""
    figure, (ranks, bars) = panels(2, size=(3.9, 1.6 + 0.19 * max(len(table), 6)), title=title)
    rows = np.arange(len(table))
    image = ranks.imshow(
        table[[f"{name}_rank" for name in METHODS]], aspect="auto", cmap="Blues", vmin=0, vmax=1
    )
    ranks.set_xticks(range(len(METHODS)), METHODS.values(), rotation=30, ha="right", fontsize=8)
    ranks.set_yticks(rows, [literal(display_name(gene)) for gene in table.index], fontsize=8)
    ranks.grid(False)
    figure.colorbar(image, label="Rank (1 is best)", shrink=0.5)
    for known, colour, name in ((True, PALETTE[2], "known"), (False, PALETTE[4], "new")):
        own = (table["known"] == known).to_numpy()
        if own.any():
            bars.barh(rows[own], table["consensus"][own], color=colour, label=name)
    marks = table["expression"] + " in " + table["class"]
    bars.set_yticks(rows, map(literal, marks), fontsize=8)
    bars.set(xlabel="Consensus", xlim=(0, 1), ylim=ranks.get_ylim())
    bars.grid(False, axis="y")
    bars.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False, fontsize=8)
    return figure


def network_figure(edges: pd.DataFrame, title: str = "") -> Figure:
    """Classes on an inner ring and genes on an outer one, from rows of ``class_evidence``."""
    strongest = edges.sort_values("contribution", ascending=False).drop_duplicates("gene")
    genes = strongest.sort_values(["class", "rank"])["gene"]
    angle = pd.Series(np.linspace(0, 2 * np.pi, len(genes), endpoint=False), genes.to_numpy())
    classes = sorted(set(edges["class"]))
    turn = np.pi / len(classes) - np.pi / len(genes)
    inner = pd.Series(np.linspace(0, 2 * np.pi, len(classes), endpoint=False) + turn, classes)
    outer_at, inner_at = np.exp(1j * angle), min(0.72, 0.4 + 0.012 * len(classes)) * np.exp(1j * inner)

    side = min(10.0, 5.5 + 0.05 * len(genes))
    figure, (ax,) = panels(size=(side, side), title=title)
    ends = np.column_stack([inner_at[edges["class"]], outer_at[edges["gene"]]])
    widths = 0.5 + 3 * (edges["contribution"] / edges["contribution"].abs().max()).clip(lower=0).fillna(0)
    colours = np.where(edges["expression"] == "high", HIGH, LOW)
    ax.add_collection(
        LineCollection(list(np.dstack([ends.real, ends.imag])), linewidths=widths, colors=colours, alpha=0.7)
    )
    ax.scatter(np.real(outer_at), np.imag(outer_at), s=14, color="black", zorder=3)
    for gene, at in outer_at.items():
        left = at.real < 0
        ax.text(
            1.03 * at.real, 1.03 * at.imag, literal(display_name(str(gene))), fontsize=8,
            rotation=np.angle(at, deg=True) + 180 * left, rotation_mode="anchor",
            ha="right" if left else "left", va="center",
        )  # fmt: skip
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": GUIDE}
    for name, at in inner_at.items():
        ax.text(
            at.real, at.imag, literal(name), ha="center", va="center", fontsize=8, weight="bold", bbox=box
        )
    keys = [Line2D([], [], color=colour, lw=3) for colour in (HIGH, LOW)]
    ax.legend(keys, ["high in the class", "low in the class"], loc="lower left", frameon=False, fontsize=8)
    ax.set(xlim=(-1.4, 1.4), ylim=(-1.4, 1.4), aspect="equal")
    ax.axis("off")
    return figure


def latent_figure(importance: pd.Series, shap: pd.DataFrame, latent: pd.DataFrame, title: str = "") -> Figure:
    """Global importance of the dimensions in ``importance``, beside a beeswarm of their SHAP values."""
    figure, (bars, swarm) = panels(2, size=(4.2, 1.2 + 0.19 * len(importance)), title=title)
    rows = np.arange(len(importance))
    bars.barh(rows, importance, color=PALETTE[5])
    bars.set(xlabel="Mean |SHAP| over samples and classes", ylabel="Latent dimension")
    values = shap[importance.index].to_numpy()
    bins = np.rint(60 * values / max(np.ptp(values), 1e-12))
    heights = np.column_stack([_stacked(column) for column in bins.T]) + rows
    level = latent[importance.index].rank(pct=True)
    dots = swarm.scatter(values, heights, c=level, s=7, cmap="coolwarm", linewidths=0)
    swarm.axvline(0, color=GUIDE, lw=0.8)
    swarm.set_xlabel("SHAP for the sample's own class")
    figure.colorbar(
        dots, label="Value of the dimension (percentile)", shrink=0.5, format=lambda v, _: f"{v:.0%}"
    )
    for ax in (bars, swarm):
        ax.set_yticks(rows, importance.index, fontsize=8)
        ax.set_ylim(len(rows) - 0.4, -0.6)
        ax.grid(False, axis="y")
    return figure


def _stacked(bins: np.ndarray) -> np.ndarray:
    """Offsets that pile up the dots of one bin, alternately above and below the line."""
    place = pd.Series(bins).groupby(bins).cumcount().to_numpy()
    offsets = np.ceil(place / 2) * (-1.0) ** place
    return np.asarray(0.4 * offsets / max(np.abs(offsets).max(), 3))


def nes_figure(table: pd.DataFrame, title: str = "") -> Figure:
    """Each set's enrichment with its bootstrap interval, beside that of the untrained network."""
    figure, (ax,) = panels(size=(7.5, 1.3 + 0.18 * max(len(table), 6)), title=title)
    rows = np.arange(len(table))
    ax.hlines(rows, table["nes_low"], table["nes_high"], color=PALETTE[0])
    ax.plot(table["nes"], rows, "o", ms=4, color=PALETTE[0], label="trained, with 95% interval")
    ax.plot(table["null_nes"], rows, "D", ms=4, color=GUIDE, mfc="none", label="untrained")
    ax.set_yticks(rows, map(literal, table.index), fontsize=8)
    ax.set(xlabel="Normalised enrichment score", ylim=(len(rows) - 0.4, -0.6))
    figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    return figure


def running_figure(
    curves: Mapping[str, Mapping[str, tuple[np.ndarray, np.ndarray]]], title: str = ""
) -> Figure:
    """GSEA's plot for each set: the "trained" running score and its genes, and the "untrained" score."""
    figure, axes = panels(len(curves), size=(4.2, 3.0), title=title)
    for ax, (name, lines) in zip(axes, curves.items(), strict=True):
        ax.plot(lines["trained"][0], color=PALETTE[0], label="trained")
        ax.plot(lines["untrained"][0], "--", color=GUIDE, label="untrained")
        ax.vlines(lines["trained"][1], 0, 0.07, color="black", lw=0.5, transform=ax.get_xaxis_transform())
        ax.margins(y=0.15)
        ax.set(xlabel="Genes by falling attention", ylabel="Running enrichment score")
        ax.set_title(literal(name), fontsize=10)
    axes[0].legend(frameon=False, fontsize=8)
    return figure
