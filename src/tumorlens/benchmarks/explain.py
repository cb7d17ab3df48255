"""Measure the explanations, on one thread.

\b
python -m tumorlens.benchmarks explain consensus $DATA/pdac
python -m tumorlens.benchmarks explain planted
python -m tumorlens.benchmarks explain shuffled
python -m tumorlens.benchmarks explain shipped $DATA
python -m tumorlens.benchmarks explain trained $DATA
"""

import time
from dataclasses import replace
from itertools import combinations, permutations
from pathlib import Path

import click
import numpy as np
import pandas as pd
from sklearn.naive_bayes import GaussianNB
from threadpoolctl import threadpool_limits

from tumorlens.explain.consensus import METHODS, combine, consensus
from tumorlens.explain.effort import Effort
from tumorlens.explain.evidence import class_evidence, leading_genes, standardised
from tumorlens.explain.gsea import adjusted
from tumorlens.formats.samples import Samples
from tumorlens.genes.sets import load_gene_sets
from tumorlens.methods.registry import make_estimator
from tumorlens.model.cohort import split_cohort
from tumorlens.model.fitting import finish_model, fit_estimator
from tumorlens.model.folder import load_model
from tumorlens.model.model import Model
from tumorlens.sources.pdac_panels import TRAINING, read_panels
from tumorlens.sources.planted import plant, recovered
from tumorlens.sources.reference_sets import read_sets
from tumorlens.studies.explainability.biology import expected_ranks, top_overlap
from tumorlens.studies.explainability.cohort import Cohort, Part, divide_cohort
from tumorlens.studies.explainability.settings import ExplainStudy
from tumorlens.studies.explainability.study import deletion_table, enrichment_table, pathway_table, sum_error
from tumorlens.transforms.consensus import ConsensusPanel
from tumorlens.transforms.relative import relative_log

SETTINGS = ExplainStudy()
TYPES = ["BRCA", "COAD", "GBM", "KIRC", "LIHC", "LUAD", "PAAD", "PRAD", "SKCM", "THCA"]
FOLDER = click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
SEEDS = click.option("--seeds", default=5, show_default=True, type=click.IntRange(2))
EACH_METHOD = click.option(
    "--method", "methods", multiple=True, default=["hpaae", "stacking", "linear", "pdac"]
)


@click.group(help=__doc__)
def main() -> None:
    threadpool_limits(1)


@main.command("consensus")
@FOLDER
@SEEDS
@click.option("--source", default="cptac_pdac", show_default=True, type=click.Choice(list(TRAINING)))
def compare_consensus(folder: Path, seeds: int, source: str) -> None:
    """The paper's task, naive Bayes on 50 genes from one cohort to the other, beside the paper's recipe."""
    from tumorlens.benchmarks._paper_consensus import paper_consensus

    values, labels = _pancreas(folder)
    scores = (
        relative_log(values.dropna(axis=1)).groupby(labels["cohort"], group_keys=False).apply(standardised)
    )
    codes, train = pd.factorize(labels["label"], sort=True)[0], (labels["cohort"] == source).to_numpy()
    genes = ConsensusPanel(50).fit(scores[train], codes[train]).genes_
    known, X, truth = scores.loc[train, genes].to_numpy(), scores.loc[~train, genes], codes[~train]
    model = GaussianNB().fit(known, codes[train])

    def ours(effort: Effort) -> pd.DataFrame:
        return consensus(lambda rows: model.predict_proba(rows.to_numpy()), X, truth, list(genes), effort)

    recipes = {
        "libraries": lambda seed: paper_consensus(model, known, X, truth, seed),
        "default": lambda seed: ours(Effort(seed=seed)),
        "paper's settings": lambda seed: ours(Effort(seed=seed, scale="probability", decision_repeats=1)),
    }
    runs: dict[str, list[pd.DataFrame]] = {name: [] for name in recipes}
    seconds = dict.fromkeys(recipes, 0.0)
    for seed in range(seeds):
        for name, recipe in recipes.items():
            started = time.process_time()
            runs[name].append(recipe(seed))
            seconds[name] += (time.process_time() - started) / seeds
    theirs = runs["libraries"]
    # Each run is compared with the mean of the libraries' other seeds, which share no draw with it.
    means = [sum(run[list(METHODS)] for run in others) for others in combinations(theirs, seeds - 1)][::-1]
    means = [combine(mean).join(mean) for mean in means]
    for name, own in runs.items():
        pairs = {
            "the libraries, same seed": zip(own, theirs, strict=True),
            "the mean of the libraries' other seeds": zip(own, means, strict=True),
            "itself, another seed": permutations(own, 2),
        }
        print(
            f"\n{name}: {seconds[name]:.2f} CPU s, {seconds['libraries'] / seconds[name]:.1f} times as fast"
        )
        for against, both in pairs.items():
            rho = pd.DataFrame([a[["consensus", *METHODS]].corrwith(b, method="spearman") for a, b in both])
            spread = f"{rho['consensus'].min():.3f} to {rho['consensus'].max():.3f}"
            print(f"  against {against}: {rho[['consensus', *METHODS]].mean().round(3).to_dict()} ({spread})")


@main.command()
@EACH_METHOD
@click.option("--seeds", default=3, show_default=True, type=click.IntRange(1))
def planted(methods: list[str], seeds: int) -> None:
    """How many planted genes and pathways are recovered."""
    for method in methods:
        counts = []
        for seed in range(1, seeds + 1):
            truth = plant(2 if method == "pdac" else 4, seed=seed)
            cohort = _trained(method, truth.X, truth.labels, seed)
            evidence = class_evidence(cohort.model.estimator, *cohort.ranking)
            counts.append(
                recovered(truth, evidence, pathway_table(cohort, evidence, truth.gene_sets, SETTINGS))
            )
        print(method, pd.DataFrame(counts).sum().to_dict(), flush=True)


@main.command()
@EACH_METHOD
@click.option("--seeds", default=2, show_default=True, type=click.IntRange(1))
@click.option("--draws", default=25, show_default=True, help="Shuffles of the held labels, for each fit.")
def shuffled(methods: list[str], seeds: int, draws: int) -> None:
    """In how many runs any pathway is called significant, when models are trained on shuffled labels."""
    for method in methods:
        calls = []
        for seed in range(1, seeds + 1):
            truth, rng = plant(2 if method == "pdac" else 4, seed=seed), np.random.default_rng(seed)
            labels = truth.labels.assign(label=rng.permutation(truth.labels["label"]))
            cohort = _trained(method, truth.X, labels, seed)
            evidence = class_evidence(cohort.model.estimator, *cohort.ranking)
            top, (X, y) = leading_genes(evidence, SETTINGS.top), cohort.held
            for _ in range(draws):
                again = replace(cohort, held=Part(X, pd.Series(rng.permutation(y), y.index)))
                table = pathway_table(again, evidence, truth.gene_sets, SETTINGS)
                fisher = enrichment_table(again, top, {"planted": truth.gene_sets}, SETTINGS)
                plain = adjusted(table["p"]) <= SETTINGS.fdr
                calls.append([found.any() for found in (table["significant"], fisher["significant"], plain)])
        counts = pd.DataFrame(calls, columns=["GSEA", "Fisher", "GSEA without the label test"]).sum()
        print(method, f"of {len(calls)} runs:", counts.to_dict(), flush=True)


@main.command()
@FOLDER
def shipped(folder: Path) -> None:
    """Known biology and the deletion test of the shipped models, on the cohorts that they were made from."""
    samples, labels = read_sets(folder / "whole")
    for name, data in {"pancancer": (samples.values, labels), "pdac": _pancreas(folder / "pdac")}.items():
        _describe(name, _cohort(load_model(name), *data, 0))


@main.command()
@FOLDER
@EACH_METHOD
@SEEDS
def trained(folder: Path, methods: list[str], seeds: int) -> None:
    """The same for models trained here, and how their top genes agree when the seed and the split change."""
    samples, labels = read_sets(folder / "whole")
    labels = labels[labels["label"].isin(TYPES)].drop_duplicates("patient")
    labels = labels.sample(frac=1, random_state=0).groupby("label").head(30)
    X = samples.values.loc[labels.index].dropna(axis=1, thresh=0.8 * len(labels))
    types = X[np.log2(1 + X).var().nlargest(3000).index], labels
    for method in methods:
        data = _pancreas(folder / "pdac") if method == "pdac" else types
        cohorts = [_trained(method, *data, seed) for seed in range(seeds)]
        if method == "pdac":
            _describe("pdac, not told of Moffitt's genes", _trained(method, *data, 0, signature_weight=1))
        _describe(method, cohorts[0])
        overlap = top_overlap([class_evidence(cohort.model.estimator, *cohort.ranking) for cohort in cohorts])
        print(
            f"Top 30 shared by two seeds: {overlap.mean():.1f} ({overlap.min():.1f} to {overlap.max():.1f})"
        )


def _pancreas(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    X, labels = read_panels(folder, TRAINING)
    return X[labels["label"] != ""], labels[labels["label"] != ""]


def _cohort(model: Model, X: pd.DataFrame, labels: pd.DataFrame, seed: int) -> Cohort:
    samples = Samples(X, pd.DataFrame({"problem": ""}, X.index))
    return divide_cohort(model, samples, labels, SETTINGS.max_samples, seed)


def _trained(method: str, X: pd.DataFrame, labels: pd.DataFrame, seed: int, **settings: float) -> Cohort:
    split = split_cohort(labels, 0.25, seed)
    estimator = fit_estimator(make_estimator(method, {"seed": seed, **settings}), X, split)
    return _cohort(finish_model(estimator, X, split), X, labels, seed)


def _describe(name: str, cohort: Cohort) -> None:
    evidence = class_evidence(cohort.model.estimator, *cohort.ranking)
    pathways = pathway_table(cohort, evidence, load_gene_sets("hallmark"), SETTINGS)
    print(f"\n{name}: {len(cohort.ranking.y)} ranking and {len(cohort.held.y)} held patients", *cohort.notes)
    print(expected_ranks(cohort, evidence, pathways).to_string())
    print(
        evidence.groupby("class")["gene"].agg(lambda genes: " ".join(genes[:8])).to_csv(header=False), end=""
    )
    print(deletion_table(cohort, SETTINGS).round(4).to_string(index=False))
    print(f"Contributions sum to the margin within {sum_error(cohort):.0e}", flush=True)


if __name__ == "__main__":
    main()
