"""Time the nested benchmark beside the paper's recipe written directly in scikit-learn, on one thread.

python -m tumorlens.benchmarks pdac $DATA/pdac/tcga_paad_3k

It needs the `boosters` extra.
"""

import time
import warnings
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.ensemble import ExtraTreesClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import f_classif, mutual_info_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm
from xgboost import XGBClassifier

from tumorlens.evaluation.splits import Split
from tumorlens.formats.expression import read_expression
from tumorlens.formats.labels import read_labels
from tumorlens.studies.pdac.nested import outer_folds, run_benchmark
from tumorlens.studies.pdac.settings import PdacStudy
from tumorlens.transforms.relative import relative_log

TREES = {"n_estimators": [200, 400]}
GRIDS: dict[str, tuple[Any, dict[str, Any]]] = {
    "lasso": (LogisticRegression(l1_ratio=1, solver="liblinear"), {"C": [0.1, 1, 10]}),
    "ridge": (LogisticRegression(max_iter=1000), {"C": [0.1, 1, 10]}),
    "elastic_net": (LogisticRegression(l1_ratio=0.5, solver="saga"), {"C": [0.1, 1]}),
    "svm": (SVC(probability=True), {"C": [0.5, 2]}),
    "neighbours": (KNeighborsClassifier(), {"n_neighbors": [5, 11, 21]}),
    "naive_bayes": (GaussianNB(), {}),
    "random_forest": (RandomForestClassifier(), TREES | {"max_depth": [None, 8]}),
    "extra_trees": (ExtraTreesClassifier(), TREES),
    "gradient_boosting": (
        GradientBoostingClassifier(),
        {"n_estimators": [100, 200], "learning_rate": [0.05, 0.1]},
    ),
    "xgboost": (XGBClassifier(n_jobs=1), TREES | {"max_depth": [3, 6], "learning_rate": [0.05, 0.1]}),
    "lightgbm": (LGBMClassifier(n_jobs=1, verbose=-1), TREES | {"num_leaves": [15, 31]}),
    "catboost": (
        CatBoostClassifier(thread_count=1, verbose=False, allow_writing_files=False),
        {"iterations": [200, 400], "depth": [4, 6]},
    ),
    "perceptron": (
        MLPClassifier(max_iter=500),
        {"hidden_layer_sizes": [(64,), (64, 32)], "alpha": [1e-4, 1e-3]},
    ),
}


def paper_panel(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Column numbers of the paper's 50 consensus genes."""
    information = mutual_info_classif(X, y, random_state=0)
    ridge = LogisticRegression(max_iter=1000).fit(scale(X), y)
    lasso = LogisticRegression(C=0.5, l1_ratio=1, solver="liblinear", random_state=0).fit(scale(X), y)
    votes = (lasso.coef_[0] != 0).astype(int)
    for scores in (information, f_classif(X, y)[0], np.abs(ridge.coef_[0])):
        votes[np.argsort(-scores)[:50]] += 1
    order = np.argsort(-(votes + information / information.max()))
    return (order[votes[order] >= 2] if np.sum(votes >= 2) >= 10 else order)[:50]


def paper_fold(X: np.ndarray, y: np.ndarray, fold: Split) -> pd.DataFrame:
    """`auroc` and `seconds` of each algorithm on one outer fold."""
    train, test = fold
    started = time.process_time()
    X = X[:, paper_panel(X[train], y[train])]
    rows = {"panel": (np.nan, time.process_time() - started)}
    for name, (model, grid) in GRIDS.items():
        started = time.process_time()
        if name not in ("neighbours", "naive_bayes"):
            model.set_params(random_state=42)
        steps = Pipeline([("scale", StandardScaler()), ("model", model)])
        search = GridSearchCV(steps, {f"model__{k}": v for k, v in grid.items()}, scoring="roc_auc", cv=3)
        probability = search.fit(X[train], y[train]).predict_proba(X[test])[:, 1]
        rows[name] = (roc_auc_score(y[test], probability), time.process_time() - started)
    return pd.DataFrame.from_dict(rows, orient="index", columns=["auroc", "seconds"])


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--repeats", default=3, show_default=True, help="Repeats of the five outer folds.")
def main(folder: Path, repeats: int) -> None:
    labels = read_labels(folder / "samples.tsv").query("label != ''")["label"]
    logs = relative_log(read_expression(folder / "expression.parquet").loc[labels.index])
    y, patients = pd.factorize(labels, sort=True)[0], labels.index.to_numpy()
    settings = PdacStudy(n_repeats=repeats)
    screened = logs[logs.var().nlargest(settings.n_variable).index].to_numpy()
    theirs, ours, seconds = [], [], 0.0
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        # Taking turns fold by fold shares any change in the machine's load.
        for fold in tqdm(outer_folds(y, patients, settings), disable=None):
            theirs.append(paper_fold(screened, y, fold))
            started = time.process_time()
            ours.append(run_benchmark(logs, y, patients, [fold], settings).scores)
            seconds += time.process_time() - started
    paper = pd.concat(theirs).groupby(level=0, sort=False).agg({"seconds": "sum", "auroc": "mean"})
    table = paper.add_prefix("paper_").assign(
        tumorlens_auroc=pd.concat(ours).groupby("model")["auroc"].mean()
    )
    total = paper["seconds"].sum()
    print(table.round(3).to_string())
    print(
        "Mean AUROC: paper {:.3f}, tumorlens {:.3f}".format(*table[["paper_auroc", "tumorlens_auroc"]].mean())
    )
    print(f"CPU seconds: paper {total:.1f}, tumorlens {seconds:.1f}, {total / seconds:.1f} times faster")


if __name__ == "__main__":
    main()
