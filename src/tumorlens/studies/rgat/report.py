"""The R-GAT study's summary table, figures and page."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tumorlens.evaluation.metrics import confusion_table
from tumorlens.evaluation.paired import corrected_t_test
from tumorlens.model.cohort import is_simulated
from tumorlens.reporting.figures.classification import confusion_figure
from tumorlens.reporting.figures.comparison import bars_figure, loss_figure
from tumorlens.reporting.study import Blocks, Picture, Section, Table, render_study
from tumorlens.studies.rgat.comparison import REFERENCE, RGAT
from tumorlens.studies.rgat.settings import RgatStudy


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """A row a model: mean scores, and 95% intervals for macro-F1 and for R-GAT's lead on the same folds."""
    scores = scores[scores["not_run"] == ""].set_index(["repeat", "fold"])
    overlap = 1 / scores.index.get_level_values("fold").max()
    rows = []
    for (family, model), runs in scores.groupby(["family", "model"], sort=False):
        f1 = runs["macro_f1"]
        peers = scores[
            (scores["family"] == ("masked" if family == "masked" else "main")) & (scores["model"] == RGAT)
        ]
        own = corrected_t_test(f1, np.zeros(len(f1)), overlap)
        lead = corrected_t_test(peers["macro_f1"][f1.index], f1, overlap)
        lead = dict.fromkeys(lead, np.nan) if model == RGAT else lead
        rows.append({
            "family": family, "model": model, "folds": len(runs),
            "macro_f1": f1.mean(), "macro_f1_low": max(own["low"], 0), "macro_f1_high": min(own["high"], 1),
            "lead": lead["difference"], "lead_low": lead["low"], "lead_high": lead["high"],
            **runs[["macro_precision", "macro_recall", "accuracy", "seconds"]].mean(),
        })  # fmt: skip
    return pd.DataFrame(rows)


def draw_figures(summary: pd.DataFrame, calls: pd.DataFrame, histories: pd.DataFrame) -> tuple[Figure, ...]:
    """The comparison, the confusion matrix and the loss curves. The last two are of the first seed."""
    ranked = summary.sort_values("macro_f1", ascending=False, kind="stable")
    best = ranked[ranked["family"].isin(["classical", "neural", "transformer"])].drop_duplicates("family")
    bars = pd.concat([summary[summary["family"].isin(["main", "ablation"])], best]).set_index("model")
    bars = bars.rename(columns={"macro_f1": "value", "macro_f1_low": "low", "macro_f1_high": "high"})
    calls = calls[calls["repeat"] == 0]
    losses = (
        histories[histories["repeat"] == 0]
        .set_index("epoch")
        .reindex(columns=["fold", "train_loss", "val_loss"])
    )
    losses = losses.rename(columns={"train_loss": "Training", "val_loss": "Validation"})
    curves = {f"Fold {fold + 1}": rows.drop(columns="fold") for fold, rows in losses.groupby("fold")}
    return (
        bars_figure({"Macro-F1": bars.rename(index=_spoken)}),
        confusion_figure(confusion_table(calls["label"], calls["call"])),
        loss_figure(curves or {"No training": losses.drop(columns="fold")}),
    )


def _spoken(name: str) -> str:
    return name if "/" in name else name.replace("_", " ")


def render_report(
    scores: pd.DataFrame,
    summary: pd.DataFrame,
    calls: pd.DataFrame,
    fresh: pd.DataFrame,
    study: RgatStudy,
    comparison: bytes,
    confusion: bytes,
    losses: bytes,
) -> str:
    def table(caption: str, *families: str) -> Blocks:
        rows = summary[summary["family"].isin(families)].drop(columns="family").round(3)
        rows = rows.set_index("model").rename(index=_spoken, columns={"seconds": "CPU seconds a fold"})
        return (
            [Table(rows.rename(columns=lambda name: name.replace("lead", "R-GAT's lead")), caption)]
            if len(rows)
            else []
        )

    vectors = "the GloVe file's" if study.glove else "from Word2Vec, fitted in each fold"
    subset = (
        f", on at most about {study.transformer_texts:,} abstracts a fold" if study.transformer_texts else ""
    )
    skipped = scores[scores["not_run"] != ""].drop_duplicates("model")
    transformers = [
        *table(f"Fine-tuned for {study.transformer_epochs} epochs{subset}.", "transformer"),
        *(f"{row.model} was not run: {row.not_run}." for row in skipped.itertuples()),
    ]
    sections = [
        Section(
            "R-GAT and its ablations",
            [
                *table(
                    "Means over folds. The 95% intervals allow for shared training data.", "main", "ablation"
                ),
                Picture(comparison, "Macro-F1 with 95% intervals, beside the best baseline of each family."),
                Picture(confusion, "R-GAT's out-of-fold calls, first seed."),
                Picture(losses, "R-GAT's cross-entropy in each fold of the first seed."),
            ],
        ),
        Section("Words masked", table(f"Without any word that holds: {', '.join(study.masked)}.", "masked")),
        Section("Classical baselines", table(f"Word vectors are {vectors}.", "classical")),
        Section("Neural baselines", table(f"Trained for {study.neural_epochs} epochs.", "neural")),
        Section("Transformers", transformers or ["None was run. Name them in rgat_study.transformers."]),
        Section(
            "A new PubMed corpus",
            [Table(fresh, "The finished model. Each label is the query that found the article.")]
            if len(fresh)
            else [],
        ),
    ]
    f1 = summary[summary["family"] == "main"].set_index("model")["macro_f1"]
    return render_study(
        "R-GAT: classifying abstracts",
        [section for section in sections if section.blocks],
        simulated=is_simulated(calls["sample_id"]),
        summary=(
            f"On {calls['sample_id'].nunique():,} abstracts of {calls['label'].nunique()} classes, "
            f"R-GAT's macro-F1 is {f1[RGAT]:.3f} and the linear baseline's {f1[REFERENCE]:.3f} "
            f"({study.n_folds} folds \N{MULTIPLICATION SIGN} {study.n_seeds}; duplicates stay in one fold)."
        ),
    )
