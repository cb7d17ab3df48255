from typing import Any

from tumorlens.errors import InputError
from tumorlens.model.folder import load_model
from tumorlens.model.inputs import Reading, predict_files
from tumorlens.model.model import Model
from tumorlens.model.result import Result
from tumorlens.pipelines.ingestion.nodes import as_paths
from tumorlens.sources.simulator import simulate_example


def predict(
    name: str, expression: Any, abstracts: Any, reading: Reading, alpha: float, samples: str | None
) -> tuple[Result, Model]:
    """Score the user's files, or the simulated example if none is named."""
    model = load_model(name)
    wanted, files = ("expression", expression) if model.genes else ("abstracts", abstracts)
    if files is not None:
        return predict_files(model, as_paths(files), reading, alpha, samples), model
    if not model.genes or abstracts is not None:
        raise InputError(f"The model '{name}' reads {wanted}. Add --params {wanted}=FILE.")
    return model.analyse(simulate_example(), alpha), model
