"""A simulated cohort whose true explanation is known."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tumorlens.genes.lengths import gene_lengths
from tumorlens.genes.sets import load_gene_sets

SET_SIZE = 30
MARKERS_A_CLASS = 10
# In log2, against noise of 1 for each gene and 0.5 shared within a set.
MARKER_SHIFT, PATHWAY_SHIFT, SHARED_NOISE = 2.5, 1.0, 0.5


class Planted(NamedTuple):
    X: pd.DataFrame
    labels: pd.DataFrame
    gene_sets: dict[str, list[str]]
    markers: dict[str, list[str]]
    pathways: dict[str, str]


def plant(n_classes: int = 4, per_class: int = 60, n_sets: int = 20, seed: int = 0) -> Planted:
    """Each class raises ten genes of no set, and one set by less. The sets are parts of Hallmark's.

    Every set's genes vary together whatever the class, which is what fools a test that shuffles genes.
    """
    rng, hallmark = np.random.default_rng(seed), load_gene_sets("hallmark")
    gene_sets: dict[str, list[str]] = {}
    for name in rng.permutation(list(hallmark)):
        free = sorted(set(hallmark[name]).difference(*gene_sets.values()))
        if len(free) >= SET_SIZE and len(gene_sets) < n_sets:
            gene_sets[str(name)] = rng.choice(free, SET_SIZE, replace=False).tolist()
    outside = sorted(set(gene_lengths().index).difference(*hallmark.values()))
    loners = rng.choice(outside, n_sets * SET_SIZE // 2 + n_classes * MARKERS_A_CLASS, replace=False).tolist()
    genes = [gene for members in gene_sets.values() for gene in members] + loners

    classes = [f"type {letter}" for letter in "ABCDEFGHIJ"[:n_classes]]
    ids = pd.Index([f"simulated-{row:04d}" for row in range(n_classes * per_class)], name="sample_id")
    y = pd.Series(np.repeat(classes, per_class), ids, object)
    logs = pd.DataFrame(rng.normal(6, 1.5, len(genes)) + rng.normal(size=(len(ids), len(genes))), ids, genes)
    for members in gene_sets.values():
        logs[members] += SHARED_NOISE * rng.normal(size=(len(ids), 1))
    markers = {name: loners[code::n_classes][:MARKERS_A_CLASS] for code, name in enumerate(classes)}
    pathways = dict(zip(classes, gene_sets, strict=False))
    for name in classes:
        logs.loc[y == name, markers[name]] += MARKER_SHIFT
        logs.loc[y == name, gene_sets[pathways[name]]] += PATHWAY_SHIFT
    X = np.exp2(logs)
    X = (1e6 * X.div(X.sum(axis=1), axis=0)).astype(np.float32)
    return Planted(X, pd.DataFrame({"label": y, "patient": ids}), gene_sets, markers, pathways)


def recovered(truth: Planted, evidence: pd.DataFrame, pathways: pd.DataFrame) -> dict[str, int]:
    """Planted genes among their class's ten best high ones, and planted sets that lead it."""
    high = evidence[evidence["expression"] == "high"].groupby("class").head(MARKERS_A_CLASS)
    top = high.groupby("class")["gene"].agg(set)
    planted = pathways["pathway"] == pathways["class"].map(truth.pathways)
    leads = pathways["nes"] == pathways.groupby("class")["nes"].transform("max")
    return {
        "genes": sum(len(top[name] & set(genes)) for name, genes in truth.markers.items()),
        "planted_genes": sum(map(len, truth.markers.values())),
        "sets": int((planted & leads).sum()),
        "significant_sets": int((planted & pathways["significant"]).sum()),
        "planted_sets": len(truth.pathways),
        # Another class's set is truly low in this one.
        "false_sets": int(
            (pathways["significant"] & ~pathways["pathway"].isin(truth.pathways.values())).sum()
        ),
    }
