"""Train as a user would on 85% of a set's patients, and score the rest beside logistic regression."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from tumorlens.evaluation.baseline import LogisticBaseline
from tumorlens.evaluation.splits import hold_out
from tumorlens.formats.expression import read_expression
from tumorlens.formats.labels import read_labels
from tumorlens.model.evaluate import rate
from tumorlens.model.folder import load_model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds expression.parquet and samples.tsv")
    parser.add_argument("--method", default="hpaae")
    args = parser.parse_args()
    X = read_expression(args.folder / "expression.parquet")
    labels = read_labels(args.folder / "samples.tsv").loc[X.index]
    kept, apart = hold_out(labels["label"], labels["patient"], 0.15, seed=0)
    train, truth = labels.iloc[kept], labels["label"].to_numpy()[apart]

    with tempfile.TemporaryDirectory() as scratch:
        train.to_csv(Path(scratch, "labels.csv"))
        command = [str(Path(sys.executable).with_name("tumorlens")), "train", args.method]
        data = str(args.folder.resolve() / "expression.parquet")
        options = [data, "--labels", "labels.csv", "--out", "model"]
        start = time.perf_counter()
        subprocess.run([*command, *options], cwd=scratch, check=True)
        print(f"Training took {time.perf_counter() - start:.0f} s.")
        calls = load_model(Path(scratch, "model")).predict(X.iloc[apart])
    baseline = LogisticBaseline().fit(X.iloc[kept], train["label"], train["patient"])
    sets = calls["prediction_set"].str.split("|")
    confident = calls["status"] == "confident"
    outcomes = {
        "accuracy": calls["label"] == truth,
        "logistic regression": baseline.predict(X.iloc[apart]) == truth,
        "coverage of 90% sets": pd.Series(map(list.__contains__, sets, truth)),
        "confident": confident,
        "unknown": calls["status"] == "unknown",
    }
    print(pd.DataFrame({name: rate(hits) for name, hits in outcomes.items()}).T.round(3))
    print(f"Mean set size {sets.map(len).mean():.2f}. COAD and READ count as two classes.")


if __name__ == "__main__":
    main()
