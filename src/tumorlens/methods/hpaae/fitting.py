"""From an estimator's settings to its trained network. Only ``fit`` imports this, as it loads Lightning."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike

from tumorlens.evaluation.classes import NORMAL
from tumorlens.evaluation.splits import hold_out
from tumorlens.genes.lengths import gene_lengths
from tumorlens.methods.hpaae.blend import Blend
from tumorlens.methods.hpaae.plan import Objective, TrainingPlan, train
from tumorlens.transforms.augment import Augment
from tumorlens.transforms.mixing import dilute

if TYPE_CHECKING:
    from tumorlens.methods.hpaae.estimator import HpaaeClassifier

# With a diluted copy of every tumour, an organ's own genes would stop counting for its tumours.
TUMOURS_PER_DILUTED = 6


def default_rate(n_genes: int) -> float:
    """One Adam step moves the latent by about the rate times the root of the number of genes."""
    return min(1e-2, 0.25 / n_genes**0.5)


def train_network(
    model: "HpaaeClassifier", X: pd.DataFrame, x: np.ndarray, codes: np.ndarray, groups: ArrayLike | None
) -> pd.DataFrame:
    """Train ``model.network_`` on ``x``, the standardised ``X``, and return the losses by epoch."""
    rows, validation = hold_out(codes, groups, model.validation_share, model.seed)
    if model.recipe == "paper":
        plan = TrainingPlan(model.network_, x, codes, Objective(1.0, 0.0, model.learning_rate or 1e-3, 0.0))
        batch_size, final_epochs = model.batch_size or 64, 0
    else:
        x, codes, rows = _add_diluted(model, X, x, codes, rows)
        rate = model.learning_rate or default_rate(x.shape[1])
        objective = Objective(model.reconstruction_weight, 1.0, rate, model.weight_decay)
        blend = Blend(x, codes, rows, model.variation, model.mixing)
        augment = Augment(_length_effect(model), model.noise, model.length_bias, model.dropout)
        plan = TrainingPlan(model.network_, x, codes, objective, blend, augment)
        batch_size, final_epochs = model.batch_size or 128, model.final_epochs
    return train(
        plan,
        rows,
        validation,
        batch_size=batch_size,
        max_epochs=model.max_epochs,
        patience=model.patience,
        final_epochs=final_epochs,
        seed=model.seed,
    )


def _length_effect(model: "HpaaeClassifier") -> torch.Tensor:
    length = np.log(gene_lengths().reindex(model.genes_))
    scale = model.scaler_.table_["scale"][model.genes_]
    effect = ((length - length.mean()) / length.std() * scale.median() / scale).fillna(0)
    return torch.tensor(effect.to_numpy(np.float32))


def _add_diluted(
    model: "HpaaeClassifier", X: pd.DataFrame, x: np.ndarray, codes: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Add copies of training tumours mixed with the cohort's own normal tissue, if it has any."""
    normal = np.char.upper(model.classes_.astype(str))[codes[rows]] == NORMAL
    if not model.normal_share or not normal.any():
        return x, codes, rows
    rng = np.random.default_rng(model.seed)
    tumours = rng.choice(rows[~normal], 1 + (~normal).sum() // TUMOURS_PER_DILUTED, replace=False)
    values = X.to_numpy()
    shares = rng.uniform(0, model.normal_share, len(tumours))
    mixed = dilute(values[tumours], values[rng.choice(rows[normal], len(tumours))], shares)
    extra = model.standardise(pd.DataFrame(mixed, columns=X.columns))
    added = len(x) + np.arange(len(extra))
    return np.concatenate([x, extra]), np.append(codes, codes[tumours]), np.append(rows, added)
