"""Fitting a combiner on out-of-fold scores."""

from dataclasses import dataclass

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from tumorlens.methods.stacking.combiners import (
    AttentionStack,
    CombinerName,
    LogisticStack,
    SoftVote,
    fit_weights,
)

# The pool is drawn this far towards equal weights: those of the least log loss neglect the kernel
# models, whose probabilities are poor but whose calls are the best.
EVENNESS = 0.5


@dataclass(frozen=True)
class MetaLearner:
    """The settings of a combiner."""

    kind: CombinerName
    heads: int
    layers: int
    epochs: int
    seed: int

    def build(self, n_models: int, n_classes: int) -> SoftVote:
        with torch.random.fork_rng():
            torch.manual_seed(self.seed)
            if self.kind == "attention":
                return AttentionStack(n_models, n_classes, 4 * self.heads, self.heads, self.layers)
            return (SoftVote if self.kind == "soft_vote" else LogisticStack)(n_models, n_classes)

    def fit(self, scores: np.ndarray, codes: np.ndarray) -> SoftVote:
        """``scores`` are (samples, models, classes), each from models that did not train on the sample."""
        network = self.build(*scores.shape[1:])
        for model in range(scores.shape[1]):
            network.sharpness[model] = fit_weights(scores[:, [model]], codes)[0].item()
        logs = network.calibrated(torch.from_numpy(scores)).numpy()
        if isinstance(network, AttentionStack):
            from tumorlens.methods.stacking.plan import BATCH, ClassifierPlan

            weights = fit_weights(logs, codes)[0]
            weights += EVENNESS * (weights.mean() - weights)
            network.pool[:, 0] = torch.from_numpy(weights * fit_weights((weights @ logs)[:, None], codes)[0])
            plan = ClassifierPlan(network, 2e-3)
            plan.run(scores, codes, batch=BATCH, epochs=self.epochs, seed=self.seed, name="Meta-learner")
        elif isinstance(network, LogisticStack):
            _fit_logistic(network.linear, np.exp(logs), codes)
        return ready(network)


def ready(network: SoftVote) -> SoftVote:
    """In double precision, a sample's result is the same in any batch, to far below the printed digits."""
    return network.double().eval().requires_grad_(False)


def _fit_logistic(layer: torch.nn.Linear, probabilities: np.ndarray, codes: np.ndarray) -> None:
    # One imagined sample a class, on which all models agree, gives a row to classes never scored out of fold.
    n_models, n_classes = probabilities.shape[1:]
    x = np.vstack([probabilities.reshape(len(codes), -1), np.tile(np.eye(n_classes), n_models)])
    model = LogisticRegression(max_iter=500).fit(x, np.append(codes, np.arange(n_classes)))
    pad = (n_classes - len(model.coef_), 0)
    weight, bias = np.pad(model.coef_, (pad, (0, 0))), np.pad(model.intercept_, pad)
    layer.load_state_dict({"weight": torch.from_numpy(weight), "bias": torch.from_numpy(bias)})
