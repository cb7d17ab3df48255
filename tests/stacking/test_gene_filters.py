import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.feature_selection import SelectFdr, VarianceThreshold, f_classif, mutual_info_classif
from statsmodels.stats.multitest import multipletests

from tumorlens.transforms.gene_filters import (
    AnovaFilter,
    CorrelationFilter,
    MutualInformationFilter,
    VarianceFilter,
)
from tumorlens.transforms.outliers import SpearmanScreen


def cohort(n=60, genes=700, seed=0):
    """Three classes; the first 40 genes tell them apart. It spans more than one block of genes."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 3
    values = rng.normal(size=(n, genes))
    values[:, :40] += 2 * rng.normal(size=(3, 40))[y]
    return pd.DataFrame(values).add_prefix("G"), y


def test_anova_matches_scikit_learn_and_statsmodels():
    X, y = cohort()
    anova = AnovaFilter().fit(X, y)
    np.testing.assert_allclose(
        anova.q_values_, multipletests(f_classif(X, y)[1], method="fdr_bh")[1], rtol=1e-6
    )
    assert set(anova.genes_) == set(SelectFdr(alpha=0.05).fit(X, y).get_feature_names_out())


def test_anova_keeps_a_perfect_marker_and_drops_a_constant():
    X, y = cohort()
    genes = AnovaFilter().fit(X.assign(perfect=y, constant=3.0), y).genes_
    assert genes[0] == "perfect"
    assert "constant" not in genes


def test_anova_falls_back_on_the_strongest_genes():
    X, y = cohort()
    noise = X.iloc[:, 40:]
    assert AnovaFilter().fit(noise, y).genes_ == []
    strongest = noise.columns[np.argsort(-f_classif(noise, y)[0])[:5]]
    assert AnovaFilter(min_genes=5).fit(noise, y).genes_ == strongest.tolist()


def test_variance_matches_scikit_learn():
    X, _ = cohort()
    assert set(VarianceFilter(1.1).fit(X).genes_) == set(
        VarianceThreshold(1.1).fit(X).get_feature_names_out()
    )


def test_mutual_information_matches_scikit_learn():
    X, y = cohort(genes=80)
    expected = X.columns[mutual_info_classif(X, y, random_state=0) >= 0.3]
    assert 5 < len(expected) < 40
    assert set(MutualInformationFilter(0.3).fit_transform(X, y)) == set(expected)


@given(st.integers(0, 1000), st.floats(0.7, 0.99), st.none() | st.integers(1, 600))
def test_correlation_filter_is_the_greedy_rule(seed, threshold, max_genes):
    rng = np.random.default_rng(seed)
    sources = rng.normal(size=(30, 150))[:, rng.integers(150, size=600)] * rng.choice([-1, 1], 600)
    X = pd.DataFrame(sources + 0.3 * rng.normal(size=(30, 600)))
    matrix, kept = np.abs(np.corrcoef(X, rowvar=False)), []
    for gene in X:
        if (matrix[gene, kept] <= threshold).all():
            kept.append(gene)
    assert CorrelationFilter(threshold, max_genes).fit(X).genes_ == kept[:max_genes]


def test_spearman_screen_matches_scipy_and_finds_a_scrambled_sample():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.poisson(rng.lognormal(1, 1.5, 200), (40, 200)).astype(float))
    X.iloc[7] = rng.permutation(X.iloc[7])
    train, new = X.iloc[:30], X.iloc[30:].copy()
    matrix = spearmanr(X, axis=1).statistic
    means = (matrix[:30, :30].sum(axis=1) - 1) / 29
    screen = SpearmanScreen().fit(train)
    np.testing.assert_allclose(screen.correlations_, means, atol=1e-6)
    np.testing.assert_allclose(screen.correlations(new), matrix[30:, :30].mean(axis=1), atol=1e-6)
    assert screen.threshold_ == pytest.approx(means.mean() - 2 * means.std(ddof=1), abs=1e-6)
    assert np.flatnonzero(screen.outliers_).tolist() == [7]

    new.iloc[2] = rng.permutation(new.iloc[2])
    assert np.flatnonzero(screen.flag(new.iloc[:, ::-1])).tolist() == [2]
