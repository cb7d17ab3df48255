"""The pipelines by name. Each stage comes with the upstream nodes it needs, so it runs in a fresh clone."""

from importlib import import_module

from kedro.pipeline import Pipeline

STAGES = [
    "ingestion",
    "preprocessing",
    "hpaae",
    "stacking",
    "rgat",
    "pdac_subtyping",
    "uncertainty",
    "explainability",
]
# Run only by name.
OTHERS = ["predict", "explain_model", "pancancer"]


def register_pipelines() -> dict[str, Pipeline]:
    built = {
        name: import_module(f"tumorlens.pipelines.{name}.pipeline").create_pipeline()
        for name in STAGES + OTHERS
    }
    everything = Pipeline(built.values())
    named = {name: everything.to_nodes(*(node.name for node in stage.nodes)) for name, stage in built.items()}
    return {"__default__": Pipeline(built[name] for name in STAGES), **named}
