from kedro.pipeline import Node, Pipeline

from tumorlens.pipelines.modelling.pipeline import model_pipeline
from tumorlens.pipelines.stacking import nodes
from tumorlens.pipelines.stage import stage


def create_pipeline() -> Pipeline:
    tables = [f"stacking_{name}_table" for name in ("calls", "attention", "fits", "curves")]
    split, summary, settings = "cohort_split", "stacking_summary_table", "params:stacking_study"
    study = [
        Node(
            nodes.cross_validate,
            ["cohort_expression", split, "params:stacking", settings],
            tables,
            name="cross_validate",
        ),
        Node(nodes.summarise, tables[0], summary, name="summarise"),
        Node(nodes.write_report, [split, settings, summary, *tables], "stacking_study_report", name="report"),
    ]
    return stage("stacking", [model_pipeline("stacking"), Pipeline(study, tags="study")])
