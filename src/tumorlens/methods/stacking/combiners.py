"""Ways to turn base models' scores (samples, models, classes) into one set of logits."""

from typing import Literal

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import log_softmax
from torch import Tensor, nn

CombinerName = Literal["attention", "soft_vote", "logistic"]
CANDIDATES = 3
LOWEST = -12.0


class SoftVote(nn.Module):
    """The mean of the base models' probabilities, each at the temperature that suits it out of fold."""

    sharpness: Tensor

    def __init__(self, n_models: int, n_classes: int) -> None:
        super().__init__()
        self.register_buffer("sharpness", torch.ones(n_models, 1))

    def calibrated(self, scores: Tensor) -> Tensor:
        """Each base model's log probabilities."""
        return (scores * self.sharpness).log_softmax(dim=2)

    def forward(self, scores: Tensor) -> Tensor:
        return self.calibrated(scores).logsumexp(dim=1)


class LogisticStack(SoftVote):
    """Classical stacking: logistic regression on all the base models' probabilities."""

    def __init__(self, n_models: int, n_classes: int) -> None:
        super().__init__(n_models, n_classes)
        self.linear = nn.Linear(n_models * n_classes, n_classes)

    def forward(self, scores: Tensor) -> Tensor:
        return self.linear(self.calibrated(scores).exp().flatten(1))


class AttentionStack(SoftVote):
    """A transformer that corrects a weighted pool of the base models' log probabilities.

    A token is one model's opinion of one of the pool's three likeliest classes. The correction starts at
    zero, so a cohort too small to teach the transformer anything still gets the pool.
    """

    pool: Tensor

    def __init__(
        self, n_models: int, n_classes: int, width: int = 32, heads: int = 8, layers: int = 2
    ) -> None:
        super().__init__(n_models, n_classes)
        self.register_buffer("pool", torch.full((n_models, 1), 1 / n_models))
        self.opinion = nn.Linear(3, width)
        self.model_embedding = nn.Parameter(0.3 * torch.randn(n_models, 1, width))
        self.class_embedding = nn.Parameter(0.1 * torch.randn(n_classes, width))
        self.layers = nn.ModuleList(_Layer(width, heads) for _ in range(layers))
        self.head = nn.Linear(width, 2)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, scores: Tensor) -> Tensor:
        return self._run(scores)[0]

    def attention(self, scores: Tensor) -> Tensor:
        """Each token's share of a head's attention: (samples, layers, heads, models, ranks)."""
        maps = torch.stack(self._run(scores)[1], dim=1)
        return maps.mean(dim=3).unflatten(3, (scores.shape[1], -1))

    def _run(self, scores: Tensor) -> tuple[Tensor, list[Tensor]]:
        logs = self.calibrated(scores)
        pooled = (logs * self.pool).sum(dim=1).log_softmax(dim=1)
        shared, top = pooled.topk(min(CANDIDATES, pooled.shape[1]))
        own = logs.take_along_dim(top[:, None], dim=2)
        opinions = [2 * own.exp(), _squash(own), _squash(shared)[:, None].expand_as(own)]
        tokens = self.opinion(torch.stack(opinions, dim=3)) + self.model_embedding
        tokens = (tokens + nn.functional.embedding(top, self.class_embedding)[:, None]).flatten(1, 2)
        maps = []
        for layer in self.layers:
            tokens, weights = layer(tokens)
            maps.append(weights)
        trust, shift = self.head(tokens).unflatten(1, own.shape[1:]).unbind(dim=3)
        return pooled.scatter_add(1, top, (trust * _squash(own) + shift).mean(dim=1)), maps


def _squash(logs: Tensor) -> Tensor:
    """Log probabilities on the network's scale; how far below one in 100,000 a class lies says nothing."""
    return 3 * torch.tanh(logs / -LOWEST)


class _Layer(nn.Module):
    """A pre-norm encoder layer that also returns its attention weights, which PyTorch's own does not."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.attend = nn.MultiheadAttention(width, heads, batch_first=True)
        self.dense = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 2 * width),
            nn.GELU(),
            nn.Linear(2 * width, width),
            nn.Dropout(0.1),
        )

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        normed = self.norm(tokens)
        mixed, weights = self.attend(normed, normed, normed, average_attn_weights=False)
        tokens = tokens + mixed
        return tokens + self.dense(tokens), weights


def fit_weights(scores: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, float]:
    """The non-negative weight of each model's scores in the likeliest softmax, and its log loss.

    For one model this is its inverse temperature. One imagined error, shared among the samples, keeps the
    weights finite when no sample is wrong.
    """
    n, n_models, n_classes = scores.shape
    scale = scores.std(axis=2).mean(axis=0) + 1e-9
    scaled = scores / scale[:, None]
    doubt = 1 / (n + 2)
    targets = (1 - doubt) * np.eye(n_classes)[codes] + doubt / n_classes

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(weights @ scaled, axis=1)
        return -(targets * logs).sum() / n, np.einsum("nk,nmk->m", np.exp(logs) - targets, scaled) / n

    best = minimize(loss, np.full(n_models, 1 / n_models), jac=True, bounds=[(1e-3, None)] * n_models)
    return best.x / scale, float(best.fun)
