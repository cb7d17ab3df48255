from kedro.pipeline import Node, Pipeline

from tumorlens.pipelines.modelling.pipeline import model_pipeline
from tumorlens.pipelines.rgat import nodes
from tumorlens.pipelines.stage import stage


def create_pipeline() -> Pipeline:
    corpus = ["rgat_abstracts", "rgat_split"]
    source = ["params:rgat_corpus", "params:public"]
    scores, calls, histories = "rgat_fold_scores_table", "rgat_calls_table", "rgat_histories_table"
    figures = ["rgat_comparison_figure", "rgat_confusion_figure", "rgat_loss_figure"]
    summary, fresh, settings = "rgat_summary_table", "rgat_pubmed_scores_table", "params:rgat_study"
    study = [
        Node(
            nodes.cross_validate,
            [*corpus, "params:rgat", settings],
            [scores, calls, histories],
            name="cross_validate",
        ),
        Node(nodes.summarise, [scores, calls, histories], [summary, *figures], name="summarise"),
        Node(nodes.query_pubmed, source, "pubmed_abstracts", name="query_pubmed"),
        Node(nodes.score_pubmed, ["rgat_model", *corpus, "pubmed_abstracts"], fresh, name="score_pubmed"),
        Node(
            nodes.write_report,
            [scores, summary, calls, fresh, settings, *figures],
            "rgat_study_report",
            name="report",
        ),
    ]
    read = Node(
        nodes.read_corpus,
        ["params:abstracts", *source, "params:split"],
        corpus,
        name="read_corpus",
    )
    return stage("rgat", [read, model_pipeline("rgat", *corpus), Pipeline(study, tags="study")])
