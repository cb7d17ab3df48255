import numpy as np
import pytest
import torch

from tumorlens.compute.settings import Compute, using
from tumorlens.errors import InputError
from tumorlens.formats.expression import as_samples
from tumorlens.methods.batches import Batches
from tumorlens.methods.hpaae.estimator import HpaaeClassifier
from tumorlens.methods.linear.plan import LinearPlan, train_weights
from tumorlens.methods.training import run_training

TWO = Compute(accelerator="cpu", devices=2)


def linear_weights(rows=slice(None)):
    rng = np.random.default_rng(0)
    x, codes = rng.normal(size=(256, 10)).astype(np.float32), rng.integers(3, size=256)
    return train_weights(LinearPlan(10, 3, 0.0, 0.0, 0.01, 0.0), x[rows], codes[rows], 20, seed=0)["weight"]


def test_two_processes_take_the_steps_that_one_takes():
    with using(TWO):
        shared = linear_weights()
    np.testing.assert_allclose(shared, linear_weights(), atol=1e-5)
    assert np.abs(shared - linear_weights(slice(128))).max() > 0.01


class Counting(LinearPlan):
    def training_step(self, batch, index):
        for name, value in {"rows": len(batch[0]), "processes": self.trainer.world_size}.items():
            self.log(name, float(value), on_step=False, on_epoch=True)
        return super().training_step(batch, index)


def test_each_process_gets_its_share_of_a_batch():
    batches = Batches(torch.ones(128, 10), torch.zeros(128, dtype=torch.long), size=64, shuffle=True)
    with using(TWO):
        history = run_training(Counting(10, 3, 0.0, 0.0, 0.01, 0.0), batches, max_epochs=1)
    assert history.iloc[0].to_dict() == {"rows": 32, "processes": 2}


def test_hpaae_stops_early_and_learns_on_two_processes(demo, new_cases):
    model = HpaaeClassifier(max_epochs=50, patience=1, final_epochs=0)
    with using(TWO):
        model.fit(as_samples(demo[0]).values, demo[1]["label"])
    assert 1 < len(model.history_) < 50
    assert np.mean(model.predict(as_samples(new_cases[0]).values) == new_cases[1]["label"]) > 0.8


def test_training_inside_a_slurm_job_of_several_tasks(monkeypatch):
    expected = linear_weights()
    for name, value in {"NTASKS": "8", "PROCID": "3", "JOB_NAME": "study"}.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    np.testing.assert_array_equal(linear_weights(), expected)


def test_more_gpus_than_there_are_is_refused():
    many = Compute(accelerator="gpu", devices=torch.cuda.device_count() + 2)
    with using(many), pytest.raises(InputError, match="PyTorch finds"):
        linear_weights()
