"""The uncertainty study of a model folder, whatever method made it."""

import numpy as np
import pandas as pd

from tumorlens.model.cohort import match_labels
from tumorlens.model.fitting import trained_on
from tumorlens.model.model import Input, Model
from tumorlens.studies.uncertainty.settings import UncertaintyStudy
from tumorlens.studies.uncertainty.study import UncertaintyResults, study_uncertainty


def study_model(
    model: Model, data: Input, labels: pd.DataFrame, settings: UncertaintyStudy
) -> UncertaintyResults:
    """A cohort that holds any of the model's training samples is its source. The others test it."""
    X, checks = model.screen(data)
    table = match_labels(X.index, labels)
    usable = checks.loc[table.index, "problem"] == ""
    table = (
        table[usable].assign(cohort=lambda rows: rows.get("cohort", "")).replace({"cohort": {"": "unnamed"}})
    )
    X = X.loc[table.index]
    at_home = table["cohort"].isin(table.loc[trained_on(model, X), "cohort"])
    external = np.asarray(~table["patient"].isin(table["patient"][at_home]))

    def stored_sets(part: pd.DataFrame, alpha: float) -> np.ndarray:
        present = checks.loc[part.index].get("model_share", pd.Series(1.0, part.index)).to_numpy()
        probabilities = model.calibration.probabilities(model.estimator.predict_proba(part), present)
        return model.calibration.sets(probabilities, present, alpha)

    results = study_uncertainty(model.estimator, X, table, external, settings, stored_sets)
    unusable = [f"{(~usable).sum()} samples that the model cannot score are left out."] * (not usable.all())
    origin = f"The model was calibrated on {model.calibration.source}."
    return UncertaintyResults(results.table, [origin, *unusable, *results.notes])
