from kedro.pipeline import Node, Pipeline

from tumorlens.pipelines.ingestion.nodes import read_cohort
from tumorlens.pipelines.stage import stage


def create_pipeline() -> Pipeline:
    inputs = ["params:expression", "params:labels", "params:reading", "params:public", "params:demo"]
    return stage("ingestion", [Node(read_cohort, inputs, ["samples", "sample_labels"], name="read_cohort")])
