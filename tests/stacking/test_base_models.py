"""Each base model keeps only arrays, so each is checked against the library's own predictions."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import softmax
from scipy.stats import multivariate_t
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from tumorlens.methods.stacking.features import Features
from tumorlens.methods.stacking.members import make_base

GENES = 12
SMALL = {
    "logistic": {},
    "svm": {},
    "kernel_ridge": {},
    "quadratic": {},
    "perceptron": {"epochs": 5},
    "random_forest": {"trees": 10},
    "gradient_boosting": {"rounds": 8},
    "xgboost": {"rounds": 8, "gene_share": 0.5},
}


@pytest.fixture(scope="module", params=[2, 4], ids=["two classes", "four classes"])
def task(request):
    rng = np.random.default_rng(0)
    codes = np.arange(140) % request.param
    logs = rng.normal(size=(140, GENES)) + rng.normal(size=(request.param, GENES))[codes]
    X = pd.DataFrame(np.exp(logs)).add_prefix("G")
    features = Features.fit(X[:120], codes[:120], list(X), 0)
    return features, features.transform(X[:120], np.float32), codes[:120], features.transform(X[120:])


def fitted(name, task, **settings):
    model = make_base(name, SMALL[name] | settings)
    model.fit(task[1], task[2], 0)
    return model


def test_logistic(task):
    _, train, codes, test = task
    expected = LogisticRegression(C=0.05).fit(train.whitened, codes).predict_proba(test.whitened)
    np.testing.assert_allclose(softmax(fitted("logistic", task).scores(test), axis=1), expected, atol=5e-3)


def test_kernel_ridge(task):
    _, train, codes, test = task
    model = KernelRidge(0.05, kernel="rbf", gamma=0.5 / GENES).fit(
        train.whitened, pd.get_dummies(codes) * 1.0
    )
    np.testing.assert_allclose(
        fitted("kernel_ridge", task).scores(test), model.predict(test.whitened), atol=1e-3
    )


def test_svm_margins(task):
    _, train, codes, test = task
    library = SVC(C=8, gamma=0.3 / GENES, decision_function_shape="ovo").fit(train.whitened, codes)
    expected = library.decision_function(test.whitened)
    model = fitted("svm", task)
    weights = {key: torch.tensor(value).double() for key, value in model.arrays_.items()}
    first, second = np.triu_indices(codes.max() + 1, 1)
    margins = model.margins(torch.tensor(test.whitened), **weights).numpy()[:, first, second]
    np.testing.assert_allclose(margins, expected if expected.ndim == 2 else -expected[:, None], atol=1e-2)


def test_quadratic_is_a_student_t_density(task):
    _, train, codes, test = task
    groups = [train.whitened[codes == code] for code in np.unique(codes)]
    scatters = [np.cov(group.T, bias=True) * len(group) for group in groups]
    sphere = np.eye(GENES) * np.trace(sum(scatters)) / train.whitened.size
    densities = [
        multivariate_t(group.mean(axis=0), sphere + scatter / 50, df=10).logpdf(test.whitened)
        for group, scatter in zip(groups, scatters, strict=True)
    ]
    scores = fitted("quadratic", task, prior=50.0).scores(test)
    np.testing.assert_allclose(softmax(scores, axis=1), softmax(np.transpose(densities), axis=1), atol=2e-3)


def test_random_forest(task):
    _, train, codes, test = task
    forest = RandomForestClassifier(10, min_samples_leaf=2, random_state=0).fit(train.standard, codes)
    votes = np.exp(fitted("random_forest", task).scores(test))
    np.testing.assert_allclose(votes, forest.predict_proba(test.standard) + 1e-3, atol=1e-6)


def test_gradient_boosting(task):
    _, train, codes, test = task
    library = GradientBoostingClassifier(
        n_estimators=8,
        learning_rate=0.08,
        min_samples_leaf=10,
        max_features="sqrt",
        init="zero",
        random_state=0,
    ).fit(train.standard, codes)
    probabilities = softmax(fitted("gradient_boosting", task).scores(test), axis=1)
    np.testing.assert_allclose(probabilities, library.predict_proba(test.standard), atol=1e-6)


@pytest.mark.parametrize("name", SMALL)
def test_shares_explain_all_that_differs_between_samples(name, task):
    features, _, codes, test = task
    model = fitted(name, task)
    direction = np.zeros((20, codes.max() + 1))
    direction[:, :2] = 1.5, -1.5
    margin = (model.scores(test) * direction).sum(axis=1)
    rest = margin - model.shares(test, direction, features).sum(axis=1)
    assert rest.std() < 0.02 * margin.std()


@pytest.mark.parametrize("name", SMALL)
def test_a_restored_model_scores_the_same(name, task, tmp_path):
    model, restored = fitted(name, task), make_base(name, SMALL[name])
    restored.restore(tmp_path / name, model.save(tmp_path / name))
    np.testing.assert_allclose(restored.scores(task[3]), model.scores(task[3]), atol=1e-12)
    assert {path.suffix for path in tmp_path.iterdir()} <= {".safetensors", ".ubj"}
