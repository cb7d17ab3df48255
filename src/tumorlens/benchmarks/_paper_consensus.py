"""The PDAC paper's consensus, written with the libraries that it names and their defaults.

It needs the `dev` extra.
"""

from typing import Any

import numpy as np
import pandas as pd
import shap
from lime.lime_tabular import LimeTabularExplainer
from sklearn.inspection import permutation_importance

from tumorlens.evaluation.decision_curves import net_benefit
from tumorlens.explain.consensus import combine


def paper_consensus(
    model: Any, train: np.ndarray, X: pd.DataFrame, codes: np.ndarray, seed: int
) -> pd.DataFrame:
    """For a scikit-learn model of two classes. The paper's 20 bootstrap reruns of one step are left out."""
    values = X.to_numpy()
    np.random.seed(seed)  # KernelExplainer draws from NumPy's global state
    kernel = shap.KernelExplainer(model.predict_proba, shap.sample(train, 80, random_state=seed))
    shapley = np.abs(kernel.shap_values(values, silent=True)[..., 0]).mean(axis=0)

    local, lime = LimeTabularExplainer(train, random_state=seed), np.zeros(X.shape[1])
    for row in np.random.default_rng(seed).permutation(values)[:30]:
        for column, weight in local.explain_instance(row, model.predict_proba).as_map()[1]:
            lime[column] += abs(weight)

    def benefit(model: Any, values: np.ndarray, codes: np.ndarray) -> float:
        return net_benefit(codes == 0, model.predict_proba(values)[:, 0], 0.3)

    auroc, lost = (
        permutation_importance(model, values, codes, scoring=scoring, n_repeats=repeats, random_state=seed)
        for scoring, repeats in (("roc_auc", 10), (benefit, 1))
    )
    columns = {"shap": shapley, "lime": lime, "permutation": auroc.importances_mean}
    table = pd.DataFrame(columns, X.columns).assign(decision_curve=lost.importances_mean.clip(0).round(12))
    return combine(table).join(table)
