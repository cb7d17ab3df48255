"""Measure the stacking ensemble. FOLDER holds expression.parquet and samples.tsv.

python -m tumorlens.benchmarks stacking accuracy $DATA/panels/kinome_560 --task five_types
"""

import resource
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click
import numpy as np
import pandas as pd
import torch
from scipy.stats import spearmanr
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import f_classif, mutual_info_classif
from sklearn.model_selection import GridSearchCV, cross_val_predict, train_test_split
from sklearn.svm import SVC
from xgboost import XGBClassifier

from tumorlens.evaluation.crossval import class_probabilities
from tumorlens.evaluation.metrics import score
from tumorlens.evaluation.paired import friedman_test
from tumorlens.evaluation.splits import hold_out
from tumorlens.formats.expression import read_samples
from tumorlens.formats.labels import read_labels
from tumorlens.methods.stacking.estimator import StackingClassifier
from tumorlens.methods.stacking.features import Features
from tumorlens.methods.stacking.meta import MetaLearner
from tumorlens.model.cohort import labelled_cohort
from tumorlens.studies.stacking.comparison import compare, task_labels
from tumorlens.studies.stacking.report import render_report
from tumorlens.studies.stacking.settings import Comparator, StackingStudy, Task
from tumorlens.studies.stacking.summary import METRICS, by, differences, summarise, summarise_tasks
from tumorlens.transforms.gene_filters import AnovaFilter, CorrelationFilter, MutualInformationFilter
from tumorlens.transforms.outliers import SpearmanScreen

# The paper's own grids are in a supplement. These are the smallest that search two settings, and the
# boosters try only some genes at a split, so the paper's time is if anything understated.
GRIDS: list[tuple[Any, dict[str, list[Any]]]] = [
    (RandomForestClassifier(random_state=0), {"n_estimators": [100, 200], "max_depth": [10, None]}),
    (
        GradientBoostingClassifier(max_features="sqrt", random_state=0),
        {"n_estimators": [50, 100], "learning_rate": [0.05, 0.1]},
    ),
    (XGBClassifier(colsample_bytree=0.3, max_bin=64), {"max_depth": [3, 6], "learning_rate": [0.1, 0.3]}),
    (SVC(), {"C": [1, 10], "kernel": ["linear", "rbf"]}),
]
# The defaults were chosen by cross-validation inside the 80% of each task that this seed draws.
DEVELOPMENT_SEED = 100

folder_argument = click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))


def read_cohort(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    return labelled_cohort(read_samples([folder / "expression.parquet"]), read_labels(folder / "samples.tsv"))


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    started = time.process_time()
    return function(*arguments), time.process_time() - started


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@folder_argument
@click.option("--task", type=click.Choice(get_args(Task)), default="all_types", show_default=True)
@click.option("--repeats", default=2, show_default=True, help="Repeats of the five folds.")
@click.option("--trials", type=int, help="Optuna trials, if not the default.")
@click.option("--comparator", "comparators", type=click.Choice(get_args(Comparator)), multiple=True)
@click.option(
    "--curve-share", "curve_shares", type=float, multiple=True, help="A point of the learning curve."
)
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="For the report and its tables."
)
def accuracy(folder: Path, task: Task, repeats: int, out: Path | None, **options: Any) -> None:
    """Cross-validate the default ensemble beside its base models and the other combiners."""
    X, labels = read_cohort(folder)
    study = StackingStudy(tasks=[task], n_folds=5, n_repeats=repeats, **options)
    tables, seconds = timed(compare, X, labels, StackingClassifier(), study)
    calls = tables.calls
    if out:
        out.mkdir(parents=True, exist_ok=True)
        for name, table in tables._asdict().items():
            table.to_parquet(out / f"{name}.parquet")
        page = render_report(tables, summarise_tasks(calls), study, simulated=False)
        (out / "report.html").write_text(page, encoding="utf-8")
    print(f"{seconds:.0f} CPU seconds\n{summarise(calls).round(4).to_string()}")
    if task == "shuffled_labels":
        print(f"Largest class: {calls['label'].value_counts(normalize=True).max():.4f}")
        return
    for metric in METRICS:
        print(f"\n{metric}, Friedman p = {friedman_test(by(calls, metric, 'split'))['p']:.2g}")
        print(differences(calls, metric, study.n_folds).round(4).to_string())
    y = task_labels(task, labels, study.seed)["label"]
    _, unseen = train_test_split(y.index, test_size=0.2, stratify=y, random_state=DEVELOPMENT_SEED)
    print("\nThe fifth of the samples that had no part in choosing the defaults")
    print(summarise(calls[calls["sample_id"].isin(unseen)]).iloc[:, :4].round(4).to_string())


def paper_recipe(X: pd.DataFrame, y: pd.Series, test: pd.DataFrame) -> pd.DataFrame:
    """Ten-fold grid searches in scikit-learn, given this project's quick filters and meta-learner."""
    codes, classes = pd.factorize(y, sort=True)
    features = Features.fit(X, codes, StackingClassifier().selection.choose(X, codes, 0)[0], 0)
    x, x_test = (features.transform(part, np.float32).standard for part in (X, test))
    out_of_fold: list[np.ndarray] = []
    held: list[np.ndarray] = []
    for model, grid in GRIDS:
        best = GridSearchCV(model, grid, cv=10).fit(x, codes).best_estimator_
        method = "decision_function" if isinstance(best, SVC) else "predict_proba"
        scores = cross_val_predict(best, x, codes, cv=5, method=method), getattr(best, method)(x_test)
        for kept, values in zip((out_of_fold, held), scores, strict=True):
            kept.append(values if isinstance(best, SVC) else np.log(values + 1e-3))
    network = MetaLearner("attention", 8, 2, 8, 0).fit(np.stack(out_of_fold, axis=1), codes)
    logits = network(torch.from_numpy(np.stack(held, axis=1)))
    return pd.DataFrame(logits.softmax(dim=1).numpy(), test.index, classes)


def default_recipe(X: pd.DataFrame, y: pd.Series, test: pd.DataFrame) -> pd.DataFrame:
    return class_probabilities(StackingClassifier().fit(X, y), test)


@main.command()
@folder_argument
def grid(folder: Path) -> None:
    """Time default training beside the paper's grid search, on an 80/20 split of the five types."""
    X, labels = read_cohort(folder)
    labels = task_labels("five_types", labels, 0)
    X, y = X.loc[labels.index], labels["label"]
    train, test = hold_out(y, labels["patient"], 0.2)
    rows = {}
    for name, recipe in {"tumorlens": default_recipe, "paper": paper_recipe}.items():
        probabilities, seconds = timed(recipe, X.iloc[train], y.iloc[train], X.iloc[test])
        scores = score(y.iloc[test], probabilities)
        rows[name] = {"cpu_seconds": seconds, **{metric: scores[metric] for metric in METRICS}}
    print(f"{len(test)} test samples\n{pd.DataFrame(rows).T.round(4)}")
    print(f"{rows['paper']['cpu_seconds'] / rows['tumorlens']['cpu_seconds']:.1f} times faster")


@main.command()
@click.option("--samples", default=10_000, show_default=True)
@click.option("--genes", default=20_000, show_default=True)
@click.option("--compare", "side_by_side", is_flag=True, help="Also time the usual library calls.")
def filters(samples: int, genes: int, side_by_side: bool) -> None:
    """Time the preprocessing on a random matrix of 33 classes, in which every gene passes every filter."""
    rng = np.random.default_rng(0)
    y = rng.integers(33, size=samples)
    values = rng.standard_normal((samples, genes), dtype=np.float32)
    for code in range(33):
        values[y == code] += rng.standard_normal(genes, dtype=np.float32)
    X = pd.DataFrame(np.exp(values, out=values), columns=[f"G{gene}" for gene in range(genes)], copy=False)
    if side_by_side:
        steps: dict[str, tuple[Any, Callable[[], Any]]] = {
            "ANOVA": (AnovaFilter(), lambda: f_classif(X, y)),
            "mutual information": (MutualInformationFilter(), lambda: mutual_info_classif(X, y)),
            "correlation": (CorrelationFilter(), lambda: np.corrcoef(X, rowvar=False)),
            "Spearman screen": (SpearmanScreen(), lambda: spearmanr(X, axis=1)),
        }
        for name, (ours, theirs) in steps.items():
            print(f"{name}: {timed(ours.fit, X, y)[1]:.2f} CPU s, library {timed(theirs)[1]:.2f}")
        return
    (kept, _), seconds = timed(StackingClassifier().selection.choose, X, y, 0)
    print(f"All gene filters: {seconds:.1f} CPU s, {len(kept):,} genes kept")
    print(f"Spearman screen on all genes: {timed(SpearmanScreen().fit, X)[1]:.1f} CPU s")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"Peak memory: {peak:.1f} GiB, of which the matrix is {values.nbytes / 2**30:.1f}")


if __name__ == "__main__":
    main()
