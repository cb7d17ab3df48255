from kedro.pipeline import Node, Pipeline

from tumorlens.pipelines.explainability import nodes
from tumorlens.pipelines.explainability.pipeline import SETTINGS, study_nodes
from tumorlens.pipelines.stage import stage


def create_pipeline() -> Pipeline:
    given = [f"params:{name}" for name in ("model", "expression", "labels", "reading")]
    knowledge = "explain_stored_knowledge"
    study = [
        Node(nodes.read_knowledge, [SETTINGS, "params:public"], knowledge, name="read_gene_sets"),
        Node(nodes.named_cohort, [*given, SETTINGS], "explain_stored_cohort", name="read_cohort"),
        *study_nodes("stored", knowledge, nodes.TABLES + nodes.HPAAE_TABLES),
    ]
    return stage("explain_model", [Pipeline(study, tags="study")])
