"""The 27 topics of TRIPOD+AI (Collins et al. 2024), answered from the run where it can answer them."""

import pandas as pd

from tumorlens import __version__
from tumorlens.studies.pdac.cohorts import Cohorts, describe
from tumorlens.studies.pdac.settings import PdacStudy
from tumorlens.studies.pdac.study import DEFAULT, PdacResults


def tripod_table(
    cohorts: Cohorts, flow: pd.DataFrame, results: PdacResults, settings: PdacStudy
) -> pd.DataFrame:
    """One row a topic: what the run shows, and what only the author can add."""
    table, (first, second) = describe(cohorts), cohorts.classes
    training = cohorts.samples["label"][cohorts.discovery].value_counts()
    sources = "; ".join(f"{name} ({row.role}, {row.samples} samples)" for name, row in table.iterrows())
    labels = "; ".join(f"{name}: {source}" for name, source in table["labels"].items())
    missing = cohorts.shared_logs().isna().to_numpy().mean()
    auroc = results.fold_scores.groupby("model")["auroc"].mean()
    validated = results.external is not None
    items = [
        ("Title", "", "Name the population, the outcome, and whether the model is developed or evaluated."),
        ("Abstract", "", "Follow TRIPOD+AI for abstracts."),
        ("Background", "", "Give the clinical context, the intended users and known inequalities."),
        ("Objectives", f"Development {'and external evaluation' if validated else 'only'}.", ""),
        ("Data", f"{sources}.", "Say why these sources, and give the dates of accrual and follow-up."),
        (
            "Participants",
            f"Where recorded: histology among {', '.join(settings.histology or ['any'])}; "
            f"sample type among {', '.join(settings.sample_types or ['any'])}; "
            f"cellularity of {settings.min_cellularity:g}% or more.",
            "Give the setting, the centres and any treatment.",
        ),
        (
            "Data preparation",
            "Gene ids resolved to HGNC symbols; each sample scaled on its own, then logged.",
            "",
        ),
        (
            "Outcome",
            f"{first} or {second}. Labels: {labels}.",
            "Say who assigned given labels, and how blind.",
        ),
        (
            "Predictors",
            f"Bulk expression of {cohorts.X.shape[1]:,} genes, selected inside each training fold.",
            "Give the assay and when the tissue was taken.",
        ),
        ("Sample size", f"All {training.sum()} eligible discovery samples.", "Justify that this is enough."),
        (
            "Missing data",
            f"{missing:.2%} of the shared genes' values. The paper's recipe imputes from five neighbours; "
            "the axis recipe uses the genes that are present.",
            "Give the reasons for missing values.",
        ),
        (
            "Analytical methods",
            f"{settings.n_folds} folds by patient, {settings.n_repeats} repeats, {settings.n_inner_folds} "
            f"inner folds searched by Optuna; {settings.n_boot:,} bootstrap draws; seed {settings.seed}.",
            "",
        ),
        ("Class imbalance", f"{training[first]} {first} and {training[second]} {second}; no resampling.", ""),
        ("Fairness", "", "No subgroup was analysed. tumorlens evaluate --by scores any column's groups."),
        ("Model output", "A probability, called at 0.5, and a conformal prediction set.", ""),
        (
            "Training against evaluation",
            "See Batch check." if validated else "No external cohort.",
            "Describe differences in setting, eligibility and assay." if validated else "",
        ),
        ("Ethical approval", "", "Name the committee and the consent."),
        (
            "Open science",
            f"tumorlens {__version__}.",
            "Give funding, conflicts, protocol, registration and data.",
        ),
        ("Patient and public involvement", "", "Describe it, or say that there was none."),
        (
            "Participants (results)",
            f"{flow['kept'].sum()} of {flow.to_numpy().sum()} samples kept; see Cohorts.",
            "Add demographics.",
        ),
        ("Model development", f"{training.sum()} samples, {training.min()} in the smaller class.", ""),
        ("Model specification", "The model folder holds the genes, weights and calibration.", "Share it."),
        (
            "Model performance",
            f"Cross-validated AUROC {auroc[DEFAULT]:.3f}; see Benchmark"
            + (" and External validation." if validated else "."),
            "",
        ),
        ("Model updating", "None here. The uncertainty pipeline studies local recalibration.", ""),
        ("Interpretation", "", "Set the results beside earlier work."),
        (
            "Limitations",
            "Labels that come from expression share it with the predictors; see Circularity.",
            "Add others.",
        ),
        (
            "Usability",
            "Unusable samples are refused with a reason.",
            "Say who would use the model, and next steps.",
        ),
    ]
    numbers = pd.RangeIndex(1, len(items) + 1, name="item")
    return pd.DataFrame(items, numbers, ["topic", "from this run", "for the author"])
