from kedro.pipeline import Pipeline

from tumorlens.pipelines.modelling.pipeline import model_pipeline
from tumorlens.pipelines.stage import stage


def create_pipeline() -> Pipeline:
    return stage("hpaae", [model_pipeline("hpaae")])
