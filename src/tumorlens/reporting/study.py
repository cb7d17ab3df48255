"""The study report: one self-contained HTML page of text, tables and figures."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tumorlens.reporting.pages import render_page

ACRONYMS = ("auroc", "auprc", "f1", "sd")
DPI = 130
CSS_PIXELS_AN_INCH = 90


@dataclass(frozen=True)
class Table:
    """A frame to print. Its index is shown unless it is an unnamed row count.

    Columns `NAME_low` and `NAME_high` are folded into `NAME` as an interval, and plain `low` and
    `high` into the column before them.
    """

    frame: pd.DataFrame
    caption: str = ""
    digits: int = 3


@dataclass(frozen=True)
class Picture:
    """A figure, or the bytes of a PNG. The caption is also its alternative text."""

    figure: Figure | bytes
    caption: str = ""


Block = str | Table | Picture
Blocks = list[Block]


@dataclass(frozen=True)
class Section:
    """A heading and what follows it. A string is a paragraph of plain text."""

    title: str
    blocks: Sequence[Block]


def png_bytes(figure: Figure) -> bytes:
    """The figure as reports show it."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=DPI)
    return buffer.getvalue()


def plain_name(key: str) -> str:
    """A column or metric key as a reader would write it: `macro_auroc` is "macro AUROC"."""
    return " ".join(word.upper() if word in ACRONYMS else word for word in key.split("_"))


def _cell(value: Any, digits: int) -> str:
    if pd.isna(value):
        return "\N{EN DASH}"
    if not pd.api.types.is_float(value):
        return str(value)
    return f"{value:.1e}" if 0 < abs(value) < 10**-digits / 2 else f"{value:.{digits}f}"


def _table_view(table: Table) -> dict[str, Any]:
    frame = table.frame.rename(columns=str)
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(names=[name or "" for name in frame.index.names])
    names = list(frame.columns)
    bounds = {name: (f"{name}_low", f"{name}_high") for name in names if f"{name}_low" in names}
    if "low" in names[1:] and "high" in names:
        bounds[names[names.index("low") - 1]] = ("low", "high")
    text = {name: [_cell(value, table.digits) for value in frame[name]] for name in names}
    folded = {bound for pair in bounds.values() for bound in pair}
    columns = [
        {
            "name": plain_name(name),
            "numeric": pd.api.types.is_numeric_dtype(frame[name]),
            "cells": text[name],
            "bounds": [text[bound] for bound in bounds.get(name, ())],
            "missing": list(frame[name].isna()),
        }
        for name in names
        if name not in folded
    ]
    return {"kind": "table", "caption": table.caption, "columns": columns, "rows": len(frame)}


def _view(block: Block) -> dict[str, Any]:
    if isinstance(block, str):
        return {"kind": "text", "text": block}
    if isinstance(block, Table):
        return _table_view(block)
    png = block.figure if isinstance(block.figure, bytes) else png_bytes(block.figure)
    pixels = int.from_bytes(png[16:20])  # the width field of a PNG header
    return {
        "kind": "picture",
        "caption": block.caption,
        "data": base64.b64encode(png).decode("ascii"),
        "width": pixels * CSS_PIXELS_AN_INCH // DPI,
    }


def render_study(title: str, sections: Sequence[Section], *, simulated: bool, summary: str = "") -> str:
    """The report's HTML. All text is escaped, and the page loads nothing from elsewhere."""
    return render_page(
        "study.html",
        title=title,
        summary=summary,
        simulated=simulated,
        sections=[(section.title, list(map(_view, section.blocks))) for section in sections],
    )
