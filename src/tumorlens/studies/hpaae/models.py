"""The models that the study sets side by side, under the names that its tables use."""

from collections.abc import Iterable
from typing import Any

from tumorlens.evaluation.baseline import LogisticBaseline
from tumorlens.methods.hpaae.estimator import HpaaeClassifier
from tumorlens.studies.hpaae.comparators import PathwayGcn, PathwayTransformer, PlainAutoencoder
from tumorlens.studies.hpaae.settings import Comparator, HpaaeStudy

HPAAE = "H-PAAE"
PAPER = "Paper's recipe"


def study_models(
    estimator: HpaaeClassifier, comparators: Iterable[Comparator], study: HpaaeStudy
) -> dict[str, Any]:
    """H-PAAE as the user set it, then the comparators. Other encoders follow the paper's recipe."""
    own = estimator.get_params() | {"xgboost": {"n_estimators": study.tree_limit, **estimator.xgboost}}
    if study.epoch_limit:
        own |= {name: min(own[name], study.epoch_limit) for name in ("max_epochs", "final_epochs")}
    # Settings tuned for the default recipe must not handicap the paper's.
    shared = ("gene_sets", "min_value", "min_share", "width", "max_epochs", "xgboost", "seed")
    paper = {"recipe": "paper", **{name: own[name] for name in shared}}
    known = {
        "paper": (PAPER, HpaaeClassifier(**paper)),
        "logistic": ("Logistic regression", LogisticBaseline(seed=estimator.seed)),
        "autoencoder": ("Plain autoencoder", PlainAutoencoder(**paper)),
        "transformer": ("Pathway transformer", PathwayTransformer(**paper)),
        "gcn": ("Pathway GCN", PathwayGcn(**paper)),
        "xgboost_head": ("H-PAAE, XGBoost head", HpaaeClassifier(**own | {"head": "xgboost"})),
    }
    return {HPAAE: HpaaeClassifier(**own), **dict(known[name] for name in comparators)}
