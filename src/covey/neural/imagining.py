"""The top of a deep belief net: an RBM whose last visible units hold a label, and always stay clamped."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array as Tensor

from covey.neural import noise
from covey.neural.batches import Batch
from covey.neural.boltzmann import Machine, Stack, contrast, run_chains

_LOUDNESS = 4.0  # of a label's unit, which has hundreds of others to outvote; saved models rely on it
_RESTARTS = 0.02  # the chance in each step that a chain starts afresh
_GIBBS_STEPS = 3


class Chains(NamedTuple):
    hidden: Any
    labels: Any  # −1 before the first step


def with_label_units(machine: Machine, n_classes: int) -> Machine:
    """The same machine, with units for the labels that have no effect yet."""

    def widened(array: np.ndarray) -> np.ndarray:
        return np.concatenate([array, np.zeros((*array.shape[:-1], n_classes), np.float32)], axis=-1)

    return jax.tree.map(widened, machine)._replace(hidden_bias=machine.hidden_bias)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class LabelledDivergence:
    """Persistent chains with clamped labels. Some restart as `imagine` starts, so the machine learns to lead them."""

    below: Stack
    n_classes: int = field(metadata={"static": True})
    measure = "squared error"
    lowers_it = False
    effort = _GIBBS_STEPS

    def gradient(self, machine: Machine, chains: Chains, batch: Batch) -> tuple[Machine, Chains]:
        restarts = (chains.labels < 0) | (noise.uniform(noise.branch(batch.seed, 3), chains.labels.shape) < _RESTARTS)
        labels = jnp.where(restarts, batch.labels, chains.labels)
        held = label_units(labels, self.n_classes)
        hidden = jnp.where(restarts[:, None], first_hidden(machine, held, batch.seed), chains.hidden)
        imagined = run_chains(machine, hidden, self.effort, batch.seed, held)
        data = self._joined(machine.observe(self.below.encode(batch.rows), batch.seed), batch.labels)
        chains = Chains(machine.draw_hidden(imagined, noise.branch(batch.seed, 4)), labels)
        return contrast(machine, data, imagined, batch.shares), chains

    def losses(self, machine: Machine, rows: Tensor, labels: Tensor) -> Tensor:
        visible = self._joined(self.below.encode(rows), labels)
        return ((machine.decode(machine.encode(visible)) - visible)[:, : -self.n_classes] ** 2).sum(axis=1)

    def _joined(self, features: Tensor, labels: Tensor) -> Tensor:
        return jnp.concatenate([features, label_units(labels, self.n_classes)], axis=1)


def label_units(labels: Tensor | int, n_classes: int) -> Tensor:
    return _LOUDNESS * jax.nn.one_hot(labels, n_classes, dtype=np.float32)


def first_hidden(machine: Machine, held: Tensor, seed: Tensor) -> Tensor:
    """What the label alone suggests, with every other visible unit at its mean."""
    visible = jnp.tile(machine.centre, (len(held), 1)).at[:, len(machine.centre) - held.shape[1] :].set(held)
    return machine.draw_hidden(visible, seed)
