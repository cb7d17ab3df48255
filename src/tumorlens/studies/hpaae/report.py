"""The H-PAAE study report."""

from collections.abc import Mapping

import pandas as pd

from tumorlens.model.cohort import is_simulated
from tumorlens.reporting.study import Block, Picture, Section, Table, plain_name, render_study
from tumorlens.studies.hpaae.figures import HEADLINE
from tumorlens.studies.hpaae.models import HPAAE
from tumorlens.studies.hpaae.settings import HpaaeStudy
from tumorlens.studies.hpaae.summary import FOLDS, HOLD_OUT, STRICT, by_first_level, section
from tumorlens.studies.hpaae.tuning import best_settings

BOUNDS = {"value": "", "low": "_low", "high": "_high"}
CAPTIONS = {
    "comparison": "Scores on the held-out patients.",
    "radar": "The same scores. The centre of the chart is not zero.",
    "confusion": "H-PAAE's out-of-fold calls.",
    "curves": "H-PAAE's out-of-fold curves, one class against the rest. The weakest classes are named.",
    "reliability": "How often a call is right, against its stated probability.",
    "class_reliability": "H-PAAE's probability for each of the largest classes, against its true rate.",
    "loss": (
        "Loss on the hold-out split. The paper's recipe and the other encoders minimise squared error. "
        "By default H-PAAE adds cross-entropy, trains on perturbed samples, validates on clean cross-entropy "
        "alone, and ends on all training samples, where the validation curve stops."
    ),
    "tsne": "t-SNE of the held-out samples: linear values, normalised values, and H-PAAE's latent.",
    "noise": "Out-of-fold accuracy under noise and dropout. The networks read a flood of zeros as missing.",
    "batch": "Out-of-fold accuracy under simulated batch effects, before and after ComBat.",
}


def render_report(
    tables: Mapping[str, pd.DataFrame], figures: Mapping[str, bytes], labels: pd.DataFrame, study: HpaaeStudy
) -> str:
    """`tables` holds `scores`, `classes`, `paired`, `seeds`, `robustness` and `trials`."""
    scores = tables["scores"]
    picture = {name: Picture(figure, CAPTIONS[name]) for name, figure in figures.items()}
    folded: list[Block] = [
        f"{study.folds} folds of the whole cohort, split by patient. Scores are pooled over the folds.",
        *_model_tables(scores, FOLDS),
        *_paired(tables["paired"]),
    ]
    held: list[Block] = [
        f"{study.test_share:.0%} of the patients were held out. Other encoders follow the paper's recipe: "
        "reconstruction alone, then XGBoost on the latent.",
        *_model_tables(scores, HOLD_OUT),
        picture["comparison"],
        picture["radar"],
    ]
    classes: list[Block] = [
        Table(by_first_level(section(tables["classes"], FOLDS, STRICT))[HPAAE], "H-PAAE, out of fold."),
        picture["confusion"],
        picture["curves"],
    ]
    calibration: list[Block] = [
        "These are the classifiers' own probabilities. A saved model calibrates them further.",
        picture["reliability"],
        picture["class_reliability"],
    ]
    robustness: list[Block] = [
        "Models are trained on clean folds and tested on perturbed ones. Batches are drawn at random, "
        "and ComBat moves each batch onto the training samples. It needs a batch's mix of classes to be like "
        "theirs, and would erase the signal from a batch of one tumour type.",
        picture["noise"],
        picture["batch"],
        _worst_levels(tables["robustness"]),
    ]
    sections = [
        Section("Cross-validation", folded),
        Section("Hold-out split", held),
        Section("Classes", classes),
        Section("Calibration", calibration),
        Section("Robustness", robustness),
        Section("Training", [_seed_table(tables["seeds"]), picture["loss"], picture["tsne"]]),
        Section("Search", _search(tables["trials"], study)),
        Section("All metrics", [_all_metrics(scores)]),
    ]
    return render_study(
        "H-PAAE", sections, simulated=is_simulated(labels.index), summary=_summary(scores, labels, study)
    )


def _summary(scores: pd.DataFrame, labels: pd.DataFrame, study: HpaaeStudy) -> str:
    accuracy = by_first_level(section(scores, FOLDS, STRICT).swaplevel())["accuracy"]
    listed = "; ".join(
        f"{name} {row.value:.1%} ({row.low:.1%} to {row.high:.1%})" for name, row in accuracy.iterrows()
    )
    limit = f" Training was cut short (epoch_limit={study.epoch_limit})." if study.epoch_limit else ""
    return (
        f"{len(labels):,} samples from {labels['patient'].nunique():,} patients "
        f"in {labels['label'].nunique()} classes. Cross-validated accuracy: {listed}. "
        f"All intervals are 95%.{limit}"
    )


def _wide(parts: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Tables of `value`, `low` and `high` side by side, as the report folds them into intervals."""
    return pd.DataFrame(
        {name + end: part[key] for name, part in parts.items() for key, end in BOUNDS.items()}
    )


def _model_tables(scores: pd.DataFrame, split: str) -> list[Table]:
    tables = []
    for variant, rows in by_first_level(by_first_level(scores)[split]).items():
        metrics = by_first_level(rows.swaplevel())
        shown = ("accuracy", "macro_f1", "macro_auroc", "macro_auprc", "calibration_error")
        tables.append(Table(_wide({name: metrics[name] for name in shown}), f"Labels: {variant}."))
    return tables


def _all_metrics(scores: pd.DataFrame) -> Table:
    parts = {
        f"{split}, {variant}": by_first_level(rows)[HPAAE]
        for split, both in by_first_level(scores).items()
        for variant, rows in by_first_level(both).items()
    }
    return Table(
        _wide(parts).rename(index=plain_name), "H-PAAE. hpaae_scores_table holds these for every model."
    )


def _paired(paired: pd.DataFrame) -> list[Table]:
    if paired.empty:
        return []
    names = {"difference": "accuracy gained", "errors_avoided": "share of errors avoided", "p_holm": "p"}
    shown = paired[["difference", "low", "high", "errors_avoided", "p_holm"]].rename(columns=names)
    return [
        Table(shown, "H-PAAE against each model, paired by fold: corrected t-test, with Holm's adjustment.")
    ]


def _worst_levels(robustness: pd.DataFrame) -> Table:
    worst = robustness[robustness["level"] == robustness.groupby("experiment")["level"].transform("max")]
    shown = worst.assign(level=worst["level"].map("{:g}".format)).reset_index(drop=True)
    return Table(shown, "The strongest level of each experiment; lost is the fall from clean accuracy.")


def _seed_table(seeds: pd.DataFrame) -> Table:
    scores = seeds[HEADLINE].rename(index=str)
    table = pd.concat([scores, scores.agg(["mean", "std"]).rename(index={"std": "SD"})]).rename_axis("seed")
    return Table(table, "H-PAAE on the same hold-out split, trained from each seed.", digits=4)


def _search(trials: pd.DataFrame, study: HpaaeStudy) -> list[Block]:
    if trials.empty:
        return ["No search was run. Set hpaae_study.trials to tune the network and XGBoost."]
    best = [
        f"Best for {model}: "
        + ", ".join(
            f"hpaae.{name}={value:.3g}" for name, value in pd.json_normalize(settings).iloc[0].items()
        )
        for model, settings in best_settings(trials).items()
    ]
    method = (
        f"Optuna searched the training part of the hold-out split by {study.search_folds}-fold log loss: "
        "the network for H-PAAE, and XGBoost for the paper's recipe. "
        "The winners are the tuned rows of that split. "
        "The saved model keeps your settings; pass these to --params to adopt them."
    )
    caption = "The first trial has the untuned settings. A pruned trial's loss covers only its first folds."
    return [method, *best, Table(trials.drop(columns="settings"), caption)]
