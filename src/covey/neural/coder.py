"""The network of an autoencoder, and its losses."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import jax
import numpy as np
import optax
from jax import Array as Tensor
from jax import lax

from covey.compute.rows import Array
from covey.neural.batches import Batch
from covey.neural.layers import Layer, log_odds, random_layer

ACTIVATIONS = {
    "silu": jax.nn.silu,
    "relu": jax.nn.relu,
    "tanh": jax.nn.tanh,
    "sigmoid": jax.nn.sigmoid,
    "linear": lambda drive: drive,
}
_STATIC = {"static": True}


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Coder:
    """The code is linear, unless it is the only hidden layer, where that would leave nothing but PCA."""

    encoder: tuple[Layer, ...]
    decoder: tuple[Layer, ...]  # without weights, if they are tied to the encoder's
    centre: Any  # the mean of the training rows; it is not learned
    activation: str = field(metadata=_STATIC)
    is_bounded: bool = field(metadata=_STATIC)  # the outputs lie between 0 and 1

    @classmethod
    def untrained(
        cls,
        sizes: list[int],
        centre: Array,
        generator: np.random.Generator,
        activation: str,
        *,
        tied: bool,
        bounded: bool,
    ) -> Coder:
        encoder = [random_layer(*pair, generator) for pair in pairwise(sizes)]
        decoder = [random_layer(*pair, generator) for pair in pairwise(sizes[::-1])]
        decoder[-1] = decoder[-1]._replace(bias=log_odds(centre) if bounded else centre)
        decoder = [layer._replace(weights=None) if tied else layer for layer in decoder]
        return cls(tuple(encoder), tuple(decoder), centre, activation, bounded)

    @property
    def sizes(self) -> list[int]:
        return [len(self.centre), *(len(layer.bias) for layer in self.encoder)]

    @property
    def is_tied(self) -> bool:
        return self.decoder[0].weights is None

    @property
    def layers(self) -> list[Layer]:
        """From the input to the output, with tied weights filled in."""
        pairs = zip(self.decoder, reversed(self.encoder), strict=True)
        return [
            *self.encoder,
            *(Layer(up.weights.T, down.bias) if down.weights is None else down for down, up in pairs),
        ]

    def encode(self, rows: Tensor) -> Tensor:
        codes = self._through(self.layers[: len(self.encoder)], rows - lax.stop_gradient(self.centre))
        return ACTIVATIONS[self.activation](codes) if len(self.encoder) == 1 else codes

    def decode(self, codes: Tensor) -> Tensor:
        drive = self.output_drive(codes)
        return jax.nn.sigmoid(drive) if self.is_bounded else drive

    def output_drive(self, codes: Tensor) -> Tensor:
        return self._through(self.layers[len(self.encoder) :], codes)

    def _through(self, layers: list[Layer], rows: Tensor) -> Tensor:
        for layer in layers[:-1]:
            rows = ACTIVATIONS[self.activation](layer(rows))
        return layers[-1](rows)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Reconstruction:
    measure: str = field(metadata=_STATIC)
    lowers_it = True
    effort = 1

    def gradient(self, coder: Coder, chains: None, batch: Batch) -> tuple[Coder, None]:
        return jax.grad(lambda moved: batch.shares @ self.losses(moved, batch.rows, batch.labels))(coder), None

    def losses(self, coder: Coder, rows: Tensor, labels: Tensor) -> Tensor:
        codes = coder.encode(rows)
        if self.measure == "cross-entropy":
            return optax.sigmoid_binary_cross_entropy(coder.output_drive(codes), rows).sum(axis=1)
        return ((coder.decode(codes) - rows) ** 2).sum(axis=1)
