from functools import partial, update_wrapper

from kedro.pipeline import Node, Pipeline

from tumorlens.pipelines.modelling.nodes import calibrate, fit, predict_held_out


def model_pipeline(
    method: str, X: str = "cohort_expression", split: str = "cohort_split", settings: str | None = None
) -> Pipeline:
    """From a split cohort to the datasets ``<method>_model`` and ``<method>_predictions``.

    ``settings`` names a dataset of settings, such as a search's result, to use instead of the parameters.
    """
    estimator, model = f"{method}_estimator", f"{method}_model"
    fit_method = update_wrapper(partial(fit, method), fit)
    return Pipeline(
        [
            Node(
                fit_method,
                [X, split, settings or f"params:{method}", "params:checkpoints"],
                estimator,
                name="fit",
            ),
            Node(calibrate, [estimator, X, split], model, name="calibrate"),
            Node(
                predict_held_out, [model, X, split, "params:alpha"], f"{method}_predictions", name="predict"
            ),
        ]
    )
