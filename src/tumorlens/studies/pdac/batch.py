"""Is the difference between cohorts small beside the difference between subtypes?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import scale

from tumorlens.evaluation.crossval import out_of_fold
from tumorlens.evaluation.metrics import score
from tumorlens.evaluation.permanova import permanova
from tumorlens.evaluation.splits import patient_folds
from tumorlens.methods.pdac.moffitt import signature
from tumorlens.studies.pdac.cohorts import Cohorts


@dataclass(frozen=True)
class BatchCheck:
    space: str
    components: np.ndarray
    explained: np.ndarray
    table: pd.DataFrame


def check_batches(cohorts: Cohorts, seed: int) -> BatchCheck:
    """PCA, PERMANOVA and a classifier on Moffitt's genes, or on the most variable if few are shared.

    Genes are scaled over all cohorts together: a z-score within each would hide the shift being measured.
    """
    logs, samples = cohorts.shared_logs(), cohorts.samples
    genes, kind = logs.columns.intersection(list(signature())), "Moffitt"
    if len(genes) < 10:
        genes, kind = logs.var().nlargest(50).index, "most variable"
    values = scale(KNNImputer().fit_transform(logs[genes]))
    rows = {}
    for factor, groups in (("subtype", samples["label"]), ("cohort", samples["cohort"])):
        if groups.nunique() > 1:
            folds = patient_folds(groups, samples["patient"], 5, seed)
            guesses = out_of_fold(LogisticRegression(max_iter=1000), pd.DataFrame(values), groups, folds)
            rows[factor] = permanova(values, groups, seed=seed) | {
                "silhouette": silhouette_score(values, groups),
                "classifier_auroc": score(groups, guesses)["macro_auroc"],
            }
    pca = PCA(2, random_state=seed)
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("factor")
    return BatchCheck(
        f"{len(genes)} {kind} genes", pca.fit_transform(values), pca.explained_variance_ratio_, table
    )
