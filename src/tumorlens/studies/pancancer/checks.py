"""Measurements of the pan-cancer model. Each gives rates with 95% intervals; COAD and READ count as one."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import pandas as pd
from annotated_types import Ge

from tumorlens.compute.tasks import run_parallel
from tumorlens.errors import InputError
from tumorlens.evaluation.baseline import LogisticBaseline
from tumorlens.evaluation.classes import NORMAL, same_class, truth_mask
from tumorlens.evaluation.splits import hold_out
from tumorlens.formats.samples import Samples
from tumorlens.methods.registry import make_estimator
from tumorlens.model.evaluate import judge, rate, summarise
from tumorlens.model.model import Model
from tumorlens.studies.pancancer.atlas import Atlas
from tumorlens.studies.pancancer.recipe import Fitted, Recipe, Reference, fit
from tumorlens.studies.settings import StudySettings
from tumorlens.transforms.mixing import dilute

LIVER_COHORTS = ["LIHC", "CHOL"]


class Study(StudySettings):
    """conf/base/parameters_pancancer.yml describes each setting."""

    left_out: list[str]
    left_out_per_type: Annotated[int, Ge(10)]
    hpaae: dict[str, Any]


def cases(model: Model, X: pd.DataFrame, truth: pd.Series) -> pd.DataFrame:
    samples = Samples(X, pd.DataFrame({"problem": ""}, X.index))
    return judge(model.predict(samples).set_index("sample_id"), truth, model.classes)


def on_outside(fitted: Fitted, reference: Reference, recipe: Recipe) -> Model:
    held = reference.outside_tumours(recipe, fitted.estimator.classes_)
    return fitted.calibrated(reference.outside.loc[held.index], held["label"], "outside cohorts")


def outside_table(fitted: Fitted, reference: Reference, recipe: Recipe) -> pd.DataFrame:
    """Each outside cohort, with temperature, sets, confidence and novelty fitted on the other cohorts."""
    tumours, parts = reference.outside_tumours(recipe, fitted.estimator.classes_), {}
    for cohort, own in tumours.groupby("cohort"):
        if len(own) == len(tumours):
            raise InputError(
                "The study needs two or more outside cohorts. Add --tags model to fit the model alone."
            )
        others = replace(reference, outside_labels=tumours.drop(own.index))
        parts[cohort] = cases(
            on_outside(fitted, others, recipe), reference.outside.loc[own.index], own["label"]
        )
    pooled = pd.concat(parts.values())
    table = pd.concat(
        {name: summarise(part) for name, part in {"all": pooled, **parts}.items()}, names=["cohort"]
    )
    table.loc[("all", "unknown_or_normal"), :] = rate(
        (pooled["status"] == "unknown") | (pooled["label"] == NORMAL)
    )
    return table.astype({"n": int}).drop("refused", level="metric").reset_index()


def comparison_table(fitted: Fitted, reference: Reference, recipe: Recipe, study: Study) -> pd.DataFrame:
    """Top-1 accuracy on the outside tumours of simpler and of richer models."""
    held = reference.outside_tumours(recipe, fitted.estimator.classes_)
    X, genes = reference.outside.loc[held.index], fitted.estimator.genes_
    medians = Atlas.build(reference.X, reference.labels, reference.profiles).quantile("median")[genes]
    nearest = [medians.corrwith(row, axis=1, method="spearman").idxmax() for _, row in X[genes].iterrows()]
    real = LogisticBaseline(C=0.1).fit(reference.X[genes], reference.labels["label"])
    ridge = LogisticBaseline(C=0.005).fit(fitted.X[::3], fitted.y[::3])
    calls = {
        "pancancer": fitted.estimator.predict(X),
        "nearest profile (Spearman)": nearest,
        "logistic regression, real samples only": real.predict(X),
        "logistic regression, a third of the drawn samples": ridge.predict(X),
        "H-PAAE, same drawn samples": make_estimator("hpaae", study.hpaae).fit(fitted.X, fitted.y).predict(X),
    }
    classes = fitted.estimator.classes_
    right = truth_mask(held["label"], classes) @ same_class(classes)
    return _table({name: (right & truth_mask(called, classes)).any(axis=1) for name, called in calls.items()})


def negatives_table(model: Model, reference: Reference, recipe: Recipe) -> pd.DataFrame:
    """Inputs that must get no confident tumour call, and the cost of missing genes."""
    labels, X = reference.outside_labels, reference.outside
    every = cases(model, X, labels["label"])
    tumours = reference.outside_tumours(recipe, model.classes)
    known = X.loc[tumours.index, model.genes]
    rng = np.random.default_rng(recipe.seed)
    shuffled = pd.DataFrame(rng.permuted(known.to_numpy(), axis=1), known.index, known.columns)
    normal, damaged = every[labels["label"] == NORMAL], every[labels["cohort"].isin(recipe.damaged)]
    # Of the genes that each sample has, so a sample that lacked many already may be refused.
    halved = [cases(model, known.mask(rng.random(known.shape) < 0.5), tumours["label"]) for _ in range(10)]
    thinned = pd.concat(halved)
    table = _table(
        {
            "outside normal tissue: no confident tumour call": ~_confident_tumour(normal),
            "outside normal tissue: called NORMAL": normal["correct"],
            "types outside TCGA: no confident tumour call": ~_confident_tumour(every[~every["known"]]),
            "shuffled genes: unknown": cases(model, shuffled, tumours["label"])["status"] == "unknown",
            "damaged cohorts: confident and wrong": (damaged["status"] == "confident") & ~damaged["correct"],
            "outside tumours: right, all genes": every.loc[tumours.index, "correct"],
        }
    )
    right = thinned["correct"].groupby(level=0).mean()
    table.loc["outside tumours: right, half the genes (10 draws)"] = rate(right)
    table.loc["outside tumours: refused, half the genes (10 draws)"] = rate(
        (~thinned["scored"]).groupby(level=0).mean()
    )
    return table


def kept_apart_tables(reference: Reference, recipe: Recipe) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Refit without 30% of the TCGA patients. Score them, and dilute outside tumours with their livers."""
    kept, apart = hold_out(reference.labels["label"], reference.labels["patient"], 0.3, recipe.seed + 1)
    model = on_outside(fit(reference.keeping(kept), recipe), reference, recipe)
    unseen = reference.keeping(apart)
    scored = cases(model, unseen.X, unseen.labels["label"])
    normal = unseen.labels["label"] == NORMAL
    livers = unseen.X[normal & unseen.labels["tissue"].isin(LIVER_COHORTS)]

    tumours = reference.outside_tumours(recipe, model.classes)
    X = reference.outside.loc[tumours.index]
    liver = livers.reindex(columns=X.columns).to_numpy()[np.arange(len(X)) % len(livers)]
    diluted = {
        share: cases(
            model, pd.DataFrame(dilute(X.to_numpy(), liver, 1 - share), X.index, X.columns), tumours["label"]
        )
        for share in (1.0, 0.75, 0.5, 0.35, 0.25, 0.1)
    }
    half = diluted[0.5]
    rates = {
        "TCGA tumours kept apart: right": scored["correct"][~normal],
        "TCGA normals kept apart: no confident tumour call": ~_confident_tumour(scored[normal]),
        "TCGA normals kept apart: called NORMAL": scored["correct"][normal],
        "half normal liver: confident LIHC or CHOL": _confident_tumour(half)
        & half["label"].isin(LIVER_COHORTS),
        "half normal liver: right": half["correct"],
    }
    curve = _table({share: part["correct"] for share, part in diluted.items()})
    return _table(rates), curve.rename_axis("share of the original sample")


def left_out_table(reference: Reference, recipe: Recipe, study: Study) -> pd.DataFrame:
    """Refit without one type at a time, and see what its real tumours are called."""
    smaller = recipe.model_copy(
        update={"synthesis": recipe.synthesis.model_copy(update={"per_type": study.left_out_per_type})}
    )
    tasks = [(reference, recipe, smaller, name) for name in study.left_out]
    parts = dict(zip(study.left_out, run_parallel(_leave_out, tasks, "Leaving types out"), strict=True))
    parts["all"] = pd.concat(parts.values())
    table = _table({name: ~_confident_tumour(part) for name, part in parts.items()}).rename_axis("type")
    return table.assign(
        unknown=[(part["status"] == "unknown").mean() for part in parts.values()],
        commonest_call=[part["label"].mode()[0] if name != "all" else "" for name, part in parts.items()],
    )


def _leave_out(reference: Reference, recipe: Recipe, smaller: Recipe, name: str) -> pd.DataFrame:
    own = reference.labels[reference.labels["label"] == name].drop_duplicates("patient").head(40)
    model = on_outside(fit(reference.without_type(name), smaller), reference, recipe)
    return cases(model, reference.X.loc[own.index], own["label"])


def _confident_tumour(scored: pd.DataFrame) -> pd.Series:
    return (scored["status"] == "confident") & (scored["label"] != NORMAL)


def _table(outcomes: dict[Any, Any]) -> pd.DataFrame:
    rows = {name: rate(hits) for name, hits in outcomes.items() if len(hits)}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("measure")
