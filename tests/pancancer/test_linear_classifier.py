import numpy as np

from tumorlens.formats.expression import as_samples
from tumorlens.methods.linear.estimator import LinearClassifier
from tumorlens.transforms.factors import Factors


def test_filling_is_the_gaussian_conditional_mean():
    rng = np.random.default_rng(0)
    factors = Factors(rng.normal(size=(12, 3)), rng.uniform(0.5, 2, 12))
    covariance = factors.loadings @ factors.loadings.T + np.diag(factors.noise)
    x = rng.normal(size=(2, 12))
    expected = covariance[:4, 4:] @ np.linalg.solve(covariance[4:, 4:], x[0, 4:])
    x[0, :4] = np.nan
    filled = factors.fill(x)
    np.testing.assert_allclose(filled[0, :4], expected)
    np.testing.assert_array_equal(filled[1], x[1])


def test_with_genes_missing_the_measured_ones_explain_the_whole_margin(demo, new_cases):
    model = LinearClassifier(steps=100).fit(as_samples(demo[0]).values, demo[1]["label"])
    X = as_samples(new_cases[0]).values[model.genes_]
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.5)
    best, shares = np.sort(model.predict_proba(X), axis=1), model.contributions(X)
    np.testing.assert_allclose(shares.sum(axis=1), np.log(best[:, -1] / best[:, -2]), atol=1e-9)
    assert not shares[model.genes_].to_numpy()[X.isna()].any()
    assert (model.predict(X) == new_cases[1]["label"]).mean() > 0.9
