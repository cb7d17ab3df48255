"""Score a finished model on a second corpus, such as one newly drawn from PubMed."""

import pandas as pd

from tumorlens.evaluation.crossval import class_probabilities
from tumorlens.evaluation.metrics import score_table
from tumorlens.formats.abstracts.duplicates import first_copies
from tumorlens.formats.abstracts.records import Record
from tumorlens.model.model import Model
from tumorlens.studies.rgat.comparison import REFERENCE, RGAT, reference_model
from tumorlens.transforms.text import split_title


def score_fresh(model: Model, X: pd.DataFrame, split: pd.DataFrame, fresh: pd.DataFrame) -> pd.DataFrame:
    """Accuracy and macro-F1 on those of `fresh` that have a class of the model and no copy in `X`."""
    records = [Record("", *split_title(text)) for text in [*X["text"], *fresh["text"]]]
    unseen = first_copies(records)[len(X) :] >= len(X)
    fresh = fresh[unseen & fresh["label"].isin(model.classes) & (fresh["problem"] == "")]
    if fresh.empty:
        return pd.DataFrame({"model": [], "metric": [], "n": []})
    train = split[split["part"] == "train"]
    linear = reference_model().fit(X.loc[train.index, "text"], train["label"])
    tables = {
        name: score_table(fresh["label"], probabilities, fresh["patient"]).loc[["accuracy", "macro_f1"]]
        for name, probabilities in (
            (RGAT, class_probabilities(model.estimator, fresh)),
            (REFERENCE, class_probabilities(linear, fresh["text"])),
        )
    }
    return pd.concat(tables, names=["model"]).reset_index().assign(n=len(fresh))
