import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_selection import mutual_info_classif

from tumorlens.transforms import mutual_information as module
from tumorlens.transforms.mutual_information import mutual_information


@given(seed=st.integers(0, 10_000), n_classes=st.integers(2, 4), tied=st.booleans())
def test_matches_scikit_learn(seed, n_classes, tied):
    rng = np.random.default_rng(seed)
    # Under eight samples a class, scikit-learn's brute-force distances round and blur its own counts.
    y = np.r_[np.repeat(np.arange(n_classes), 15), 99]
    X = rng.normal(size=(len(y), 4)) + (y[:, None] % 2) * np.arange(4)
    X = X.round() if tied else X
    expected = mutual_info_classif(X, y, random_state=seed)
    np.testing.assert_allclose(mutual_information(X, y, seed=seed), expected, atol=5e-3 if tied else 1e-9)


def test_a_separating_gene_carries_the_label_entropy_in_any_block(monkeypatch):
    monkeypatch.setattr(module, "BLOCK_VALUES", 800)
    y = np.repeat(["a", "b"], 200)
    X = np.random.default_rng(0).normal(size=(400, 5))
    X[:, 4] += 50 * (y == "a")
    np.testing.assert_allclose(mutual_information(X, y), [0, 0, 0, 0, np.log(2)], atol=0.05)
