"""The paper's four ways to spoil test samples (its section 4.6), applied to log1p-CPM."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tumorlens.studies.hpaae.settings import HpaaeStudy
from tumorlens.transforms.combat import combat

NOISE = "Gaussian noise"
ZEROS = "Dropout as zeros"
MISSING = "Dropout as missing"
# The paper gives no size for a batch's change of scale. An effect of one changes it by about a quarter.
SCALE_EFFECT = 0.25
# Enough training samples to tell ComBat each gene's mean and spread.
REFERENCE_SAMPLES = 1000


def add_noise(logs: pd.DataFrame, spread: pd.Series, level: float, rng: np.random.Generator) -> pd.DataFrame:
    """Gaussian noise of `level` times each gene's standard deviation."""
    return logs + level * spread.to_numpy() * rng.standard_normal(logs.shape, dtype=np.float32)


def drop_genes(logs: pd.DataFrame, rate: float, rng: np.random.Generator) -> pd.DataFrame:
    """Each value goes missing with probability `rate`."""
    return logs.mask(rng.random(logs.shape) < rate)


def add_batch_effects(
    logs: pd.DataFrame,
    mean: pd.Series,
    spread: pd.Series,
    batch: np.ndarray,
    level: float,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Each batch shifts each gene by about `level` standard deviations, and rescales it about its mean."""
    shift, log_scale = level * rng.standard_normal((2, batch.max() + 1, logs.shape[1]), dtype=np.float32)
    return (logs - mean) * np.exp(SCALE_EFFECT * log_scale)[batch] + mean + (shift * spread.to_numpy())[batch]


def perturbed(
    train: pd.DataFrame, test: pd.DataFrame, study: HpaaeStudy, rng: np.random.Generator
) -> Iterator[tuple[str, float, pd.DataFrame]]:
    """(experiment, level, spoilt `test`) for every setting of the study. Values are linear, in and out."""
    known, logs = _log(train.iloc[rng.permutation(len(train))[:REFERENCE_SAMPLES]]), _log(test)
    mean, spread = known.mean().fillna(0), known.std().fillna(0)
    for level in [0.0, *study.noise]:
        yield NOISE, level, _linear(add_noise(logs, spread, level, rng))
    for rate in [0.0, *study.dropout]:
        thinned = drop_genes(logs, rate, rng)
        yield MISSING, rate, _linear(thinned)
        yield ZEROS, rate, _linear(thinned.fillna(0).where(logs.notna()))
    for count in study.batches:
        # ComBat needs two samples a batch, so a tiny test part gets fewer batches.
        batch = rng.permutation(len(test)) % max(1, min(count, len(test) // 2))
        name = f"{count} batch{'es' if count > 1 else ''}"
        for level in [0.0, *study.batch_effects]:
            # Clipped first, because ComBat would never be given negative expression.
            shifted = add_batch_effects(logs, mean, spread, batch, level, rng).clip(lower=0)
            yield name, level, _linear(shifted)
            corrected = combat(pd.concat([known, shifted]), np.append(np.full(len(known), -1), batch), -1)
            yield f"{name}, ComBat", level, _linear(corrected.iloc[len(known) :])


def _log(X: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(np.log1p(X.to_numpy(np.float32)), X.index, X.columns)


def _linear(logs: pd.DataFrame) -> pd.DataFrame:
    # No gene can hold more than the whole million.
    return pd.DataFrame(np.expm1(logs.to_numpy(np.float32).clip(0, np.log1p(1e6))), logs.index, logs.columns)
