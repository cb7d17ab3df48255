"""The study's figures, by the names of their datasets."""

import pandas as pd
from matplotlib.figure import Figure

from tumorlens.evaluation.metrics import confusion_table
from tumorlens.model.cohort import is_simulated
from tumorlens.reporting.figures.classification import (
    class_outcomes,
    confusion_figure,
    reliability_figure,
    roc_pr_figure,
)
from tumorlens.reporting.figures.comparison import bars_figure, curves_figure, loss_figure, radar_figure
from tumorlens.reporting.figures.embedding import embedding_figure
from tumorlens.reporting.study import plain_name
from tumorlens.studies.hpaae.models import HPAAE
from tumorlens.studies.hpaae.perturbations import MISSING, NOISE, ZEROS
from tumorlens.studies.hpaae.summary import HOLD_OUT, STRICT, by_first_level, section

HEADLINE = ["accuracy", "macro_f1", "weighted_f1", "macro_auroc", "macro_auprc"]
LEVEL_NAMES = {NOISE: "Noise (gene SDs)", ZEROS: "Share of genes", MISSING: "Share of genes"}


def draw_figures(
    labels: pd.DataFrame,
    scores: pd.DataFrame,
    out_of_fold: pd.DataFrame,
    histories: pd.DataFrame,
    embedding: pd.DataFrame,
    robustness: pd.DataFrame,
) -> dict[str, Figure]:
    """From the stored tables. Each figure of simulated data says so."""
    title = "Simulated data" if is_simulated(labels.index) else ""
    y, models = labels["label"], by_first_level(out_of_fold)
    outcomes = class_outcomes(y, models[HPAAE])
    largest = {name: outcomes[name] for name in y.value_counts().index[:6]}
    calls = {name: (own.idxmax(axis=1) == y, own.max(axis=1)) for name, own in models.items()}
    held = by_first_level(section(scores, HOLD_OUT, STRICT).swaplevel())
    headline = {plain_name(metric): held[metric] for metric in HEADLINE}
    spaces = by_first_level(embedding)
    losses = histories.rename(columns={"train_loss": "training", "val_loss": "validation"})
    losses = losses.reindex(columns=["training", "validation"])
    is_batch = ~robustness["experiment"].isin(LEVEL_NAMES)
    batch = curves_figure(_accuracy_curves(robustness[is_batch]), "Accuracy", title, columns=2)
    # One scale, so that panels before and after ComBat compare at a glance.
    lowest = min(ax.get_ylim()[0] for ax in batch.axes)
    for ax in batch.axes:
        ax.set_ylim(lowest, 1.02)
    return {
        "comparison": bars_figure(dict(list(headline.items())[:4]), title),
        "radar": radar_figure(pd.DataFrame({name: own["value"] for name, own in headline.items()}), title),
        "confusion": confusion_figure(confusion_table(y, models[HPAAE].idxmax(axis=1)), title),
        "curves": roc_pr_figure(outcomes, title),
        "reliability": reliability_figure(calls, title),
        "class_reliability": reliability_figure(largest, title),
        "loss": loss_figure(by_first_level(losses), title),
        "tsne": embedding_figure(spaces, y[spaces["Latent"].index], title),
        "noise": curves_figure(_accuracy_curves(robustness[~is_batch]), "Accuracy", title),
        "batch": batch,
    }


def _accuracy_curves(robustness: pd.DataFrame) -> dict[str, pd.DataFrame]:
    tables = {}
    for experiment, rows in by_first_level(robustness.set_index(["experiment", "model", "level"])).items():
        lines = {
            model + end: own[f"accuracy{end}"]
            for model, own in by_first_level(rows).items()
            for end in ("", "_low", "_high")
        }
        tables[experiment] = pd.DataFrame(lines).rename_axis(LEVEL_NAMES.get(experiment, "Effect (gene SDs)"))
    return tables
