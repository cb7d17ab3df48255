"""Time the reading of a large TSV against pandas: ``python -m tumorlens.benchmarks reading``."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from tumorlens.genes.table import gene_table

READERS = {
    "tumorlens": "from tumorlens.formats.expression import read_samples as read",
    "pandas": "read = lambda path: pandas.read_csv(path, sep='\\t', index_col=0)",
    "pandas-pyarrow": "read = lambda path: pandas.read_csv(path, sep='\\t', index_col=0, engine='pyarrow')",
}
# A process for each reading, so that its peak memory is its own.
_PROGRAM = """
import json, resource, sys, time, pandas
{reader}
wall, cpu = time.perf_counter(), time.process_time()
read(sys.argv[1])
wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps([wall, cpu, peak]))
"""


def write_matrix(path: Path, samples: int, genes: int, unit: str) -> None:
    """Simulated genes (rows) by samples, as whole counts or as log2(TPM + 1) with four decimals."""
    table = gene_table().query("ensembl != ''").sort_values("level", ascending=False).head(genes)
    table = table.fillna({"level": -2.0, "spread": 1.0, "length": 2000.0}).sort_values("ensembl")
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        file.write("\t".join(["gene", *(f"sample{at}" for at in range(samples))]).encode() + b"\n")
        for start in range(0, len(table), 1000):
            part = table.iloc[start : start + 1000]
            level, spread, length = (part[name].to_numpy() for name in ("level", "spread", "length"))
            tpm = 2 ** (level + spread * random.standard_normal((samples, len(part))) / 2)
            values = random.poisson(tpm * length / 50) if unit == "counts" else np.log2(tpm + 1).round(4)
            block = pa.table([part["ensembl"].tolist(), *values], names=[""] * (samples + 1))
            options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
            csv.write_csv(block, file, options)


def time_reader(name: str, path: Path) -> list[float]:
    """Seconds on the clock, seconds of processor time, and peak bytes of memory."""
    command = [sys.executable, "-c", _PROGRAM.format(reader=READERS[name]), str(path)]
    return list(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--genes", type=int, default=20_000)
    parser.add_argument("--unit", choices=["log2-tpm", "counts"], default="log2-tpm")
    parser.add_argument("--readers", nargs="+", choices=list(READERS), default=["tumorlens", "pandas"])
    args = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "matrix.tsv"
        for samples in args.samples:
            write_matrix(path, samples, args.genes, args.unit)
            for reader in args.readers:
                wall, cpu, peak = time_reader(reader, path)
                megabytes, matrix = path.stat().st_size / 1e6, 4 * samples * args.genes
                rows.append((samples, megabytes, reader, wall, cpu, peak / 1e6, peak / matrix))
    columns = ["samples", "file MB", "reader", "seconds", "CPU seconds", "peak MB", "peak / float32 matrix"]
    print(pd.DataFrame(rows, columns=columns).round(2).to_string(index=False))


if __name__ == "__main__":
    main()
