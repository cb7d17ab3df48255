from kedro.pipeline import Node, Pipeline

from tumorlens.pipelines.hpaae import nodes
from tumorlens.pipelines.modelling.pipeline import model_pipeline
from tumorlens.pipelines.stage import stage


def _tables(*names: str) -> list[str]:
    return [f"hpaae_{name}_table" for name in names]


def create_pipeline() -> Pipeline:
    labels, settings = "cohort_split", "params:hpaae_study"
    task = ["cohort_expression", labels, "params:hpaae", settings]
    figures = {name: f"hpaae_{name}_figure" for name in nodes.FIGURES}
    study = [
        Node(nodes.search, [*task, "params:checkpoints"], "hpaae_trials_table", name="search"),
        Node(
            nodes.hold_out,
            [*task, "hpaae_trials_table"],
            _tables("held_out", "seeds", "histories", "embedding"),
            name="hold_out",
        ),
        Node(
            nodes.cross_validate, task, _tables("out_of_fold", "folds", "robustness"), name="cross_validate"
        ),
        Node(
            nodes.summarise,
            [*_tables("held_out", "out_of_fold", "folds"), labels, settings],
            _tables("scores", "classes", "paired"),
            name="summarise",
        ),
        Node(
            nodes.draw,
            [labels, *_tables("scores", "out_of_fold", "histories", "embedding", "robustness")],
            figures,
            name="draw",
        ),
        Node(
            nodes.write_report,
            [labels, settings, *_tables(*nodes.REPORTED_TABLES), *figures.values()],
            "hpaae_study_report",
            name="report",
        ),
    ]
    return stage("hpaae", [model_pipeline("hpaae"), Pipeline(study, tags="study")])
