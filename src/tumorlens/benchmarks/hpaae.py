"""Time H-PAAE: one training step beside its alternatives, or a whole training at the paper's size.

python -m tumorlens.benchmarks hpaae step
"""

import time
from collections.abc import Callable

import click
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tumorlens.genes.sets import load_gene_sets
from tumorlens.methods.hpaae.direct import direct_latent
from tumorlens.methods.hpaae.network import Autoencoder, HpaaeNetwork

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
    """Time H-PAAE."""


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


if __name__ == "__main__":
    main()
