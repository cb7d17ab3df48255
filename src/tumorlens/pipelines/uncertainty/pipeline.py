from kedro.pipeline import Node, Pipeline

from tumorlens.pipelines.stage import stage
from tumorlens.pipelines.uncertainty import nodes


def create_pipeline() -> Pipeline:
    pdac, settings = ["pdac_model", "pdac_expression", "pdac_samples"], "params:uncertainty_study"
    files = ["params:expression", "params:abstracts", "params:labels", "params:reading"]
    outputs = ["uncertainty_coverage_table", "uncertainty_regimes_figure", "uncertainty_study_report"]
    study = [
        Node(nodes.choose_subject, [*pdac, *files, settings], "uncertainty_subject", name="choose_model"),
        Node(nodes.study, ["uncertainty_subject", settings], outputs, name="study"),
    ]
    return stage("uncertainty", [Pipeline(study, tags="study")])
