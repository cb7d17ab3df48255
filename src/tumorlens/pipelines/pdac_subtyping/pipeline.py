from kedro.pipeline import Node, Pipeline

from tumorlens.pipelines.modelling.pipeline import model_pipeline
from tumorlens.pipelines.pdac_subtyping import nodes
from tumorlens.pipelines.stage import stage


def create_pipeline() -> Pipeline:
    X, samples, flow = "pdac_expression", "pdac_samples", "pdac_flow_table"
    results, settings, figure = "pdac_results", "params:pdac_study", "pdac_batch_figure"
    files = ["params:expression", "params:labels", "params:reading", "params:public", "params:pdac_panels"]
    tables = ["pdac_fold_scores_table", "pdac_gene_frequency_table", "pdac_external_scores_table"]
    study = [
        Node(nodes.run_study, [X, samples, "params:pdac", settings], results, name="study"),
        Node(nodes.tabulate, results, tables, name="tabulate"),
        Node(nodes.draw_batches, [results, samples], figure, name="draw_batches"),
        Node(
            nodes.write_report,
            [X, samples, flow, results, settings, *tables, figure],
            "pdac_study_report",
            name="report",
        ),
    ]
    return stage(
        "pdac_subtyping",
        [
            Node(nodes.read_cohorts, [*files, settings], [X, samples, flow], name="read_cohorts"),
            Node(nodes.split_discovery, [samples, "params:split"], "pdac_split", name="split"),
            model_pipeline("pdac", X, "pdac_split"),
            Pipeline(study, tags="study"),
        ],
    )
