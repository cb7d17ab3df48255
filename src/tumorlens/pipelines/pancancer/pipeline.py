from kedro.pipeline import Node, Pipeline

from tumorlens.pipelines.pancancer.nodes import read_reference, write_report
from tumorlens.pipelines.stage import stage
from tumorlens.studies.pancancer import checks, recipe


def create_pipeline() -> Pipeline:
    fitted, model, study = "pancancer_estimator", "pancancer_model", "params:pancancer_study"
    given = ["pancancer_reference", "params:pancancer"]
    names = ("outside", "comparison", "negatives", "kept_apart", "dilution", "left_out")
    outside, comparison, negatives, kept_apart, dilution, left_out = tables = [
        f"pancancer_{name}_table" for name in names
    ]
    fitting = [
        Node(read_reference, ["params:pancancer", "params:public"], given[0], name="read_reference"),
        Node(recipe.fit, given, fitted, name="fit"),
        Node(recipe.build_model, [fitted, *given], model, name="calibrate"),
    ]
    measuring = [
        Node(checks.outside_table, [fitted, *given], outside, name="outside_cohorts"),
        Node(checks.comparison_table, [fitted, *given, study], comparison, name="compare"),
        Node(checks.negatives_table, [model, *given], negatives, name="negatives"),
        Node(checks.kept_apart_tables, given, [kept_apart, dilution], name="keep_patients_apart"),
        Node(checks.left_out_table, [*given, study], left_out, name="leave_types_out"),
        Node(write_report, [model, *tables], "pancancer_study_report", name="report"),
    ]
    return stage("pancancer", [Pipeline(fitting, tags="model"), Pipeline(measuring, tags="study")])
