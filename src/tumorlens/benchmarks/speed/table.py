"""The measurements as a TSV, and as the Markdown table of docs/results/speed.md."""

import csv
from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path

from tumorlens.benchmarks.speed.measure import Cost

INTERFACES = ("command line", "Python", "Kedro")


@dataclass(frozen=True)
class Row:
    feature: str
    input: str
    program: str  # one of INTERFACES, or a baseline
    cost: Cost


def write_rows(rows: list[Row], path: Path) -> None:
    records = [
        {"feature": row.feature, "input": row.input, "program": row.program} | asdict(row.cost)
        for row in rows
    ]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]), delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(records)


def markdown(rows: list[Row]) -> str:
    """A line for each case. Its ratio is the quickest baseline's time over that of the first interface."""
    header = ["Feature", "Input", "Command line", "Python", "Kedro", "Baseline", "Its cost", "Times as fast"]
    lines = [header, ["---"] * len(header)]
    for case, group in groupby(rows, lambda row: (row.feature, row.input)):
        costs = {row.program: row.cost for row in group}
        ours = [costs.pop(name, None) for name in INTERFACES]
        line = [*case, *map(_shown, ours), "", "", ""]
        if costs:
            best = min(costs, key=lambda name: costs[name].seconds)
            ratio = costs[best].seconds / next(filter(None, ours)).seconds
            line[-3:] = best, _shown(costs[best]), "over " * costs[best].stopped + _figure(ratio)
        lines.append(line)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _shown(cost: Cost | None) -> str:
    return f"{'over ' * cost.stopped}{_figure(cost.seconds)} s, {cost.peak_gb:.2f} GB" if cost else ""


def _figure(value: float) -> str:
    return f"{value:,.{0 if value >= 10 else 1 if value >= 1 else 2}f}"
