"""TabNet (Arik and Pfister 2021), the paper's neural comparator. It needs the `tabnet` extra."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from pytorch_tabnet.tab_network import TabNetNoEmbeddings
from sklearn.base import BaseEstimator, ClassifierMixin

from tumorlens.methods.stacking.features import Features, Selection
from tumorlens.methods.stacking.plan import ClassifierPlan

SPARSITY = 1e-3


class _TabNetPlan(ClassifierPlan):
    def training_step(self, batch: tuple[torch.Tensor, torch.Tensor], index: int) -> torch.Tensor:
        logits, negative_entropy = self.network(batch[0])
        return torch.nn.functional.cross_entropy(logits, batch[1]) - SPARSITY * negative_entropy


@dataclass(eq=False, repr=False)
class TabNetClassifier(ClassifierMixin, BaseEstimator):
    """TabNet on the standardised genes that ``selection`` keeps, as the ensemble's tree models see them."""

    selection: Selection
    width: int = 32
    epochs: int = 120
    seed: int = 0

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        self.classes_, codes = np.unique(np.asarray(y), return_inverse=True)
        self.features_ = Features.fit(X, codes, self.selection.choose(X, codes, self.seed)[0], self.seed)
        x = self.features_.transform(X).standard
        with torch.random.fork_rng():
            torch.manual_seed(self.seed)
            self.network_ = TabNetNoEmbeddings(x.shape[1], len(self.classes_), self.width, self.width)
        # The library keeps this outside the module's state, where Lightning would not move it to the device.
        encoder = self.network_.encoder
        encoder.register_buffer("group_attention_matrix", vars(encoder).pop("group_attention_matrix"), False)
        plan = _TabNetPlan(self.network_, 2e-2)
        plan.run(x, codes, batch=128, epochs=self.epochs, seed=self.seed, name="TabNet")
        return self

    @torch.no_grad()
    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        logits, _ = self.network_(torch.from_numpy(self.features_.transform(X, np.float32).standard))
        return logits.double().softmax(dim=1).numpy()
