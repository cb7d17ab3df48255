"""Where the two shipped models inform each other: a pancreatic call gets a subtype, and a subtype a check."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tumorlens.model.markers import is_whole

if TYPE_CHECKING:
    from tumorlens.model.model import Model

SUBTYPES = {"basal-like", "classical"}
_COLUMNS = {"label": "subtype", "probability": "subtype_probability", "prediction_set": "subtype_set"}


def add_pancreatic_context(
    model: "Model", X: pd.DataFrame, calls: pd.DataFrame, alpha: float
) -> pd.DataFrame:
    """``calls`` with the subtype columns. They stay empty for a sample that lacks the subtype's genes."""
    calls = calls.copy()
    if set(model.classes) == SUBTYPES and not model.card["simulated"]:
        for sample, other in _second_opinion("pancancer", X[is_whole(X)], 0.1).iterrows():
            if "PAAD" not in other["prediction_set"].split("|") and calls.at[sample, "status"] != "unknown":
                calls.at[sample, "status"] = "unknown" if other["status"] == "confident" else "ambiguous"
                calls.at[sample, "reason"] = (
                    f"It does not look pancreatic: the pan-cancer model's set is {other['prediction_set']}. "
                    "The subtype has meaning only in pancreatic ductal adenocarcinoma."
                )
    pancreatic = np.array(["PAAD" in members.split("|") for members in calls["prediction_set"]], dtype=bool)
    subtypes = _second_opinion("pdac", X.loc[(calls["status"] != "unknown") & pancreatic], alpha)
    return calls.join(subtypes[subtypes["status"] != "unknown"][list(_COLUMNS)].rename(columns=_COLUMNS))


def _second_opinion(name: str, X: pd.DataFrame, alpha: float) -> pd.DataFrame:
    from tumorlens.formats.samples import Samples
    from tumorlens.model.folder import shipped_model

    if X.empty:
        return pd.DataFrame(columns=["status", *_COLUMNS])
    model = shipped_model(name)
    X, checks = model.screen(Samples(X, pd.DataFrame({"problem": ""}, X.index)))
    usable = checks["problem"] == ""
    return model.score(X[usable], checks["model_share"][usable].to_numpy(), alpha)[0]
