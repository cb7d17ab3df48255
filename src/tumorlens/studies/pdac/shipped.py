"""Fit the shipped `pdac` model and test it on four other cohorts.

python -m tumorlens.studies.pdac.shipped $DATA/pdac
"""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import pandas as pd

from tumorlens.conformal.calibration import Calibration
from tumorlens.evaluation.baseline import LogisticBaseline
from tumorlens.evaluation.binary import binary_scores
from tumorlens.evaluation.intervals import wilson_interval
from tumorlens.formats.samples import Samples
from tumorlens.methods.pdac.estimator import PdacClassifier
from tumorlens.methods.pdac.moffitt import BASAL
from tumorlens.model.fitting import assemble_model, probabilities_by_level
from tumorlens.model.folder import SHIPPED, save_model
from tumorlens.model.model import Model
from tumorlens.sources.pdac_panels import OTHER_PLATFORMS, TRAINING, read_panels
from tumorlens.studies.pdac.outcomes import follow_up, hazard_table

# Shuffling 100 genes passes this one time in 150. A floor fitted on sequencing would turn away real arrays.
NOVELTY_FLOOR = 0.25


def _as_histogram(calibration: Calibration) -> Calibration:
    """Scores rounded up and sorted within each class, so that none can be traced to a sample."""
    codes = np.array(calibration.codes)
    levels = []
    for level in calibration.levels:
        scores = np.ceil(np.array(level.scores) * 100) / 100
        levels.append(replace(level, scores=scores[np.lexsort((scores, codes))].tolist()))
    return replace(calibration, levels=levels, codes=sorted(calibration.codes))


def fit_shipped(X: pd.DataFrame, samples: pd.DataFrame) -> Model:
    """Fit on both cohorts. Each is calibrated as a fit on the other scores it, as a new hospital would be."""
    y, parts = samples["label"], []
    for cohort in samples["cohort"].unique():
        held = samples["cohort"] == cohort
        parts.append(probabilities_by_level(PdacClassifier().fit(X[~held], y[~held]), X[held]))
    raw = {
        float(np.mean([share for share, _ in level])): np.vstack(
            [probabilities for _, probabilities in level]
        )
        for level in zip(*(part.items() for part in parts), strict=True)
    }
    source = f"{len(X)} CPTAC and TCGA tumours, each cohort scored by a model fitted on the other"
    model = assemble_model(PdacClassifier().fit(X, y), X, y, raw, X, y, source)
    card = model.card | {
        "trained_on": f"{len(X)} CPTAC and TCGA tumours with their published Moffitt calls",
        "trained_id_prefixes": ["C3L-", "C3N-", "TCGA-"],
    }
    novelty = model.novelty and replace(model.novelty, overall_floor=NOVELTY_FLOOR)
    return replace(model, card=card, calibration=_as_histogram(model.calibration), novelty=novelty)


def against_purist(probability: pd.Series, samples: pd.DataFrame) -> pd.DataFrame:
    """Scores of the probability of basal-like against the published PurIST calls, one row a cohort."""
    rows = {}
    for cohort, part in samples.groupby("cohort", sort=False):
        truth, called = part["purist_call"].str.lower() == BASAL, probability[part.index] > 0.5
        scores = binary_scores(truth, probability[part.index], part["patient"])
        row = {"n": len(part), "purist_share": truth.mean(), "basal_share": called.mean()}
        row |= {name: value for name, value in scores.items() if name.startswith(("auroc", "specificity"))}
        # A bootstrap of a perfect rate has no width.
        low, high = wilson_interval(called[truth].sum(), truth.sum())
        rows[cohort] = row | {
            "sensitivity": called[truth].mean(),
            "sensitivity_low": low,
            "sensitivity_high": high,
        }
    return pd.DataFrame.from_dict(rows, orient="index")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--out", type=click.Path(path_type=Path), default=SHIPPED["pdac"], help="Replaced if it exists."
)
def main(folder: Path, out: Path) -> None:
    X, samples = read_panels(folder, TRAINING)
    labelled = samples["label"] != ""
    X, samples = X.loc[labelled].dropna(axis=1), samples[labelled]
    model = fit_shipped(X, samples)
    save_model(model, out, force=True)

    new, others = read_panels(folder, OTHER_PLATFORMS)
    result = model.analyse(Samples(new, pd.DataFrame({"problem": ""}, new.index)), reasons=False)
    calls, probabilities = (
        table.set_index("sample_id") for table in (result.predictions, result.probabilities)
    )
    baseline = LogisticBaseline().fit(X, samples["label"]).predict_proba(new)[:, 0]
    purist = others["purist_call"].str.lower()
    tables = {
        "Shipped model against PurIST": against_purist(probabilities[BASAL], others).T,
        "Logistic baseline against PurIST": against_purist(pd.Series(baseline, new.index), others).T,
        "Status at alpha 0.1": pd.crosstab(others["cohort"], calls["status"]),
        "Survival of basal-like calls": hazard_table(follow_up(others, calls["label"]), BASAL),
        "Survival of PurIST's basal-like calls": hazard_table(follow_up(others, purist), BASAL),
    }
    print(f"Across the two training cohorts: {model.card['metrics']}")
    for title, table in tables.items():
        print(f"\n{title}\n{table.round(3).to_string()}")


if __name__ == "__main__":
    main()
