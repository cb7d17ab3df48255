"""The science is imported inside each node, so that other pipelines do not wait for it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from tumorlens.errors import InputError
from tumorlens.formats.samples import Samples
from tumorlens.genes.sets import load_gene_sets
from tumorlens.model.folder import load_model
from tumorlens.model.inputs import Reading, read_labelled
from tumorlens.model.model import Model
from tumorlens.pipelines.ingestion.nodes import as_paths
from tumorlens.pipelines.public.nodes import Public
from tumorlens.sources.kegg import fetch_kegg
from tumorlens.studies.explainability.cohort import Cohort, divide_cohort
from tumorlens.studies.explainability.settings import ExplainStudy

TABLES = ("genes", "pathways", "consensus", "enrichment", "deletion")
HPAAE_TABLES = ("latent", "gene_attention", "pathway_attention", "attention_enrichment", "attention_pathways")
FIGURES = ("heatmap", "network", "consensus")


def read_knowledge(settings: ExplainStudy, public: Public) -> Any:
    from tumorlens.studies.explainability.study import Knowledge

    libraries = {Path(settings.library).name: load_gene_sets(settings.library)}
    if settings.kegg:
        libraries["KEGG"] = fetch_kegg(public.downloader(), settings.kegg_address)
    known = set().union(*load_gene_sets(settings.known_genes).values()) if settings.known_genes else None
    return Knowledge(load_gene_sets(settings.gene_sets), dict(libraries), known)


def own_cohort(model: Model, X: pd.DataFrame, labels: pd.DataFrame, settings: ExplainStudy) -> Cohort:
    """A model of this run, on the cohort that it was made from."""
    samples = Samples(X, pd.DataFrame({"problem": ""}, X.index))
    return divide_cohort(model, samples, labels, settings.max_samples, settings.seed)


def named_cohort(
    name: str, expression: Any, labels: str | None, reading: Reading, settings: ExplainStudy
) -> Cohort:
    if expression is None:
        raise InputError("explain_model needs labelled samples. Add --params expression=FILE,labels=FILE.")
    model = load_model(name)
    if model.genes is None:
        raise InputError(f"The model '{name}' reads abstracts, and predict lists the words behind its calls.")
    data, table = read_labelled(as_paths(expression), labels, reading, text=False)
    return divide_cohort(model, data, table, settings.max_samples, settings.seed)


def study(cohort: Cohort, knowledge: Any, settings: ExplainStudy) -> Any:
    from tumorlens.studies.explainability.study import study_cohort

    return study_cohort(cohort, knowledge, settings)


def tabulate(names: tuple[str, ...], findings: Any) -> list[pd.DataFrame]:
    """H-PAAE's tables are empty for a stored model of another method."""
    return [findings.tables.get(name, pd.DataFrame()) for name in names]


def draw(findings: Any) -> dict[str, bytes]:
    from tumorlens.studies.explainability.report import draw_figures

    return draw_figures(findings)


def write_report(findings: Any, **stored: Any) -> str:
    """``stored`` holds each table by its name, and each figure as NAME_png."""
    from tumorlens.studies.explainability.report import render_report

    tables = {name: stored[name] for name in findings.tables}
    return render_report(replace(findings, tables=tables), {name: stored[f"{name}_png"] for name in FIGURES})
