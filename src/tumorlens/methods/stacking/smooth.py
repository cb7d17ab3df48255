"""The differentiable base models: linear, kernel, Gaussian and a perceptron."""

import warnings
from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from annotated_types import Ge
from scipy import linalg
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.utils.extmath import randomized_svd
from torch import Tensor
from torch.nn.functional import gelu, linear

from tumorlens.bounds import Amount, Count, Positive
from tumorlens.evaluation.search import Space
from tumorlens.methods.stacking.base import SmoothModel
from tumorlens.methods.stacking.features import Arrays, Inputs


def log_range(low: float, high: float) -> dict[str, Any]:
    return {"low": low, "high": high, "log": True}


@dataclass
class Logistic(SmoothModel):
    """Multinomial ridge logistic regression."""

    C: Positive = 0.05
    SPACE: ClassVar[Space] = {"C": log_range(0.005, 1.0)}

    def _learn(self, inputs: Inputs, codes: np.ndarray, seed: int) -> Arrays:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = LogisticRegression(C=self.C, max_iter=200, tol=3e-4).fit(inputs.whitened, codes)
        # For two classes scikit-learn keeps one logit; the first class's is zero.
        pad = (len(model.classes_) - len(model.coef_), 0)
        return {"weight": np.pad(model.coef_, (pad, (0, 0))), "bias": np.pad(model.intercept_, pad)}

    def _forward(self, x: Tensor, **weights: Tensor) -> Tensor:
        return linear(x, **weights)


def _kernel(x: Tensor, centres: Tensor, gamma: float) -> Tensor:
    """The Gaussian kernel. ``gamma`` is for the mean squared difference, so it suits any number of genes."""
    rate = gamma / x.shape[1]
    exponent = torch.addmm(-rate * centres.square().sum(dim=1), x, centres.T, alpha=2 * rate)
    return exponent.sub_(rate * x.square().sum(dim=1, keepdim=True)).exp_()


def _gram(inputs: Inputs, gamma: float) -> np.ndarray:
    x = torch.from_numpy(inputs.whitened)
    return _kernel(x, x, gamma).numpy()


@dataclass
class KernelRidge(SmoothModel):
    """Gaussian-kernel least squares on class indicators."""

    gamma: Positive = 0.5
    penalty: Annotated[float, Ge(1e-3)] = 0.05
    SPACE: ClassVar[Space] = {"gamma": log_range(0.15, 1.5), "penalty": log_range(0.005, 0.5)}

    def _learn(self, inputs: Inputs, codes: np.ndarray, seed: int) -> Arrays:
        gram = _gram(inputs, self.gamma)
        gram[np.diag_indices_from(gram)] += self.penalty
        targets = np.eye(codes.max() + 1, dtype=gram.dtype)[codes]
        factor = linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)
        return {"centres": inputs.whitened, "weight": linalg.cho_solve(factor, targets, check_finite=False)}

    def _forward(self, x: Tensor, **weights: Tensor) -> Tensor:
        return _kernel(x, weights["centres"], self.gamma) @ weights["weight"]


@dataclass
class Svm(SmoothModel):
    """A Gaussian-kernel support vector machine. A class scores the soft minimum of its pairwise margins."""

    C: Positive = 8.0
    gamma: Positive = 0.3
    SPACE: ClassVar[Space] = {"C": log_range(1.0, 50.0), "gamma": log_range(0.08, 1.0)}
    SHARPNESS: ClassVar[float] = 5.0

    def _learn(self, inputs: Inputs, codes: np.ndarray, seed: int) -> Arrays:
        # BLAS builds the kernel many times faster than libsvm does.
        model = SVC(C=self.C, kernel="precomputed").fit(_gram(inputs, self.gamma), codes)
        n_classes, owner = len(model.classes_), codes[model.support_]
        # weight[v, j] is vector v's vote for its own class against class j.
        weight = np.zeros((len(owner), n_classes), np.float32)
        weight[owner[:, None] != np.arange(n_classes)] = np.abs(model.dual_coef_).T.ravel()
        bias = np.zeros((n_classes, n_classes), np.float32)
        for pair, intercept in zip(combinations(range(n_classes), 2), model.intercept_, strict=True):
            bias[pair] = -intercept if n_classes == 2 else intercept
        centres = inputs.whitened[model.support_]
        return {"centres": centres, "weight": weight, "bias": bias, "sizes": model.n_support_}

    def margins(self, x: Tensor, **weights: Tensor) -> Tensor:
        """(samples, classes, classes): how far each class is ahead of each other one."""
        sizes = weights["sizes"].int().tolist()
        kernels = _kernel(x, weights["centres"], self.gamma).split(sizes, dim=1)
        votes = [kernel @ part for kernel, part in zip(kernels, weights["weight"].split(sizes), strict=True)]
        pull = torch.stack(votes, dim=1) + weights["bias"]
        return pull - pull.mT

    def _forward(self, x: Tensor, **weights: Tensor) -> Tensor:
        return -(-self.SHARPNESS * self.margins(x, **weights)).logsumexp(dim=2)


@dataclass
class Quadratic(SmoothModel):
    """Regularised discriminant analysis: each class is a Student t cloud with main axes of its own.

    ``prior`` is the number of imagined samples that pull a class's covariance towards a sphere.
    """

    prior: Positive = 700.0
    axes: Count = 48
    SPACE: ClassVar[Space] = {"prior": log_range(200.0, 10000.0)}
    FREEDOM: ClassVar[float] = 10.0

    def _learn(self, inputs: Inputs, codes: np.ndarray, seed: int) -> Arrays:
        x, sizes = inputs.whitened, np.bincount(codes)
        means = np.stack([x[codes == code].mean(axis=0) for code in range(len(sizes))])
        residuals = x - means[codes]
        unit = np.sqrt(np.square(residuals).mean()) + 1e-3
        axes = np.zeros((len(sizes), self.axes, x.shape[1]), np.float32)
        log_volume = np.zeros(len(sizes), np.float32)
        for code, size in enumerate(sizes):
            rank = min(self.axes, size, x.shape[1])
            _, singular, vectors = randomized_svd(residuals[codes == code], rank, n_iter=2, random_state=seed)
            stretch = 1 + (singular / unit) ** 2 / self.prior
            axes[code, :rank] = vectors * np.sqrt(1 - 1 / stretch)[:, None]
            log_volume[code] = np.log(stretch).sum() / 2
        return {"means": means, "axes": axes, "log_volume": log_volume, "unit": unit.reshape(1)}

    def _forward(self, x: Tensor, **weights: Tensor) -> Tensor:
        means, axes = weights["means"], weights["axes"]
        along = torch.einsum("ng,kag->nka", x, axes) - torch.einsum("kg,kag->ka", means, axes)
        plain = x.square().sum(dim=1, keepdim=True) - 2 * x @ means.T + means.square().sum(dim=1)
        distance = (plain - along.square().sum(dim=2)).clamp(min=0) / weights["unit"] ** 2
        shape = (x.shape[1] + self.FREEDOM) / 2
        return -weights["log_volume"] - shape * torch.log1p(distance / self.FREEDOM)


@dataclass
class Perceptron(SmoothModel):
    """One hidden layer. Each training sample gets noise, and another sample's departure from its class."""

    width: Count = 256
    noise: Amount = 0.6
    borrowed: Amount = 0.7
    epochs: Count = 30

    def _learn(self, inputs: Inputs, codes: np.ndarray, seed: int) -> Arrays:
        from tumorlens.methods.stacking.plan import train_perceptron

        network = train_perceptron(inputs.whitened, codes, seed=seed, **vars(self))
        return {name: value.numpy() for name, value in network.state_dict().items()}

    def _forward(self, x: Tensor, **weights: Tensor) -> Tensor:
        hidden = gelu(linear(x, weights["0.weight"], weights["0.bias"]))
        return linear(hidden, weights["2.weight"], weights["2.bias"])
