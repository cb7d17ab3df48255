from functools import partial, update_wrapper

from kedro.pipeline import Node, Pipeline

from tumorlens.pipelines.explainability import nodes
from tumorlens.pipelines.stage import stage

SETTINGS = "params:explain_study"
COHORTS = {
    "hpaae": ["cohort_expression", "cohort_split"],
    "stacking": ["cohort_expression", "cohort_split"],
    "pdac": ["pdac_expression", "pdac_samples"],
}


def study_nodes(name: str, knowledge: str, tables: tuple[str, ...]) -> list[Node]:
    """From the dataset ``explain_<name>_cohort`` to the tables, figures and report of that name."""
    prefix = f"explain_{name}"
    findings, tabulate = f"{prefix}_findings", update_wrapper(partial(nodes.tabulate, tables), nodes.tabulate)
    stored = {table: f"{prefix}_{table}_table" for table in tables}
    figures = {figure: f"{prefix}_{figure}_figure" for figure in nodes.FIGURES}
    parts = {"findings": findings, **stored, **{f"{name}_png": figure for name, figure in figures.items()}}
    return [
        Node(nodes.study, [f"{prefix}_cohort", knowledge, SETTINGS], findings, name=f"study_{name}"),
        Node(tabulate, findings, list(stored.values()), name=f"tabulate_{name}"),
        Node(nodes.draw, findings, figures, name=f"draw_{name}"),
        Node(nodes.write_report, parts, f"{prefix}_report", name=f"report_{name}"),
    ]


def create_pipeline() -> Pipeline:
    knowledge = "explain_run_knowledge"
    study = [Node(nodes.read_knowledge, [SETTINGS, "params:public"], knowledge, name="read_gene_sets")]
    for method, data in COHORTS.items():
        inputs, tables = [f"{method}_model", *data, SETTINGS], nodes.TABLES
        study.append(Node(nodes.own_cohort, inputs, f"explain_{method}_cohort", name=f"divide_{method}"))
        study += study_nodes(method, knowledge, tables + nodes.HPAAE_TABLES if method == "hpaae" else tables)
    return stage("explainability", [Pipeline(study, tags="study")])
