import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tumorlens.errors import InputError
from tumorlens.transforms.combat import combat


def batched(seed=0, sizes=(12, 20, 7), n_genes=40):
    """Clean values, the same with a shift and scale in every batch but the first, and the batches."""
    rng = np.random.default_rng(seed)
    batch = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    clean = rng.normal(size=(len(batch), n_genes))
    shift, log_scale = rng.normal(size=(2, len(sizes), n_genes))
    shift[0] = log_scale[0] = 0
    return pd.DataFrame(clean), pd.DataFrame(clean * np.exp(0.3 * log_scale[batch]) + shift[batch]), batch


def test_matches_scanpy():
    scanpy = pytest.importorskip("scanpy")
    # scanpy divides the prior's variance by the number of genes, not by one fewer, so use many.
    _, X, batch = batched(n_genes=5000)
    samples = pd.DataFrame({"batch": pd.Categorical(batch)}, X.index.astype(str))
    expected = scanpy.pp.combat(scanpy.AnnData(X.to_numpy(), samples), inplace=False)
    np.testing.assert_allclose(combat(X, batch), expected, atol=3e-4)


def test_a_reference_batch_stays_and_the_others_return_to_it():
    clean, X, batch = batched(sizes=(2000, 2000))
    corrected = combat(X, batch, reference=0)
    pd.testing.assert_frame_equal(corrected[batch == 0], X[batch == 0])
    assert (X - clean)[batch == 1].abs().mean(axis=None) > 0.6
    assert (corrected - clean)[batch == 1].abs().mean(axis=None) < 0.05


@given(st.integers(0, 1000))
def test_missing_values_and_constant_genes_pass_through(seed):
    _, X, batch = batched(seed)
    X.iloc[seed % len(X), 3] = np.nan
    X.loc[batch == 1, 5] = 0.0
    corrected = combat(X, batch)
    assert corrected.isna().equals(X.isna()) and corrected[5].equals(X[5])


def test_a_batch_of_one_is_refused():
    _, X, batch = batched(sizes=(5, 1))
    with pytest.raises(InputError, match="Batch 1 has one sample"):
        combat(X, batch)
