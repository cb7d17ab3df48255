import numpy as np
import pytest
import torch
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from tumorlens.methods.stacking.combiners import fit_weights
from tumorlens.methods.stacking.meta import MetaLearner


def fit(kind, scores, codes, epochs=8):
    return MetaLearner(kind, 8, 2, epochs, 0).fit(scores, codes)


def probabilities(network, scores):
    return network(torch.from_numpy(scores)).softmax(dim=1).numpy()


def specialists(n, seed):
    """Two models that always sound sure. The first knows classes 0 and 1, the second 2 and 3.

    Outside its field the first names class 0, and the second guesses between 0 and 1.
    """
    rng = np.random.default_rng(seed)
    codes = rng.integers(4, size=n)
    calls = np.column_stack(
        [np.where(codes < 2, codes, 0), np.where(codes < 2, rng.integers(2, size=n), codes)]
    )
    return 4 * np.eye(4)[calls] + rng.normal(size=(n, 2, 4)), codes


def test_weights_recover_those_that_drew_the_labels():
    rng = np.random.default_rng(0)
    scores, truth = rng.normal(size=(8000, 3, 5)), np.array([2.0, 0.5, 0.0])
    codes = (truth @ scores + rng.gumbel(size=(8000, 5))).argmax(axis=1)
    np.testing.assert_allclose(fit_weights(scores, codes)[0], truth, atol=0.08)


def test_no_errors_in_few_samples_is_not_certainty():
    codes = np.arange(30) % 3
    scores = np.eye(3)[codes][:, None]
    assert 0.95 < probabilities(fit("soft_vote", scores, codes), scores).max() < 0.99


def test_attention_learns_whom_to_trust_where_a_vote_cannot():
    train, (scores, codes) = specialists(1500, 0), specialists(500, 1)
    voted = probabilities(fit("soft_vote", *train), scores)
    stacked = probabilities(fit("attention", *train, epochs=15), scores)
    assert np.mean(stacked.argmax(axis=1) == codes) > np.mean(voted.argmax(axis=1) == codes) + 0.1
    assert log_loss(codes, stacked) < 0.6 * log_loss(codes, voted)


def test_attention_is_spread_over_a_token_for_each_model_and_candidate():
    scores, codes = specialists(50, 0)
    shares = fit("attention", scores, codes, epochs=1).attention(torch.from_numpy(scores)).numpy()
    assert shares.shape == (50, 2, 8, 2, 3)
    np.testing.assert_allclose(shares.sum(axis=(3, 4)), 1)
    assert shares.std(axis=0).min() > 0


@pytest.mark.parametrize("n_classes", [2, 4])
def test_classical_stacking_is_logistic_regression_on_probabilities(n_classes):
    scores, codes = specialists(2000, 0)
    scores, codes = scores[codes < n_classes, :, :n_classes], codes[codes < n_classes]
    network = fit("logistic", scores, codes)
    x = softmax(scores * network.sharpness.numpy(), axis=2).reshape(len(codes), -1)
    expected = LogisticRegression().fit(x, codes).predict_proba(x)
    assert np.abs(probabilities(network, scores) - expected).mean() < 0.005
