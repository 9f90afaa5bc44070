"""A layer of weights, and how it starts out."""

from typing import Any, NamedTuple

import numpy as np
from jax import Array as Tensor
from scipy.special import logit

from covey.compute.rows import Array

_RAREST = 1e-3


class Layer(NamedTuple):
    weights: Any  # inputs × outputs
    bias: Any

    def __call__(self, rows: Tensor) -> Tensor:
        return rows @ self.weights + self.bias


def random_layer(n_inputs: int, n_outputs: int, generator: np.random.Generator) -> Layer:
    """Glorot's spread, which keeps the size of signals in both directions."""
    weights = generator.standard_normal((n_inputs, n_outputs), np.float32) * (2 / (n_inputs + n_outputs)) ** 0.5
    return Layer(weights, np.zeros(n_outputs, np.float32))


def log_odds(means: Array) -> Array:
    """The biases that give logistic units these means."""
    return logit(means.clip(_RAREST, 1 - _RAREST))
