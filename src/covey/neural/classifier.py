"""The classifier of a deep belief net: logistic layers under a softmax, and their training by backpropagation."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array as Tensor

from covey.neural import noise
from covey.neural.batches import Batch
from covey.neural.device import compiled
from covey.neural.layers import Layer


@compiled
def class_probabilities(layers: tuple[Layer, ...], rows: Tensor) -> Tensor:
    return jax.nn.softmax(_class_scores(layers, rows))


@compiled
def likeliest_classes(layers: tuple[Layer, ...], rows: Tensor) -> Tensor:
    return _class_scores(layers, rows).argmax(axis=1)


def _class_scores(layers: tuple[Layer, ...], rows: Tensor) -> Tensor:
    for layer in layers[:-1]:
        rows = jax.nn.sigmoid(layer(rows))
    return layers[-1](rows)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Classification:
    """Each layer takes its inputs less their `centres`, so that a step in its weights does not also shift its bias."""

    centres: tuple[Any, ...]
    dropouts: Any  # the share of its inputs that each layer loses
    smoothing: Any
    radius: Any  # of sharpness-aware minimisation (Foret and others), or None
    measure = "cross-entropy"
    lowers_it = True
    effort = 2

    def gradient(self, layers: tuple[Layer, ...], chains: None, batch: Batch) -> tuple[tuple[Layer, ...], None]:
        def loss(layers: tuple[Layer, ...]) -> Tensor:
            rows = batch.rows
            for index, (layer, dropout, centre) in enumerate(zip(layers, self.dropouts, self.centres, strict=True)):
                is_kept = noise.uniform(noise.branch(batch.seed, index), rows.shape) >= dropout
                rows = layer(jnp.where(is_kept, (jax.nn.sigmoid(rows) if index else rows) / (1 - dropout), 0) - centre)
            targets = optax.smooth_labels(jax.nn.one_hot(batch.labels, rows.shape[1], dtype=np.float32), self.smoothing)
            return batch.shares @ optax.softmax_cross_entropy(rows, targets)

        gradient = jax.grad(loss)(layers)
        if self.radius is not None:  # descend as from the worst point nearby
            reach = self.radius / (optax.tree.norm(gradient) + 1e-12)
            gradient = jax.grad(loss)(optax.tree.add_scale(layers, reach, gradient))
        return gradient, None

    def uncentred(self, layers: tuple[Layer, ...]) -> tuple[Layer, ...]:
        pairs = zip(layers, self.centres, strict=True)
        return tuple(Layer(weights, bias - centre @ weights) for (weights, bias), centre in pairs)

    def losses(self, layers: tuple[Layer, ...], rows: Tensor, labels: Tensor) -> Tensor:
        return optax.softmax_cross_entropy_with_integer_labels(_class_scores(self.uncentred(layers), rows), labels)
