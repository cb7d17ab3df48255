import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from tumorlens.conformal.calibration import Calibration
from tumorlens.conformal.split import conformal_threshold, samples_needed
from tumorlens.conformal.temperature import fit_temperature


def draw(n, n_classes, rng, sharpened=1.0):
    """Probabilities from a model that is ``sharpened`` times too sure, and the truth as a mask."""
    logits = rng.normal(0, 3, (n, n_classes))
    return softmax(sharpened * logits, axis=1), rng.multinomial(1, softmax(logits, axis=1)).astype(bool)


def calibrate(raw, truth):
    return Calibration.fit({1.0: raw}, truth, np.arange(truth.shape[1]).astype(str), "a simulation")


def test_threshold_is_the_finite_sample_rank():
    assert conformal_threshold(np.arange(1, 20), 0.1) == 18
    assert conformal_threshold(np.arange(1, 20), 0.05) == 19
    assert conformal_threshold(np.arange(1, 10), 0.05) == np.inf
    assert [samples_needed(alpha) for alpha in (0.1, 0.05, 0.01)] == [9, 19, 99]


def test_temperature_recovers_a_known_overconfidence():
    assert fit_temperature(*draw(3000, 5, np.random.default_rng(0), 2.5)) == pytest.approx(2.5, rel=0.08)


def test_a_few_right_answers_do_not_make_the_model_certain():
    raw = np.tile([0.9, 0.1], (20, 1))
    calibration = calibrate(raw, raw > 0.5)
    assert calibration.probabilities(raw, np.ones(20))[0, 0] == pytest.approx(21 / 22, abs=0.005)


@pytest.mark.parametrize("n_classes", [2, 6])
def test_sets_cover_in_simulation(n_classes):
    rng, covered = np.random.default_rng(1), []
    for _ in range(40):
        calibration = calibrate(*draw(60, n_classes, rng, 3))
        raw, truth = draw(300, n_classes, rng, 3)
        sets = calibration.sets(calibration.probabilities(raw, np.ones(300)), np.ones(300), 0.1)
        covered.append(sets[truth].mean())
    assert 0.89 <= np.mean(covered) <= 0.97


@given(st.sampled_from([2, 5]), st.integers(3, 60), st.integers(0, 99))
def test_sets_hold_the_call_and_grow_as_alpha_falls(n_classes, n, seed):
    rng = np.random.default_rng(seed)
    calibration, (raw, _), present = (
        calibrate(*draw(n, n_classes, rng)),
        draw(50, n_classes, rng),
        np.ones(50),
    )
    sets = [calibration.sets(raw, present, alpha) for alpha in (0.4, 0.2, 0.1, 0.05, 0.01)]
    assert sets[0][np.arange(50), raw.argmax(axis=1)].all()
    assert (np.diff(np.array(sets, dtype=int), axis=0) >= 0).all()


def test_too_few_samples_give_every_class_and_say_how_many_are_needed():
    raw, truth = draw(9, 4, np.random.default_rng(2))
    calibration = calibrate(raw, truth)
    assert calibration.sets(raw, np.ones(9), 0.05).all()
    assert "need 19" in calibration.shortfall(np.array(list("ABCD")), 0.05)


def test_fewer_genes_soften_probabilities_and_widen_sets():
    rng = np.random.default_rng(3)
    raw, truth = draw(400, 6, rng)
    noisy = softmax(np.log(raw) + rng.normal(0, 3, raw.shape), axis=1)
    calibration = Calibration.fit({1.0: raw, 0.4: noisy}, truth, np.array(list("ABCDEF")), "a simulation")
    sizes = []
    for share in (1.0, 0.7, 0.4):
        present = np.full(400, share)
        sizes.append(calibration.sets(calibration.probabilities(raw, present), present, 0.1).sum())
    assert sizes[0] < sizes[1] < sizes[2]
