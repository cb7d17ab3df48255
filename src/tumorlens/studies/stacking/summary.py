"""Scores, paired tests and error overlap, from one task's table of calls."""

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support

from tumorlens.evaluation.intervals import bootstrap_weights, percentile_interval
from tumorlens.evaluation.paired import compare_models
from tumorlens.studies.stacking.names import ATTENTION, TITLES

METRICS = ("accuracy", "log_loss")


def by(calls: pd.DataFrame, metric: str, key: str) -> pd.DataFrame:
    """A metric with a row for each value of ``key`` and a column a model."""
    values = (calls["call"] == calls["label"]).astype(float) if metric == "accuracy" else calls["loss"]
    return values.groupby([calls[key], calls["model"]]).mean().unstack()[calls["model"].unique()]


def summarise(calls: pd.DataFrame) -> pd.DataFrame:
    """A row a model. Intervals resample patients, after averaging each sample over the repeats."""
    patients = calls.groupby("sample_id")["patient"].first()
    weights = bootstrap_weights(len(patients), 1000, 0, patients)
    columns: dict[str, pd.Series | np.ndarray] = {}
    for metric in METRICS:
        values = by(calls, metric, "sample_id")
        bounds = np.array(
            [percentile_interval(row) for row in values.to_numpy().T @ weights / weights.sum(axis=0)]
        )
        columns |= {metric: values.mean(), f"{metric}_low": bounds[:, 0], f"{metric}_high": bounds[:, 1]}
    macro = {
        name: precision_recall_fscore_support(part["label"], part["call"], average="macro", zero_division=0)[
            :3
        ]
        for name, part in calls.groupby("model")
    }
    names = ["macro_precision", "macro_recall", "macro_f1"]
    return pd.DataFrame(columns).join(pd.DataFrame.from_dict(macro, "index", columns=names))


def summarise_tasks(calls: pd.DataFrame) -> pd.DataFrame:
    scores = {task: summarise(part) for task, part in calls.groupby("task", sort=False)}
    return pd.concat(scores, names=["task"]).reset_index()


def differences(calls: pd.DataFrame, metric: str, n_folds: int) -> pd.DataFrame:
    """Transformer stacking minus each other model, over the splits."""
    table = compare_models(by(calls, metric, "split"), 1 / (n_folds - 1), ATTENTION)
    return table.set_index("other").rename_axis("against")[["difference", "low", "high", "p", "p_holm"]]


def error_overlap(calls: pd.DataFrame) -> pd.DataFrame:
    """Of the samples that either of two base models gets wrong, the share that both do."""
    bases = calls[calls["model"].isin(TITLES.values())]
    table = bases.assign(wrong=bases["call"] != bases["label"])
    wrong = table.pivot(index=["split", "sample_id"], columns="model", values="wrong").astype(int)
    wrong = wrong[bases["model"].unique()]
    both = wrong.T @ wrong
    return both / (np.add.outer(np.diag(both), np.diag(both)) - both)
