import numpy as np
import pytest

from tumorlens.formats.expression import read_expression, read_samples
from tumorlens.formats.labels import read_sample_table
from tumorlens.model.folder import load_model
from tumorlens.sources.pdac_panels import OTHER_PLATFORMS, TRAINING, read_panels
from tumorlens.studies.pdac.outcomes import POOLED, follow_up, hazard_table
from tumorlens.studies.pdac.shipped import against_purist, fit_shipped


def test_the_shipped_model_holds_on_four_other_cohorts(shared_data):
    X, samples = read_panels(shared_data / "pdac", OTHER_PLATFORMS)
    estimator = load_model("pdac").estimator
    basal = X.assign(p=estimator.predict_proba(X)[:, 0])["p"]
    assert against_purist(basal, samples)["auroc"].min() >= 0.96
    assert hazard_table(follow_up(samples, basal > 0.5), True).loc[POOLED, "hazard_ratio"] > 1


def test_real_arrays_are_not_turned_away(shared_data):
    calls = load_model("pdac").predict(read_samples(shared_data / "pdac/paca_au_array/expression.parquet"))
    assert set(calls["status"]) == {"confident", "ambiguous"}


def test_the_command_rebuilds_the_shipped_model(shared_data):
    X, samples = read_panels(shared_data / "pdac", TRAINING)
    X, samples = X[samples["label"] != ""].dropna(axis=1), samples[samples["label"] != ""]
    rebuilt, shipped = fit_shipped(X, samples), load_model("pdac")
    np.testing.assert_allclose(
        rebuilt.estimator.predict_proba(X), shipped.estimator.predict_proba(X), atol=1e-5
    )
    assert rebuilt.calibration.levels[0].temperature == pytest.approx(
        shipped.calibration.levels[0].temperature
    )


def test_whole_star_counts_get_the_calls_of_the_same_tumours_panel(shared_data):
    folder, estimator = shared_data / "whole/star_counts", load_model("pdac").estimator
    table = read_sample_table(folder / "samples.tsv").query("label == 'PAAD'").drop_duplicates("patient")
    panel, samples = read_panels(shared_data / "pdac", TRAINING)
    table = table[table["patient"].isin(samples["patient"])]
    whole = read_expression(folder / "expression.parquet").loc[table.index]
    same = estimator.predict(whole) == estimator.predict(
        panel.set_axis(samples["patient"]).loc[table["patient"]]
    )
    assert len(same) > 100 and same.mean() > 0.95
