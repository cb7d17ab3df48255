from kedro.pipeline import Node, Pipeline

from tumorlens.pipelines.predict.nodes import predict
from tumorlens.pipelines.stage import stage


def create_pipeline() -> Pipeline:
    inputs = [
        f"params:{name}" for name in ("model", "expression", "abstracts", "reading", "alpha", "samples")
    ]
    return stage("predict", [Node(predict, inputs, "predictions", name="predict")])
