from kedro.pipeline import Node, Pipeline

from tumorlens.pipelines.stage import stage
from tumorlens.pipelines.uncertainty import nodes


def create_pipeline() -> Pipeline:
    pdac, settings = ["pdac_model", "pdac_expression", "pdac_samples"], "params:uncertainty_study"
    files = ["params:expression", "params:abstracts", "params:labels", "params:reading"]
    subject, figure = "uncertainty_subject", "uncertainty_regimes_figure"
    results = ["uncertainty_coverage_table", "uncertainty_notes"]
    study = [
        Node(nodes.choose_subject, [*pdac, *files, settings], subject, name="choose_model"),
        Node(nodes.study, [subject, settings], results, name="study"),
        Node(nodes.draw, [subject, results[0]], figure, name="draw"),
        Node(nodes.write_report, [subject, *results, figure], "uncertainty_study_report", name="report"),
    ]
    return stage("uncertainty", [Pipeline(study, tags="study")])
