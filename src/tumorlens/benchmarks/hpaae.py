"""Time H-PAAE: a step beside its alternatives, or training at the paper's size; or test its robustness.

python -m tumorlens.benchmarks hpaae {step, train, robustness $DATA/whole}
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tumorlens.genes.sets import load_gene_sets
from tumorlens.genes.table import gene_table
from tumorlens.methods.hpaae.direct import direct_latent
from tumorlens.methods.hpaae.estimator import HpaaeClassifier
from tumorlens.methods.hpaae.network import Autoencoder, HpaaeNetwork
from tumorlens.model.folder import load_model
from tumorlens.sources.reference_sets import read_sets
from tumorlens.studies.hpaae.experiments import run_folds
from tumorlens.studies.hpaae.settings import HpaaeStudy
from tumorlens.studies.hpaae.summary import paired_table

N_CLASSES = 33
WIDTH = 128
BATCH = 64


class DirectNetwork(HpaaeNetwork):
    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        return direct_latent(self, x, present)


class LinearNetwork(Autoencoder):
    """The plainest autoencoder of this width: one `nn.Linear` each way."""

    def __init__(self, n_genes: int) -> None:
        super().__init__(n_genes, N_CLASSES, WIDTH)
        self.encoder, self.decoder = nn.Linear(n_genes, WIDTH), nn.Linear(WIDTH, n_genes)

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        return self.encoder(x)


def _timed_step(network: Autoencoder, n_genes: int) -> Callable[[], float]:
    x, y, present = torch.randn(BATCH, n_genes), torch.randint(N_CLASSES, (BATCH,)), torch.ones(BATCH, 1)
    optimizer = torch.optim.AdamW(network.parameters(), 1e-4, fused=True)

    def seconds() -> float:
        started = time.perf_counter()
        optimizer.zero_grad()
        z = network(x, present)
        (F.mse_loss(network.decoder(z), x) + F.cross_entropy(network.head(z), y)).backward()
        optimizer.step()
        return time.perf_counter() - started

    return seconds


@click.group()
def main() -> None:
    """Measure H-PAAE."""


@main.command()
@click.option("--genes", default=20_000, show_default=True)
@click.option("--gene-sets", default="hallmark", show_default=True)
@click.option("--rounds", default=3, show_default=True)
def step(genes: int, gene_sets: str, rounds: int) -> None:
    """Forward pass, both losses, backward pass and AdamW on one batch. Needs 4 GB."""
    sets = load_gene_sets(gene_sets).values()
    members = sorted(set().union(*sets))[:genes]
    position = {gene: index for index, gene in enumerate(members)}
    pathways = [found for names in sets if (found := [position[name] for name in names if name in position])]
    # Each with its steps a round. Rounds take turns, so a busy moment slows all alike.
    networks = {
        "H-PAAE": (HpaaeNetwork(genes, N_CLASSES, pathways), 40),
        "linear autoencoder": (LinearNetwork(genes), 40),
        "direct transcription": (DirectNetwork(genes, N_CLASSES, pathways), 1),
    }
    steps = {name: _timed_step(network, genes) for name, (network, _) in networks.items()}
    times: dict[str, list[float]] = {name: [] for name in networks}
    for _ in range(rounds):
        for name, (_, repeats) in networks.items():
            times[name] += [steps[name]() for _ in range(repeats)]
    ours = np.median(times["H-PAAE"])
    click.echo(f"{BATCH} x {genes:,}, {len(pathways)} gene sets, {torch.get_num_threads()} threads")
    for name, seconds in times.items():
        low, median, high = 1e3 * np.quantile(seconds, [0.25, 0.5, 0.75])
        ratio = median / 1e3 / ours
        click.echo(f"{name:21}{median:9.1f} ms (quartiles {low:.1f} to {high:.1f}){ratio:9.2f} x H-PAAE")


def _write_cohort(folder: Path, n_samples: int, n_genes: int) -> None:
    """Counts in which every gene passes the filter, and classes differ by little more than samples do."""
    rng = np.random.default_rng(0)
    genes = gene_table().fillna({"length": 2000.0}).sort_values("level", ascending=False).head(n_genes)
    codes = np.arange(n_samples) % N_CLASSES
    programmes = 0.8 * rng.normal(size=(N_CLASSES, 40))[codes] + rng.normal(size=(n_samples, 40))
    counts = np.empty((len(genes), n_samples), np.int32)
    for row, (level, length) in enumerate(zip(genes["level"].fillna(0), genes["length"], strict=True)):
        logs = max(level, 1) + 0.1 * programmes @ rng.normal(size=40) + 0.5 * rng.normal(size=n_samples)
        counts[row] = rng.poisson(2**logs * length / 50)
    ids = pd.Index([f"simulated-{number}" for number in range(n_samples)], name="sample_id")
    pd.DataFrame(counts, genes.index.rename("gene"), ids).reset_index().to_parquet(folder / "counts.parquet")
    pd.DataFrame({"label": [f"type {code}" for code in codes]}, ids).to_csv(folder / "labels.csv")


@main.command(context_settings={"ignore_unknown_options": True})
@click.option("--samples", default=9429, show_default=True)
@click.option("--genes", default=20_000, show_default=True)
@click.argument("options", nargs=-1)
def train(samples: int, genes: int, options: tuple[str, ...]) -> None:
    """Run `tumorlens train hpaae OPTIONS` on a simulated cohort, from the file to the saved model."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_cohort(folder, samples, genes)
        command = [sys.executable, "-c", "from tumorlens.commands.main import main; main()", "train", "hpaae"]
        started = time.perf_counter()
        files = ["counts.parquet", "--labels", "labels.csv", "--out", "model"]
        subprocess.run([*command, *files, *options], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        minutes = (time.perf_counter() - started) / 60
        fitted = load_model(folder / "model").estimator
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    device = (
        torch.cuda.get_device_name() if torch.cuda.is_available() else f"{torch.get_num_threads()} threads"
    )
    click.echo(f"{samples:,} x {len(fitted.genes_):,}, {len(fitted.history_)} epochs, {device}")
    click.echo(
        f"{minutes:.1f} minutes ({(used.ru_utime + used.ru_stime) / 60:.1f} of processor time), {peak:.1f} GB"
    )


@main.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--against", multiple=True, default=["logistic"], show_default=True, help="A comparator; may repeat."
)
def robustness(folder: Path, against: tuple[str, ...]) -> None:
    """Five folds of all the sets in FOLDER pooled, tested clean and perturbed."""
    samples, labels = read_sets(folder)
    usable = samples.checks["problem"] == ""
    levels = {"noise": [0.5, 1.0], "dropout": [0.5], "batches": [3]}
    study = HpaaeStudy.model_validate({"cross_validated": against, **levels})
    click.echo(f"{usable.sum():,} samples of {labels['label'][usable].nunique()} classes")
    _, fold_scores, table = run_folds(samples.values[usable], labels[usable], HpaaeClassifier(), study)
    click.echo(paired_table(fold_scores).round(4).to_string())
    click.echo(table.round(4).to_string(index=False))


if __name__ == "__main__":
    main()
