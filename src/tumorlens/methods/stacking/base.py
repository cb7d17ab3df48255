"""What the ensemble asks of a base model.

A library fits each one, and what it learnt is then kept as plain arrays. Storing a model is therefore one
safetensors file, and loading it builds no object that the file chose.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import torch
from safetensors.numpy import load_file, save_file

from tumorlens.evaluation.search import Space
from tumorlens.methods.stacking.features import Arrays, Features, Inputs

PATH_STEPS = 12


@dataclass
class BaseModel:
    """Fields are settings; ``SPACE`` holds the range in which each is searched."""

    SPACE: ClassVar[Space] = {}

    def fit(self, inputs: Inputs, codes: np.ndarray, seed: int) -> None:
        """``codes`` run from zero with no gap."""
        self.arrays_ = self._learn(inputs, codes, seed)

    def _learn(self, inputs: Inputs, codes: np.ndarray, seed: int) -> Arrays:
        raise NotImplementedError

    def scores(self, inputs: Inputs) -> np.ndarray:
        """Logits (samples, classes), up to a temperature that the ensemble fits."""
        raise NotImplementedError

    def shares(self, inputs: Inputs, direction: np.ndarray, features: Features) -> pd.DataFrame:
        """Each gene's share of ``(direction * scores).sum(axis=1)``, against the average training sample."""
        raise NotImplementedError

    def save(self, stem: Path) -> dict[str, Any]:
        """Write files whose names start as ``stem`` does, and return any state besides."""
        save_arrays(self.arrays_, stem)
        return {}

    def restore(self, stem: Path, state: dict[str, Any]) -> None:
        self.arrays_ = load_arrays(stem)


@dataclass
class SmoothModel(BaseModel):
    """A differentiable function of the whitened genes, explained by integrated gradients."""

    def _forward(self, x: torch.Tensor, **weights: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    def _function(self, like: np.ndarray) -> Callable[[torch.Tensor], torch.Tensor]:
        weights = {key: torch.from_numpy(value.astype(like.dtype)) for key, value in self.arrays_.items()}
        return lambda x: self._forward(x, **weights)

    def scores(self, inputs: Inputs) -> np.ndarray:
        return self._function(inputs.whitened)(torch.from_numpy(inputs.whitened)).numpy()

    def shares(self, inputs: Inputs, direction: np.ndarray, features: Features) -> pd.DataFrame:
        slope = mean_slope(self._function(inputs.whitened), inputs.whitened, direction)
        return pd.DataFrame(inputs.standard * features.whiten(slope), columns=features.genes)


def mean_slope(
    function: Callable[[torch.Tensor], torch.Tensor], x: np.ndarray, direction: np.ndarray
) -> np.ndarray:
    """The gradient of ``direction * function(x)``, averaged on the straight path from zero to each row.

    Multiplied by ``x``, it gives the integrated gradients of Sundararajan et al. (2017).
    """
    slope = np.zeros_like(x)
    for place, weight in zip(*np.polynomial.legendre.leggauss(PATH_STEPS), strict=True):
        point = torch.tensor(x * (place + 1) / 2, requires_grad=True)
        with torch.enable_grad():
            (gradient,) = torch.autograd.grad(function(point), point, torch.from_numpy(direction))
        slope += weight / 2 * gradient.numpy()
    return slope


def save_arrays(arrays: Arrays, stem: Path) -> None:
    contiguous = {name: np.ascontiguousarray(value) for name, value in arrays.items()}
    save_file(contiguous, stem.with_suffix(".safetensors"))


def load_arrays(stem: Path) -> Arrays:
    return load_file(stem.with_suffix(".safetensors"))
