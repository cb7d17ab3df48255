"""Time every feature, each beside its baseline: ``python -m tumorlens.benchmarks speed``."""

import argparse
import shutil
import tempfile
from pathlib import Path

from tqdm import tqdm

from tumorlens.benchmarks.speed.cases import FEATURES, LAYOUTS, SIZES, Command, plan
from tumorlens.benchmarks.speed.measure import Cost, measure
from tumorlens.benchmarks.speed.table import Row, markdown, write_rows


def parse(words: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m tumorlens.benchmarks speed", description=__doc__)
    parser.add_argument(
        "--features",
        nargs="+",
        choices=FEATURES,
        default=list(FEATURES),
        metavar="NAME",
        help=", ".join(FEATURES),
    )
    parser.add_argument(
        "--sizes", nargs="+", choices=SIZES, default=["small", "large"], help="huge times only predict"
    )
    parser.add_argument(
        "--layouts", nargs="+", choices=LAYOUTS, help="of the files that are read and predicted"
    )
    parser.add_argument(
        "--shape", nargs=2, type=int, metavar=("SAMPLES", "GENES"), help="of those files, whatever the size"
    )
    parser.add_argument(
        "--repeats", type=int, default=1, help="runs of each command, of which the median counts"
    )
    parser.add_argument(
        "--patience", type=float, default=900, help="seconds after which a baseline is stopped"
    )
    parser.add_argument("--out", type=Path, default=Path("speed.tsv"), help="the table of every measurement")
    return parser.parse_args(words)


def median_cost(command: Command, folder: Path, repeats: int, limit: float) -> Cost:
    costs = []
    for _ in range(max(repeats, 1)):
        costs.append(measure(command, folder, limit))
        # Kedro's datasets, so that no run resumes from another's.
        shutil.rmtree(folder / "data", ignore_errors=True)
    return sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]


def main(words: list[str] | None = None) -> None:
    options = parse(words)
    cases = plan(options.features, options.sizes, options.layouts, options.shape and tuple(options.shape))
    rows: list[Row] = []
    made: set[Command] = set()
    with tempfile.TemporaryDirectory() as name:
        for feature, case in (progress := tqdm(cases, unit="case", disable=None, leave=False)):
            progress.set_description(f"{feature} {case.input}")
            for command in (command for command in case.needs if command not in made):
                measure(command, Path(name))
                made.add(command)
            for program, command in (case.interfaces | case.baselines).items():
                limit = options.patience if program in case.baselines else float("inf")
                rows.append(
                    Row(
                        feature, case.input, program, median_cost(command, Path(name), options.repeats, limit)
                    )
                )
                write_rows(rows, options.out)
    print(markdown(rows))


if __name__ == "__main__":
    main()
