"""Samples in two dimensions, coloured by label."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from tumorlens.reporting.figures.style import MARKERS, colours, literal, panels


def embedding_figure(
    embeddings: Mapping[str, ArrayLike],
    labels: ArrayLike,
    title: str = "",
    axis_names: tuple[str, str] = ("", ""),
) -> Figure:
    """One scatter panel for each named (samples, 2) array, all of the same samples."""
    labels = np.asarray(labels)
    classes = np.unique(labels)
    # Three markers against twenty colours give sixty classes a look of their own.
    styles = list(zip(classes, colours(len(classes)), cycle(MARKERS[:3]), strict=False))
    columns = min(len(classes), 3 * min(len(embeddings), 3) + 1)
    size = (5.4 if len(embeddings) == 1 else 4.0, 4.0 + 0.22 * np.ceil(len(classes) / columns))
    figure, axes = panels(len(embeddings), size=size, title=title)
    area = float(np.clip(8000 / len(labels), 4, 24))
    for ax, (name, embedding) in zip(axes, embeddings.items(), strict=True):
        points = np.asarray(embedding)
        for label, colour, marker in styles:
            x, y = points[labels == label].T
            ax.scatter(x, y, s=area, color=colour, marker=marker, linewidths=0, alpha=0.85)
        ax.set(title=literal(name), xlabel=axis_names[0], ylabel=axis_names[1], xticks=[], yticks=[])
    handles = [Line2D([], [], color=colour, marker=marker, ls="") for _, colour, marker in styles]
    figure.legend(
        handles,
        map(literal, classes),
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        fontsize=9,
        handletextpad=0.1,
    )
    return figure
