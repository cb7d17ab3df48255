"""Measure R-GAT.

python -m tumorlens.benchmarks rgat speed $DATA/abstracts/MedicalAbstracts.csv
python -m tumorlens.benchmarks rgat layers $DATA/abstracts/MedicalAbstracts.csv
python -m tumorlens.benchmarks rgat split $DATA/abstracts/ohsumed_single_23.csv.gz

`layers` needs torch-geometric, from the `dev` extra.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np
import pandas as pd
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from tumorlens.evaluation.crossval import class_probabilities
from tumorlens.evaluation.metrics import score_table
from tumorlens.evaluation.paired import paired_difference
from tumorlens.formats.abstracts.read import read_abstracts
from tumorlens.methods.rgat.documents import index_texts
from tumorlens.methods.rgat.estimator import RgatClassifier
from tumorlens.methods.rgat.graphs import word_graphs
from tumorlens.methods.rgat.layers import GraphAttention
from tumorlens.model.cohort import split_cohort
from tumorlens.model.fitting import finish_model, fit_estimator
from tumorlens.studies.rgat.comparison import REFERENCE, reference_model

_file = click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@_file
@click.option("--copies", default=5, show_default=True, help="Copies of FILE in the larger prediction.")
def speed(file: Path, copies: int) -> None:
    """Wall time of the commands as a user runs them, start-up and report included."""

    def run(*arguments: str | Path) -> float:
        started = time.perf_counter()
        subprocess.run(
            [Path(sys.executable).with_name("tumorlens"), *arguments], check=True, capture_output=True
        )
        return time.perf_counter() - started

    n = len(read_abstracts(file))
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")
        print(f"train, {n:,} abstracts: {run('train', 'rgat', file, '--out', model):.1f} s")
        for times in (1, copies):
            seconds = run("predict", *[file] * times, "--model", model, "--out", Path(folder, str(times)))
            print(f"predict, {n * times:,} abstracts: {seconds:.1f} s, {n * times / seconds:,.0f} a second")


@main.command()
@_file
def layers(file: Path) -> None:
    """CPU time of one attention layer, forward and backward, beside PyTorch Geometric's, on one thread."""
    torch.set_num_threads(1)
    started = time.process_time()
    from torch_geometric.nn import DenseGATConv, GATConv
    from torch_geometric.utils import dense_to_sparse

    print(f"Importing PyTorch Geometric: {time.process_time() - started:.1f} s")
    default = RgatClassifier()
    width, heads = default.width, default.heads
    documents = index_texts(read_abstracts(file)["text"].head(default.batch_size).tolist())
    edges = word_graphs(
        documents, np.arange(len(documents.words)), default.max_nodes, default.window
    ).edges.float()
    nodes = torch.randn(*edges.shape[:2], width, requires_grad=True)
    contenders = {
        "tumorlens": (GraphAttention(width, heads), (nodes, GraphAttention.prepare(edges))),
        "GATConv": (
            GATConv(width, width // heads, heads, add_self_loops=False),
            (nodes.detach().flatten(0, 1).requires_grad_(), dense_to_sparse(edges)[0]),
        ),
        "DenseGATConv": (DenseGATConv(width, width // heads, heads), (nodes, edges, None, False)),
    }
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(200):
        for name, (layer, inputs) in contenders.items():
            started = time.process_time()
            layer(*inputs).square().sum().backward()
            times[name].append(time.process_time() - started)
    for name, seconds in times.items():
        median = np.median(seconds)
        print(f"{name}: {1000 * median:.2f} ms, {median / np.median(times['tumorlens']):.1f}x")


@main.command()
@_file
def split(file: Path) -> None:
    """Accuracy on a CSV's own division, whose `split` column says `test` for the test part."""
    abstracts = read_abstracts(file)
    is_test = pd.read_csv(file)["split"].eq("test").to_numpy()
    train, test = abstracts[~is_test], abstracts[is_test]
    shared = test["patient"].isin(train["patient"]).sum()
    print(f"{len(train):,} to train and {len(test):,} to test, of which {shared} repeat a training text")
    parts = split_cohort(train[["label", "patient"]])
    model = finish_model(fit_estimator(RgatClassifier(), train[["text"]], parts), train[["text"]], parts)
    svm = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC()).fit(train["text"], train["label"])
    results = {
        "TF-IDF, linear SVM": pd.get_dummies(svm.predict(test["text"]), dtype=float),
        REFERENCE: class_probabilities(reference_model().fit(train["text"], train["label"]), test["text"]),
        "R-GAT as `tumorlens train` makes it": model.predict_proba(test).set_index("sample_id"),
    }
    for name, epochs in (("R-GAT on the whole training part", 200), ("Word evidence alone", 0)):
        fitted = RgatClassifier(max_epochs=epochs).fit(train, train["label"], train["patient"])
        results[name] = class_probabilities(fitted, test)
    hits = {
        name: table.idxmax(axis=1).to_numpy() == test["label"].to_numpy() for name, table in results.items()
    }
    for name, probabilities in results.items():
        print(f"\n{name}")
        metrics = ["accuracy", "macro_f1"] + ["log_loss"] * ("SVM" not in name)
        table = score_table(test["label"], probabilities, test["patient"]).loc[metrics]
        table.loc["accuracy over the SVM"] = list(
            paired_difference(hits[name], hits["TF-IDF, linear SVM"]).values()
        )
        print(table.round(4).to_string())
    calls = model.predict(test).set_index("sample_id").assign(truth=test["label"])
    sets = calls["prediction_set"].str.split("|")
    covered = np.mean([truth in members for truth, members in zip(calls["truth"], sets, strict=True)])
    sure = calls[calls["status"] == "confident"]
    print(f"\n90% sets: coverage {covered:.3f}, mean size {sets.str.len().mean():.2f}")
    print(f"Confident: {len(sure):,} calls, {(sure['label'] == sure['truth']).sum():,} of them right")


if __name__ == "__main__":
    main()
