from pathlib import Path

import numpy as np
import pytest
import yaml

from tumorlens.formats.expression import as_samples
from tumorlens.model.evaluate import evaluate
from tumorlens.sources.simulator import simulate_cohort
from tumorlens.studies.pancancer.atlas import Atlas
from tumorlens.studies.pancancer.recipe import Recipe, Reference, build_model, fit
from tumorlens.studies.pancancer.synthesis import Synthesiser


@pytest.fixture(scope="module")
def recipe():
    settings = yaml.safe_load((Path(__file__).parents[2] / "conf/base/parameters_pancancer.yml").read_text())[
        "pancancer"
    ]
    settings["synthesis"]["per_type"] = 60
    return Recipe(**settings | {"n_genes": 900, "estimator": {"steps": 200}})


@pytest.fixture(scope="module")
def reference():
    """A cohort alone, with no profiles and no outside data, as the public download is."""
    counts, labels = simulate_cohort(20, None, contamination=0)
    return Reference.read(None, (as_samples(counts), labels))


def test_the_recipe_runs_on_a_cohort_alone(reference, recipe):
    assert not set(reference.labels["patient"]) & set(reference.outside_labels["patient"])
    model = build_model(fit(reference, recipe), reference, recipe)
    metrics = evaluate(model, *simulate_cohort(3, None, seed=5, contamination=0)).metrics.set_index("metric")
    assert metrics["value"]["accuracy"] > 0.9
    assert "TCGA patients kept apart" in model.calibration.source
    assert "Never tested outside" in model.card["class_notes"]["BRCA"]


def test_drawn_tumours_have_their_types_quartiles(reference, recipe):
    atlas = Atlas.build(reference.X, reference.labels, reference.profiles)
    atlas = atlas.keep(atlas.telling_genes(900))
    drawn = Synthesiser(atlas, recipe.synthesis.model_copy(update={"real_share": 0})).tumours("GBM", 600)
    gaps = np.quantile(drawn, [0.25, 0.5, 0.75], axis=0) - atlas.quartiles["GBM"].loc[["q1", "median", "q3"]]
    assert np.abs(gaps.to_numpy()).mean() < 0.1
