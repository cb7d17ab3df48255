"""Time the shipped model as a whole process, through each interface, on simulated whole transcriptomes."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

_WRITE = (
    "import sys; from tumorlens.sources.simulator import simulate_cohort; n = int(sys.argv[1]); "
    "simulate_cohort(n // 9 + 1, None)[0].sample(n, random_state=0).T.to_csv('x.tsv', sep='\\t')"
)
_PYTHON = "import tumorlens; tumorlens.load_model('pancancer').analyse(tumorlens.read_expression('x.tsv'))"


def measure(command: list[str], folder: str) -> dict[str, float]:
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return {"seconds": time.perf_counter() - start, "peak_mb": megabytes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, nargs="+", default=[1, 1000])
    tumorlens = str(Path(sys.executable).with_name("tumorlens"))
    commands = {
        "command line": [tumorlens, "predict", "x.tsv", "--out", "result", "--force"],
        "Python": [sys.executable, "-c", _PYTHON],
        "Kedro": [tumorlens, "run", "--pipelines", "predict", "--params", "expression=x.tsv"],
    }
    with tempfile.TemporaryDirectory() as folder:
        rows = {(0, "--help"): measure([tumorlens, "--help"], folder)}
        for n in parser.parse_args().samples:
            # In a process of its own, since a child's peak memory starts from its parent's.
            subprocess.run([sys.executable, "-c", _WRITE, str(n)], cwd=folder, check=True)
            rows |= {(n, name): measure(command, folder) for name, command in commands.items()}
    print(pd.DataFrame(rows).T.rename_axis(["samples", "interface"]).round(2))


if __name__ == "__main__":
    main()
