from kedro.pipeline import Node, Pipeline

from tumorlens.pipelines.preprocessing.nodes import normalise, prepare_cohort
from tumorlens.pipelines.stage import stage


def create_pipeline() -> Pipeline:
    cohort = ["cohort_expression", "cohort_split"]
    nodes = [
        Node(prepare_cohort, ["samples", "sample_labels", "params:split"], cohort, name="label_and_split"),
        Node(normalise, cohort, "normalised_expression", name="normalise"),
    ]
    return stage("preprocessing", nodes)
