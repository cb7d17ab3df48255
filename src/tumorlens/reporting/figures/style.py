"""What all figures share. They are plain `Figure` objects, so no pyplot state is touched."""

from itertools import cycle, islice

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
GUIDE = "#8a8f98"
MARKERS = "os^Dv"


def colours(n: int) -> list[str]:
    """`n` colours; past twenty they repeat, so pair them with `MARKERS` or direct labels."""
    if n <= len(PALETTE):
        return list(PALETTE[:n])
    dark_then_light = [*range(0, 20, 2), *range(1, 20, 2)]
    return [to_hex(colormaps["tab20"](index)) for index in islice(cycle(dark_then_light), n)]


def literal(label: object) -> str:
    """A user's label, kept from being parsed as mathematics between dollar signs."""
    return str(label).replace("$", r"\$")


def panels(
    n: int = 1, columns: int = 3, size: tuple[float, float] = (5.6, 3.8), title: str = ""
) -> tuple[Figure, list[Axes]]:
    """A figure of `n` styled panels, each `size` inches, at most `columns` in a row."""
    columns = min(n, columns)
    rows = int(np.ceil(n / columns))
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(n)]
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(color="#e6e8eb", linewidth=0.7)
        ax.set_axisbelow(True)
    if title:
        figure.suptitle(literal(title))
    return figure, axes
