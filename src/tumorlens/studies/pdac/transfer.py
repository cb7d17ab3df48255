"""External validation. No external label reaches a fitted step."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.isotonic import IsotonicRegression

from tumorlens.evaluation.binary import binary_scores
from tumorlens.evaluation.delong import delong_test
from tumorlens.evaluation.paired import holm
from tumorlens.evaluation.splits import hold_out
from tumorlens.methods.pdac.panel_models import PanelModels
from tumorlens.studies.pdac.cohorts import Cohorts
from tumorlens.studies.pdac.nested import paper_recipe
from tumorlens.studies.pdac.settings import PdacStudy
from tumorlens.transforms.combat import combat
from tumorlens.transforms.consensus import ConsensusPanel
from tumorlens.transforms.coral import coral

SINGLE, NAIVE, ENSEMBLE = "single sample", "naive", "ensemble"
RAW, ISOTONIC = "none", "isotonic"
LEVELS = ["model", "scenario", "recalibration"]
CALIBRATION_SHARE = 0.2
MIN_COHORT = 5


def _adapt(panel: ConsensusPanel, source: pd.DataFrame, target: pd.DataFrame) -> dict[str, np.ndarray]:
    """The target's panel under each scenario. All but the first use the whole target cohort."""
    scenarios = {SINGLE: panel.transform(target)}
    if len(target) >= MIN_COHORT:
        genes = target[panel.genes_]
        z = (genes - genes.mean()) / genes.std(ddof=0).clip(lower=1e-9)
        scenarios[NAIVE] = panel.transform(z * panel.scale_ + panel.mean_)
        scenarios["CORAL"] = coral(scenarios[NAIVE], panel.transform(source))
        batches = np.repeat(["source", "target"], [len(source), len(target)])
        joined = combat(pd.concat([source, target]), batches, reference="source")
        scenarios["ComBat"] = panel.transform(joined.iloc[len(source) :])
    return scenarios


def transfer_paper(
    cohorts: Cohorts, algorithms: Sequence[str], settings: PdacStudy
) -> tuple[pd.DataFrame, PanelModels]:
    """Probabilities of class 1 for the external samples, with columns named by `LEVELS`.

    As in the paper, four fifths of the discovery cohort fit the models and the rest their isotonic maps.
    """
    logs = cohorts.shared_logs()
    source, y = logs[cohorts.discovery], cohorts.y[cohorts.discovery]
    patients = cohorts.samples["patient"].to_numpy()[cohorts.discovery]
    train, held = hold_out(y, patients, CALIBRATION_SHARE, settings.seed)
    recipe = paper_recipe(algorithms, settings).fit(source.iloc[train], y[train], patients[train])
    calibration = recipe.probabilities(recipe.panel.transform(source.iloc[held]))
    maps = {
        name: IsotonicRegression(out_of_bounds="clip").fit(calibration[name], y[held]) for name in algorithms
    }
    parts = []
    for _, rows in cohorts.external():
        columns = {}
        for scenario, z in _adapt(recipe.panel, source, logs[rows]).items():
            raw = recipe.probabilities(z)
            mapped = pd.DataFrame({name: maps[name].predict(raw[name]) for name in algorithms})
            for recalibration, table in ((RAW, raw), (ISOTONIC, mapped)):
                for name, values in table.assign(**{ENSEMBLE: table.mean(axis=1)}).items():
                    columns[name, scenario, recalibration] = values.to_numpy()
        parts.append(pd.DataFrame(columns, logs.index[rows]))
    return pd.concat(parts).rename_axis(columns=LEVELS), recipe


def transfer_estimators(cohorts: Cohorts, estimators: Mapping[str, Any]) -> pd.DataFrame:
    """The same table for whole estimators, fitted on the discovery cohort and given one sample at a time."""
    inside = cohorts.discovery
    columns = {}
    for name, estimator in estimators.items():
        model = clone(estimator).fit(cohorts.X[inside], cohorts.y[inside], cohorts.samples["patient"][inside])
        columns[name, SINGLE, RAW] = model.predict_proba(cohorts.X[~inside])[:, 1]
    return pd.DataFrame(columns, cohorts.X.index[~inside]).rename_axis(columns=LEVELS)


def score_external(cohorts: Cohorts, probabilities: pd.DataFrame, settings: PdacStudy) -> pd.DataFrame:
    """Every metric with its interval, one row for each cohort and column of `probabilities`."""
    rows = {}
    for cohort, members in cohorts.external():
        patients = cohorts.samples["patient"][members]
        for key, values in probabilities.loc[patients.index].dropna(axis=1).items():
            rows[cohort, *key] = binary_scores(
                cohorts.y[members], values, patients, settings.n_boot, settings.seed
            )
    return pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(rows, names=["cohort", *LEVELS]))


def compare_external(cohorts: Cohorts, probabilities: pd.DataFrame) -> pd.DataFrame:
    """DeLong's test of the first column against each other, on each patient's first sample, by cohort."""
    raw = probabilities.xs(RAW, axis=1, level="recalibration")
    rows = []
    for cohort, members in cohorts.external():
        first = members & ~cohorts.samples.duplicated(["cohort", "patient"]).to_numpy()
        y, table = cohorts.y[first], raw.loc[cohorts.X.index[first]].dropna(axis=1)
        if np.bincount(y, minlength=2).min() < 2:
            continue
        tests = [
            {
                "cohort": cohort,
                "model": model,
                "scenario": scenario,
                **delong_test(y, table.iloc[:, 0], values),
            }
            for (model, scenario), values in table.iloc[:, 1:].items()
        ]
        rows += [test | {"p_holm": p} for test, p in zip(tests, holm([t["p"] for t in tests]), strict=True)]
    return pd.DataFrame(rows)
