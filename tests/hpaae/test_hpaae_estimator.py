import json
import pickle
import signal
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone

from tumorlens.methods import callbacks
from tumorlens.methods.checkpoints import resumable
from tumorlens.methods.hpaae.estimator import HpaaeClassifier
from tumorlens.methods.hpaae.plan import TrainingPlan

SMALL = {"width": 16, "batch_size": 512, "max_epochs": 5, "final_epochs": 5, "xgboost": {"n_estimators": 20}}
VARIANTS = {"default": {}, "paper": {"recipe": "paper", "learning_rate": 0.01}, "trees": {"head": "xgboost"}}
STEPS_AN_EPOCH = 4


@pytest.fixture(scope="module", params=VARIANTS)
def fitted(request, small_cohort):
    X, labels = small_cohort
    test = np.arange(len(X)) % 4 == 0
    model = HpaaeClassifier(**SMALL, **VARIANTS[request.param]).fit(X[~test], labels["label"][~test])
    return model, X[test], labels["label"][test]


def test_it_learns_the_simulated_classes(fitted):
    model, X, y = fitted
    assert model.score(X, y) >= 0.8


def test_a_row_is_the_same_alone_and_with_genes_reordered(fitted):
    model, X, _ = fitted
    np.testing.assert_allclose(
        model.predict_proba(X.iloc[[3], ::-1])[0], model.predict_proba(X)[3], atol=1e-9
    )


def test_contributions_add_up_to_the_margin_and_genes_carry_it(fitted):
    model, X, _ = fitted
    X = X.iloc[:, 10:]
    logs = np.log(model.predict_proba(X))
    margin = np.diff(np.sort(logs, axis=1))[:, -1]
    genes, pathways = model.contributions(X), model.pathway_contributions(X)
    np.testing.assert_allclose(genes.sum(axis=1), margin, atol=1e-6)
    np.testing.assert_allclose(pathways["(baseline)"], genes["(baseline)"], atol=1e-6)
    assert genes["(baseline)"].abs().mean() < margin.mean() / 3
    direction = np.tile([1.0, -1.0, 0.0, 0.0], (len(X), 1))
    np.testing.assert_allclose(
        model.contributions(X, direction).sum(axis=1), logs[:, 0] - logs[:, 1], atol=1e-6
    )


def test_a_saved_model_gives_the_same_probabilities(fitted, tmp_path):
    model, X, _ = fitted
    restored = clone(model).restore(tmp_path, json.loads(json.dumps(model.save(tmp_path))))
    np.testing.assert_array_equal(restored.predict_proba(X), model.predict_proba(X))


def probabilities(cohort, seed=0):
    X, labels = cohort
    return HpaaeClassifier(**SMALL, seed=seed).fit(X, labels["label"]).predict_proba(X)


@pytest.fixture(scope="module")
def unbroken(small_cohort):
    return probabilities(small_cohort)


def test_the_seed_alone_decides_the_model(small_cohort, unbroken):
    np.testing.assert_array_equal(probabilities(small_cohort), unbroken)
    assert not np.allclose(probabilities(small_cohort, seed=1), unbroken)


def count_steps(monkeypatch, fail_at=None):
    steps, step = [], TrainingPlan.training_step

    def counted(plan, batch, index):
        steps.append(index)
        if len(steps) == fail_at:
            raise RuntimeError("interrupted")
        return step(plan, batch, index)

    monkeypatch.setattr(TrainingPlan, "training_step", counted)
    return steps


def test_training_interrupted_in_its_first_stage_resumes(small_cohort, unbroken, tmp_path, monkeypatch):
    monkeypatch.setattr(callbacks, "CHECKPOINT_SECONDS", 0)
    fail_at = 3 * STEPS_AN_EPOCH + 2
    steps = count_steps(monkeypatch, fail_at)
    with pytest.raises(RuntimeError, match="interrupted"), resumable(tmp_path / "run"):
        probabilities(small_cohort)
    with resumable(tmp_path / "run"):
        np.testing.assert_array_equal(probabilities(small_cohort), unbroken)
    assert len(steps) - fail_at == 7 * STEPS_AN_EPOCH


KILLED = """
import os, pathlib, pickle, signal
from tumorlens.methods import callbacks, checkpoints
from tumorlens.methods.hpaae.plan import TrainingPlan

def kill(plan, batch, index):
    if plan.anneal and plan.current_epoch == 2 and index == 1:
        os.kill(os.getpid(), signal.SIGKILL)

TrainingPlan.on_train_batch_start = kill
callbacks.CHECKPOINT_SECONDS = 0
model, X, labels = pickle.loads(pathlib.Path("task").read_bytes())
with checkpoints.resumable(pathlib.Path("run")):
    model.fit(X, labels["label"])
"""


def test_a_process_killed_in_the_last_stage_resumes(small_cohort, unbroken, tmp_path, monkeypatch):
    (tmp_path / "task").write_bytes(pickle.dumps((HpaaeClassifier(**SMALL), *small_cohort)))
    assert subprocess.run([sys.executable, "-c", KILLED], cwd=tmp_path).returncode == -signal.SIGKILL
    steps = count_steps(monkeypatch)
    with resumable(tmp_path / "run"):
        np.testing.assert_array_equal(probabilities(small_cohort), unbroken)
    assert len(steps) == 3 * STEPS_AN_EPOCH
    assert not (tmp_path / "run").exists()
