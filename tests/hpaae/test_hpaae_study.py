import numpy as np
import pandas as pd
import pytest
from kedro.io import DataCatalog, MemoryDataset
from kedro.runner import SequentialRunner

from tumorlens.methods.hpaae import plan
from tumorlens.methods.hpaae.estimator import HpaaeClassifier
from tumorlens.pipelines.hpaae.pipeline import create_pipeline
from tumorlens.studies.hpaae import perturbations, tuning
from tumorlens.studies.hpaae.settings import HpaaeStudy
from tumorlens.studies.hpaae.summary import FOLDS, MERGED, STRICT, paired_table

SMALL = {"width": 8}


@pytest.fixture(scope="module", autouse=True)
def short_epochs():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plan, "MIN_EPOCH_ROWS", 1)
        yield


@pytest.fixture(scope="module")
def datasets(small_cohort, tmp_path_factory):
    X, labels = small_cohort
    study = create_pipeline().only_nodes_with_tags("study")
    inputs = {
        "cohort_expression": X,
        "cohort_split": labels.replace({"label": {"BRCA": "COAD", "GBM": "READ"}}),
        "params:hpaae": SMALL,
        "params:hpaae_study": HpaaeStudy(bootstraps=20),
        "params:checkpoints": str(tmp_path_factory.mktemp("checkpoints")),
    }

    class Kept(MemoryDataset):
        def _release(self):
            """The tests read what the runner would drop."""

    catalog = DataCatalog({name: Kept(copy_mode="assign") for name in study.datasets()})
    for name, value in inputs.items():
        catalog.save(name, value)
    SequentialRunner().run(study, catalog)
    return {name: catalog.load(name) for name in study.datasets()}


def test_the_report_names_every_model_and_the_simulation(datasets):
    page = datasets["hpaae_study_report"]
    for text in (
        "Plain autoencoder",
        "Pathway transformer",
        "Pathway GCN",
        "H-PAAE, tuned",
        MERGED,
        "simulated",
    ):
        assert text in page
    assert page.count("<img") == 10


def test_scores_follow_from_the_stored_probabilities(datasets):
    y = datasets["cohort_split"]["label"]
    probabilities = datasets["hpaae_out_of_fold_table"].loc["Logistic regression"]
    assert probabilities.index.equals(y.index)
    expected = (probabilities.idxmax(axis=1) == y).mean()
    scores = datasets["hpaae_scores_table"]["value"]
    assert scores[FOLDS, STRICT, "Logistic regression", "accuracy"] == expected > 0.9


def test_an_unperturbed_copy_loses_nothing(datasets):
    table = datasets["hpaae_robustness_table"]
    untouched = table[(table["level"] == 0) & ~table["experiment"].str.contains("ComBat")]
    assert len(untouched) == 12 and (untouched["lost"] == 0).all()


def test_the_search_never_sees_the_held_out_samples(small_cohort):
    X, labels = small_cohort
    study = HpaaeStudy(trials=1).for_data(simulated=True)
    spoilt = X.copy()
    spoilt.iloc[tuning.study_split(labels, study)[1]] = 1.0
    first, second = (tuning.search(data, labels, HpaaeClassifier(**SMALL), study) for data in (X, spoilt))
    assert len(first) == 2
    pd.testing.assert_frame_equal(first, second)


def test_quick_settings_serve_simulated_data_only_and_yield_to_the_user():
    assert HpaaeStudy().for_data(simulated=False).epoch_limit is None
    quick = HpaaeStudy(folds=5).for_data(simulated=True)
    assert quick.folds == 5 and quick.epoch_limit is not None


def test_errors_avoided():
    accuracy = pd.concat({"H-PAAE": pd.Series([0.93, 0.95]), "other": pd.Series([0.9, 0.9])})
    assert paired_table(accuracy.to_frame("accuracy")).at["other", "errors_avoided"] == pytest.approx(0.4)


def test_perturbations_have_their_stated_size_and_combat_undoes_a_batch():
    rng = np.random.default_rng(0)
    spread = rng.uniform(0.2, 0.8, 300)
    train, test = (pd.DataFrame(7 + spread * rng.normal(size=(600, 300))) for _ in range(2))
    study = HpaaeStudy(noise=[0.5], dropout=[0.3], batch_effects=[1.0], batches=[3])
    copies = perturbations.perturbed(np.expm1(train), np.expm1(test), study, rng)
    spoilt = {experiment: values for experiment, level, values in copies if level}

    def change(experiment):
        return np.std(((np.log1p(spoilt[experiment]) - test) / spread).to_numpy())

    assert change(perturbations.NOISE) == pytest.approx(0.5, abs=0.01)
    assert change("3 batches") == pytest.approx(1.03, abs=0.08)
    assert change("3 batches, ComBat") < 0.15
    assert spoilt[perturbations.MISSING].isna().mean(axis=None) == pytest.approx(0.3, abs=0.01)
    assert spoilt[perturbations.MISSING].isna().equals(spoilt[perturbations.ZEROS] == 0)
