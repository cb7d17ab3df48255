"""The PDAC study's report."""

import pandas as pd

from tumorlens.methods.pdac.algorithms import ALGORITHMS
from tumorlens.reporting.figures.classification import reliability_figure, roc_pr_figure
from tumorlens.reporting.study import Blocks, Picture, Section, Table, render_study
from tumorlens.studies.pdac import figures
from tumorlens.studies.pdac.cohorts import Cohorts, describe
from tumorlens.studies.pdac.nested import summarise
from tumorlens.studies.pdac.outcomes import hazard_table
from tumorlens.studies.pdac.settings import PdacStudy
from tumorlens.studies.pdac.study import BASELINE, DEFAULT, External, PdacResults
from tumorlens.studies.pdac.transfer import ENSEMBLE, ISOTONIC, NAIVE, RAW, SINGLE
from tumorlens.studies.pdac.tripod import tripod_table

HEADLINE = {
    DEFAULT: (DEFAULT, SINGLE, RAW),
    BASELINE: (BASELINE, SINGLE, RAW),
    "paper's ensemble": (ENSEMBLE, NAIVE, RAW),
}


def _metrics(scores: pd.DataFrame, *names: str) -> pd.DataFrame:
    return scores[[f"{name}{end}" for name in names for end in ("", "_low", "_high")]]


def _cohorts(cohorts: Cohorts, flow: pd.DataFrame, results: PdacResults) -> Blocks:
    blocks: Blocks = [
        Table(flow, "Samples kept, and those left out under the first rule that they failed."),
        Table(
            describe(cohorts),
            "The margin is the gap between Moffitt's two scores; under 0.5 is borderline.",
            2,
        ),
    ]
    if results.purist is not None:
        blocks += [
            "Moffitt's basal-like class is about twice the size of PurIST's, so the two often differ.",
            Table(
                results.purist, "Agreement with PurIST. Spearman's correlation is between the two scores.", 2
            ),
        ]
    return blocks


def _benchmark(cohorts: Cohorts, results: PdacResults, settings: PdacStudy) -> Blocks:
    means, tests = summarise(results.fold_scores, settings.n_folds)
    skipped = [name for name in ALGORITHMS if name not in means.index]
    return [
        f"{settings.n_repeats} x {settings.n_folds} folds of the discovery cohort. Imputation, the "
        "variance screen, the consensus panel and the search are redone in each. AUPRC and F1 are for "
        f"{cohorts.classes[1]}. '{DEFAULT}' is the model that this pipeline saves."
        + (f" Not run: {', '.join(skipped)}." if skipped else ""),
        Picture(figures.folds_figure(results.fold_scores, means.index), "AUROC by model, best mean first."),
        Table(means, "Means over the folds. The interval allows for the overlap between training sets."),
        Table(
            tests,
            "AUROC differences by the corrected t-test and Wilcoxon's test, each with Holm's adjustment.",
        ),
    ]


def _external(cohorts: Cohorts, external: External, top: list[str]) -> Blocks:
    shown = {name: key for name, key in HEADLINE.items() if key in external.probabilities}
    chosen = external.probabilities[list(shown.values())].set_axis(list(shown), axis=1)
    by_cohort = {
        name: (cohorts.y[rows], chosen.loc[cohorts.X.index[rows]].dropna(axis=1))
        for name, rows in cohorts.external()
    }
    blocks: Blocks = [
        f"The ensemble is the mean of the three best algorithms: {', '.join(top)}. Only 'single sample' "
        "can serve one patient. 'naive' takes z-scores within the external cohort, and CORAL and ComBat also "
        "need all of it.",
        Picture(figures.decision_figure(by_cohort), f"Decision curves for calling {cohorts.classes[1]}."),
    ]
    for cohort, (y, table) in by_cohort.items():
        outcomes = {name: (y == 1, table[name]) for name in table}
        if y.min() != y.max():
            blocks.append(Picture(roc_pr_figure(outcomes), f"{cohort}: discrimination."))
        scores = external.scores.xs(cohort)
        raw, mapped = (scores.xs(kind, level="recalibration") for kind in (RAW, ISOTONIC))
        calibration = ("brier", "calibration_error", "calibration_slope")
        blocks += [
            Picture(
                reliability_figure(outcomes, n_bins=5), f"{cohort}: calibration, in bins of equal width."
            ),
            Table(_metrics(raw, "auroc", "auprc", "f1", "balanced_accuracy"), f"{cohort}: discrimination."),
            Table(
                _metrics(raw, *calibration),
                f"{cohort}: calibration, in deciles. A slope under 1 is overconfident.",
            ),
            Table(
                _metrics(mapped, "auroc", *calibration),
                f"{cohort}: after isotonic recalibration on discovery.",
            ),
        ]
    if len(external.delong):
        blocks.append(Table(external.delong, f"DeLong's test: the AUROC of {DEFAULT} minus each other's."))
    return blocks


def _circularity(results: PdacResults) -> Blocks:
    blocks: Blocks = [
        "Moffitt labels come from the same expression values that the models read. These checks bound that.",
        Table(results.overlap, "Each panel's overlap with Moffitt's signature.", 2),
        Table(results.frequency.head(30), "The genes that the consensus chose most often.", 2),
    ]
    if results.external is not None:
        refit = _metrics(results.external.without_signature, "auroc", "balanced_accuracy")
        blocks += [
            Table(results.external.agreement, "Agreement between the models' calls on external samples.", 2),
            Table(
                refit.droplevel("recalibration"),
                "External scores after a refit without the signature's genes.",
            ),
        ]
    return blocks


def _survival(cohorts: Cohorts, patients: pd.DataFrame) -> Blocks:
    if patients.empty:
        return ["No sample has both os_months and os_event, so survival was not analysed."]
    exposed = cohorts.classes[0]
    return [
        f"Survival by the call of {DEFAULT}, for one sample a patient. Discovery calls are cross-validated.",
        Picture(figures.survival_figure(patients, cohorts.classes), "Kaplan-Meier curves with 95% bands."),
        Table(hazard_table(patients, exposed), f"Cox hazard ratios of death for a call of {exposed}."),
    ]


def _summary(results: PdacResults) -> str:
    auroc = results.fold_scores.groupby("model")["auroc"].mean()
    text = f"Cross-validated AUROC is {auroc[DEFAULT]:.3f}, against {auroc[BASELINE]:.3f} for the {BASELINE}."
    if results.external is None:
        return text
    scores = results.external.scores.xs(DEFAULT, level="model")
    parts = (f"{row.auroc:.3f} and {row.balanced_accuracy:.3f} in {key[0]}" for key, row in scores.iterrows())
    return f"{text} One sample at a time, AUROC and balanced accuracy are {'; '.join(parts)}."


def render_report(
    cohorts: Cohorts,
    flow: pd.DataFrame,
    results: PdacResults,
    settings: PdacStudy,
    batch_figure: bytes,
    *,
    simulated: bool,
) -> str:
    batch: Blocks = [
        Picture(batch_figure, f"Principal components of {results.batch.space}."),
        Table(
            results.batch.table,
            "PERMANOVA, the silhouette, and how well a cross-validated classifier finds each.",
        ),
    ]
    external: Blocks = ["There is one cohort. Name further ones in the labels table's cohort column."]
    if results.external is not None:
        external = _external(cohorts, results.external, results.top)
    sections = [
        Section("Cohorts", _cohorts(cohorts, flow, results)),
        Section("Batch check", batch),
        Section("Benchmark", _benchmark(cohorts, results, settings)),
        Section("External validation", external),
        Section("Circularity", _circularity(results)),
        Section("Survival", _survival(cohorts, results.follow_up)),
        Section(
            "TRIPOD+AI", [Table(tripod_table(cohorts, flow, results, settings), "The checklist's topics.")]
        ),
    ]
    return render_study("PDAC subtyping", sections, simulated=simulated, summary=_summary(results))
