"""The study's tables of scores, from the stored probabilities."""

import pandas as pd

from tumorlens.evaluation.metrics import COLORECTAL, class_table, merge_labels, score_table
from tumorlens.evaluation.paired import compare_models
from tumorlens.studies.hpaae.models import HPAAE
from tumorlens.studies.hpaae.settings import HpaaeStudy

HOLD_OUT, FOLDS = "hold-out", "cross-validation"
STRICT, MERGED = "strict", "COAD and READ merged"


def by_first_level(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A frame's parts by the first level of its index, in their order."""
    return {str(name): part.droplevel(0) for name, part in table.groupby(level=0, sort=False)}


def section(table: pd.DataFrame, split: str, labels: str) -> pd.DataFrame:
    """The rows of one of `summarise`'s tables for one split and one reading of the labels."""
    return by_first_level(by_first_level(table)[split])[labels]


def summarise(
    held: pd.DataFrame, out_of_fold: pd.DataFrame, labels: pd.DataFrame, study: HpaaeStudy
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Summary and per-class metrics with intervals, indexed by `split`, `labels`, `model`, then their own."""
    classes = set(labels["label"])
    overall, per_class = {}, {}
    for split, table in ((HOLD_OUT, held), (FOLDS, out_of_fold)):
        for model, probabilities in by_first_level(table).items():
            tested = labels.loc[probabilities.index]
            variants = {STRICT: (tested["label"], probabilities)}
            if classes > set(COLORECTAL):
                variants[MERGED] = merge_labels(*variants[STRICT])
            for variant, scored in variants.items():
                arguments = (*scored, tested["patient"], study.bootstraps, study.seed)
                overall[split, variant, model] = score_table(*arguments)
                per_class[split, variant, model] = class_table(*arguments)
    names = ["split", "labels", "model"]
    return pd.concat(overall, names=names), pd.concat(per_class, names=names)


def paired_table(fold_scores: pd.DataFrame) -> pd.DataFrame:
    """H-PAAE's accuracy against each comparator's over the folds, with the share of errors that it avoids."""
    accuracy = pd.DataFrame({name: own["accuracy"] for name, own in by_first_level(fold_scores).items()})
    if accuracy.shape[1] == 1:
        return pd.DataFrame()
    table = compare_models(accuracy, 1 / (len(accuracy) - 1), HPAAE).set_index("other").drop(columns="model")
    errors = 1 - accuracy.mean()[table.index]
    return table.assign(errors_avoided=table["difference"] / errors.where(errors > 0)).rename_axis("against")
