"""Cross-validation of the ensemble beside its base models, other combiners and outside comparators."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from tumorlens.compute.tasks import run_parallel
from tumorlens.errors import InputError
from tumorlens.evaluation.baseline import LogisticBaseline
from tumorlens.evaluation.crossval import class_probabilities, fit_fold
from tumorlens.evaluation.splits import Split, hold_out, patient_folds
from tumorlens.methods.stacking.combiners import AttentionStack, CombinerName
from tumorlens.methods.stacking.estimator import StackingClassifier
from tumorlens.studies.stacking.names import ATTENTION, BASELINE, CLASSICAL, PAPER, SOFT_VOTE, TABNET, TITLES
from tumorlens.studies.stacking.settings import PAPER_RECIPE, StackingStudy, Task

FIVE_TYPES = {"STAD": "STAD", "LUAD": "LUNG", "LUSC": "LUNG", "LUNG": "LUNG", "BRCA": "BRCA"}
FIVE_TYPES |= {"CESC": "CESC", "LIHC": "LIHC"}
COMBINERS: dict[str, CombinerName] = {ATTENTION: "attention", SOFT_VOTE: "soft_vote", CLASSICAL: "logistic"}


class Tables(NamedTuple):
    """Each has a `task` column, and all but `curves` a `split` column."""

    calls: pd.DataFrame  # a row for each test sample and model
    attention: pd.DataFrame  # the share of each head's attention that each base model draws
    fits: pd.DataFrame  # genes left after each filter, and each base model's tuned settings
    curves: pd.DataFrame  # training and test accuracy by the number of training samples


def task_labels(task: Task, labels: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The rows of ``labels`` that a task uses, with the task's own classes."""
    if task == "shuffled_labels":
        return labels.assign(label=np.random.default_rng(seed).permutation(labels["label"]))
    if task == "five_types":
        labels = labels.assign(label=labels["label"].str.upper().map(FIVE_TYPES)).dropna(subset="label")
        if absent := sorted(set(FIVE_TYPES.values()) - set(labels["label"])):
            raise InputError(
                f"The five_types task needs {', '.join(absent)}, which the labels lack. "
                "Take it out of stacking_study.tasks."
            )
    return labels


def compare(
    X: pd.DataFrame, labels: pd.DataFrame, ensemble: StackingClassifier, study: StackingStudy
) -> Tables:
    """``labels`` has `label` and `patient`. Every step, tuning too, is fitted inside each training part."""
    ensemble = clone(ensemble).set_params(combiner="attention", trials=study.trials or ensemble.trials)
    tasks = {task: task_labels(task, labels, study.seed) for task in study.tasks}
    jobs = []
    for task, table in tasks.items():
        control = task == "shuffled_labels"
        folds = [
            fold
            for repeat in range(study.n_repeats)
            for fold in patient_folds(table["label"], table["patient"], study.n_folds, study.seed + repeat)
        ]
        # One split is enough to show chance, and shuffled labels are slow to fit.
        plan = study.model_copy(update={"comparators": [], "curve_shares": []}) if control else study
        cohort = X if len(table) == len(X) else X.loc[table.index]
        jobs += [
            (task, cohort, table, fold, n, ensemble, plan)
            for n, fold in enumerate(folds[: 1 if control else None])
        ]
    parts = run_parallel(_split, jobs, "Stacking study")
    return Tables(*(pd.concat(frames, ignore_index=True) for frames in zip(*parts, strict=True)))


def _split(
    task: Task,
    X: pd.DataFrame,
    labels: pd.DataFrame,
    fold: Split,
    number: int,
    ensemble: StackingClassifier,
    study: StackingStudy,
) -> Tables:
    train, test = fold
    y, patients = labels["label"].to_numpy(), labels["patient"].to_numpy()
    fit = fit_fold(ensemble, X, y, fold, patients)
    stack, held = fit.model, X.iloc[test]
    probabilities = dict(_opinions(stack, held, COMBINERS))
    for name, model in _comparators(ensemble, study):
        probabilities[name] = fit_fold(model, X, y, fold, patients).probabilities
    samples = labels[["label", "patient"]].iloc[test].assign(outlier=stack.flag_outliers(held))
    calls = pd.concat(_calls(samples, table).assign(model=name) for name, table in probabilities.items())

    points = []
    for share in [*study.curve_shares, 1.0] if number == 0 and study.curve_shares else []:
        rows = train[hold_out(y[train], patients[train], 1 - share, study.seed)[0]]
        model = stack if share == 1 else clone(ensemble).fit(X.iloc[rows], y[rows], patients[rows])
        for part, chosen in {"Training samples": rows, "Test samples": test}.items():
            for name, table in _opinions(model, X.iloc[chosen], {ATTENTION: "attention"}):
                points.append((part, name, len(rows), np.mean(table.idxmax(axis=1) == y[chosen])))
    curves = pd.DataFrame(points, columns=["part", "model", "samples", "accuracy"])

    tuned = {TITLES[name]: _describe(settings) for name, settings in stack.chosen_.items()}
    tables = (
        calls.rename_axis("sample_id").reset_index().assign(split=number),
        _attention(stack, held).assign(split=number),
        pd.DataFrame([{**stack.genes_left_, **tuned, "split": number}]),
        curves.astype({"samples": int, "accuracy": float}),
    )
    return Tables(*(table.assign(task=task) for table in tables))


def _opinions(
    stack: StackingClassifier, X: pd.DataFrame, combiners: dict[str, CombinerName]
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Probabilities from each combiner, then from each base model at its out-of-fold temperature."""
    for name, combiner in combiners.items():
        yield (
            name,
            class_probabilities(stack if combiner == stack.combiner else stack.with_combiner(combiner), X),
        )
    each = stack.network_.calibrated(stack.base_scores(X)).exp().unbind(dim=1)
    for name, values in zip(stack.models_, each, strict=True):
        yield TITLES[name], pd.DataFrame(values.numpy(), X.index, stack.classes_)


def _comparators(ensemble: StackingClassifier, study: StackingStudy) -> Iterator[tuple[str, object]]:
    yield BASELINE, LogisticBaseline(seed=study.seed)
    if "paper" in study.comparators:
        yield PAPER, clone(ensemble).set_params(**PAPER_RECIPE)
    if "tabnet" in study.comparators:
        from tumorlens.studies.stacking.tabnet import TabNetClassifier

        yield TABNET, TabNetClassifier(ensemble.selection, seed=study.seed)


def _calls(samples: pd.DataFrame, probabilities: pd.DataFrame) -> pd.DataFrame:
    right = probabilities.columns.to_numpy() == samples[["label"]].to_numpy()
    loss = -np.log(np.maximum((probabilities * right).sum(axis=1), 1e-15))
    return samples.assign(call=probabilities.idxmax(axis=1), loss=loss)


def _attention(stack: StackingClassifier, X: pd.DataFrame) -> pd.DataFrame:
    """Attention summed over the test samples, apart for those on which the base models disagree."""
    network, scores = stack.network_, stack.base_scores(X)
    assert isinstance(network, AttentionStack)
    shares, calls = network.attention(scores).numpy(), scores.argmax(dim=2).numpy()
    agree = (calls == calls[:, :1]).all(axis=1)
    _, layers, heads, _, ranks = (range(1, size + 1) for size in shares.shape)
    index = pd.MultiIndex.from_product(
        [[True, False], layers, heads, [TITLES[name] for name in stack.models_], ranks],
        names=["agree", "layer", "head", "model", "rank"],
    )
    totals = np.stack([shares[agree].sum(axis=0), shares[~agree].sum(axis=0)])
    return pd.Series(totals.ravel(), index, name="attention").reset_index()


def _describe(settings: dict[str, object]) -> str:
    parts = (
        f"{key} {value:.4g}" if isinstance(value, float) else f"{key} {value}"
        for key, value in settings.items()
    )
    return ", ".join(parts) or "defaults"
