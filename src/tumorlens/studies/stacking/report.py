"""The stacking study's page."""

from collections.abc import Iterator

import pandas as pd

from tumorlens.evaluation.metrics import confusion_table
from tumorlens.evaluation.paired import friedman_test
from tumorlens.reporting.figures.classification import confusion_figure
from tumorlens.reporting.study import Block, Picture, Section, Table, plain_name, render_study
from tumorlens.studies.stacking import figures
from tumorlens.studies.stacking.comparison import Tables
from tumorlens.studies.stacking.names import ATTENTION, BASELINE, TASKS, TITLES
from tumorlens.studies.stacking.settings import StackingStudy
from tumorlens.studies.stacking.summary import METRICS, by, differences, error_overlap


def render_report(tables: Tables, scores: pd.DataFrame, study: StackingStudy, *, simulated: bool) -> str:
    sections = []
    for task in tables.calls["task"].unique():
        calls, attention, fits, curves = (
            table[table["task"] == task].drop(columns="task") for table in tables
        )
        own = scores[scores["task"] == task].drop(columns="task").set_index("model")
        if task == "shuffled_labels":
            sections.append(Section(TASKS[task], list(_control(calls, own))))
            continue
        sections += [
            Section(f"{TASKS[task]}: scores", list(_scores(calls, own, study))),
            Section(f"{TASKS[task]}: errors", list(_errors(calls, study))),
            Section(f"{TASKS[task]}: inside the ensemble", list(_inside(attention, fits, curves))),
        ]
    repeats = "" if study.n_repeats == 1 else f", repeated {study.n_repeats} times"
    summary = (
        f"{study.n_folds}-fold cross-validation by patient{repeats}. Gene filters, tuning and the "
        "meta-learner are fitted inside each training part. Intervals are 95%."
    )
    return render_study("Transformer stacking", sections, simulated=simulated, summary=summary)


def _scores(calls: pd.DataFrame, scores: pd.DataFrame, study: StackingStudy) -> Iterator[Block]:
    yield Table(
        scores,
        f"{calls['sample_id'].nunique():,} samples of {calls['label'].nunique()} classes. The combiners "
        "share the same base models, each scaled to a temperature that was fitted out of fold.",
        digits=4,
    )
    for metric in METRICS:
        test = friedman_test(by(calls, metric, "split"))
        yield Table(
            differences(calls, metric, study.n_folds).rename(columns={"p_holm": "Holm's p"}),
            f"{plain_name(metric).capitalize()} of transformer stacking minus each other model's, with the "
            f"corrected t-test. Friedman's test of all models: statistic {test['statistic']:.1f}, "
            f"p = {test['p']:.2g}. Splits share training samples, so its p-value is too small.",
            digits=4,
        )


def _errors(calls: pd.DataFrame, study: StackingStudy) -> Iterator[Block]:
    once = calls[calls["split"] < study.n_folds]
    accuracy = by(calls, "accuracy", "split").mean()
    best = accuracy[accuracy.index.isin(TITLES.values())].idxmax()
    for name, role in {ATTENTION: "", best: ", the best base model", BASELINE: ""}.items():
        own = once[once["model"] == name]
        figure = confusion_figure(confusion_table(own["label"], own["call"]))
        yield Picture(figure, f"Calls of the first repeat: {name}{role}.")
    yield Picture(
        figures.overlap_figure(error_overlap(calls)),
        "Of the samples that either base model gets wrong, the share that both do. No combiner can mend an "
        "error that all of them make. A dash means that neither made one.",
    )
    own = once[once["model"] == ATTENTION]
    flagged = own[own["outlier"]]
    if len(flagged):
        commonest = ", ".join(f"{name} ({n})" for name, n in flagged["label"].value_counts().head(4).items())
        right = (flagged["call"] == flagged["label"]).mean()
        yield (
            f"The Spearman screen flagged {len(flagged):,} of {len(own):,} test samples, most often "
            f"{commonest}. They were scored like the rest, and {right:.1%} were right."
        )


def _inside(attention: pd.DataFrame, fits: pd.DataFrame, curves: pd.DataFrame) -> Iterator[Block]:
    yield Picture(
        figures.attention_figure(attention[attention["split"] == 0]),
        "What each head attends to in the first split's test samples, in per cent: by base model above, "
        "and by the class that a token speaks of below. Equal shares mean that the head only averages.",
    )
    if len(curves):
        yield Picture(figures.learning_figure(curves), "Learning curves on the first split.")
    fits = fits.dropna(axis=1, how="all").assign(split=fits["split"] + 1).set_index("split")
    yield Table(fits.select_dtypes("number"), "Genes left after each filter.")
    yield Table(fits.select_dtypes("object"), "The settings that tuning chose.")


def _control(calls: pd.DataFrame, scores: pd.DataFrame) -> Iterator[Block]:
    shares = calls["label"].value_counts(normalize=True)
    yield (
        "With the labels shuffled there is nothing to learn, so a score above chance would show a leak. "
        f"Always naming the largest class would score {shares.max():.4f}, and guessing in proportion to the "
        f"classes {(shares**2).sum():.4f}."
    )
    yield Table(scores.filter(regex="accuracy|log_loss"), "One split.", digits=4)
