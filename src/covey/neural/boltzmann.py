"""The restricted Boltzmann machine as formulas, and contrastive divergence.

With Bernoulli visible units, E(v, h) = −aᵀv − hᵀ(W(v − centre) + b). With Gaussian ones of deviation σ,
E(v, h) = Σ (v − a)² / 2σ² − hᵀ(W(v − centre)/σ + b).

Both layers are measured from their typical states, and the weights in units of σ. That describes the same machines as
the textbook form, but a step in one parameter no longer has to be undone by the others. Saved models rely on it.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array as Tensor
from jax import lax
from jax.nn import sigmoid, softplus

from covey.compute.rows import Array
from covey.neural import noise
from covey.neural.batches import Batch
from covey.neural.layers import Layer, log_odds

_LEAST_VARIANCE = 0.01  # a column of a few distinct values would drive its own to 0
_MIXED_ROWS = 128


class Machine(NamedTuple):
    weights: Any  # hidden × visible
    visible_bias: Any  # at a typical hidden state
    hidden_bias: Any  # at the centre
    centre: Any  # the mean of the training rows; it is not learned
    log_variance: Any = None  # of the variance above the least; None for Bernoulli units

    @property
    def sizes(self) -> list[int]:
        return [len(self.centre), len(self.weights)]

    @property
    def deviation(self) -> Any:
        return 1.0 if self.log_variance is None else jnp.sqrt(_LEAST_VARIANCE + jnp.exp(self.log_variance))

    @property
    def intercept(self) -> Any:
        """The a of the energy. Features of binary rows are mostly off; those of Gaussian rows are on half the time."""
        typical = 0.15 if self.log_variance is None else 0.5
        return self.visible_bias - typical * self.deviation * self.weights.sum(axis=0)

    @property
    def components(self) -> Array:
        """What each hidden unit adds to the input of the visible ones."""
        return self.weights * np.asarray(self.deviation, np.float32)

    def hidden_input(self, visible: Tensor) -> Tensor:
        return ((visible - lax.stop_gradient(self.centre)) / self.deviation) @ self.weights.T + self.hidden_bias

    def encode(self, visible: Tensor) -> Tensor:
        """The means of the hidden units."""
        return sigmoid(self.hidden_input(visible))

    def decode(self, hidden: Tensor) -> Tensor:
        """The means of the visible units."""
        drive = hidden @ self.weights * self.deviation + self.intercept
        return sigmoid(drive) if self.log_variance is None else drive

    def as_layer(self) -> Layer:
        """The one that gives the hidden input, from visible states less the centre."""
        return Layer(np.ascontiguousarray((self.weights / np.asarray(self.deviation, np.float32)).T), self.hidden_bias)

    def new_chains(self, n_chains: int) -> Array:
        return np.zeros((n_chains, len(self.weights)), np.float32)

    def draw_hidden(self, visible: Tensor, seed: Tensor) -> Tensor:
        return noise.bernoulli(noise.branch(seed, 0), self.encode(visible))

    def draw_visible(self, hidden: Tensor, seed: Tensor) -> Tensor:
        mean, seed = self.decode(hidden), noise.branch(seed, 1)
        if self.log_variance is None:
            return noise.bernoulli(seed, mean)
        return mean + self.deviation * noise.normal(seed, mean.shape)

    def observe(self, rows: Tensor, seed: Tensor) -> Tensor:
        """Bernoulli units take a grey value as a probability. Taken as a state, it would shrink the weights."""
        return noise.bernoulli(noise.branch(seed, 2), rows) if self.log_variance is None else rows

    def energy(self, visible: Tensor, hidden: Tensor) -> Tensor:
        return self._visible_energy(visible) - (hidden * self.hidden_input(visible)).sum(axis=1)

    def free_energy(self, visible: Tensor) -> Tensor:
        """−log Σ exp(−energy) over the hidden states."""
        return self._visible_energy(visible) - softplus(self.hidden_input(visible)).sum(axis=1)

    def _visible_energy(self, visible: Tensor) -> Tensor:
        if self.log_variance is None:
            return -visible @ self.intercept
        return ((visible - self.intercept) ** 2 / (2 * self.deviation**2)).sum(axis=1)


class Stack(NamedTuple):
    """Each machine's hidden units are the visible units of the next."""

    machines: tuple[Machine, ...]

    @property
    def sizes(self) -> list[int]:
        return [len(self.machines[0].centre), *(len(machine.weights) for machine in self.machines)]

    def encode(self, rows: Tensor) -> Tensor:
        for machine in self.machines:
            rows = machine.encode(rows)
        return rows

    def decode(self, codes: Tensor) -> Tensor:
        for machine in reversed(self.machines):
            codes = machine.decode(codes)
        return codes


def unconnected(centre: Array, n_hidden: int, *, is_gaussian: bool) -> Machine:
    """The machine without weights whose visible units have these means, and unit variance if Gaussian."""
    centre, zeros = np.asarray(centre, np.float32), np.zeros((n_hidden, len(centre)), np.float32)
    if is_gaussian:
        return Machine(zeros, centre, zeros[:, 0].copy(), centre, np.zeros_like(centre))
    return Machine(zeros, log_odds(centre), zeros[:, 0].copy(), centre)


def untrained(sample: Array, n_hidden: int, generator: np.random.Generator, *, is_gaussian: bool) -> Machine:
    """Each hidden unit starts along a random mixture of the rows. Near zero weights, noise drowns the gradient."""
    machine = unconnected(sample.mean(axis=0), n_hidden, is_gaussian=is_gaussian)
    rows = generator.permutation(sample)[:_MIXED_ROWS] - machine.centre
    weights = generator.standard_normal((n_hidden, len(rows)), np.float32) @ rows
    # Neither the units above nor those below may start out saturated.
    upwards, downwards = (rows @ weights.T).std(), np.linalg.norm(weights, axis=0).max() / 2
    return machine._replace(weights=weights / float(max(upwards, downwards) or 1))


def run_chains(machine: Machine, hidden: Tensor, n_steps: Any, seed: Tensor, held: Tensor | None = None) -> Tensor:
    """The visible states after `n_steps` Gibbs steps from `hidden`. The last visible units are clamped to `held`."""

    def draw_visible(hidden: Tensor, seed: Tensor) -> Tensor:
        visible = machine.draw_visible(hidden, seed)
        return visible if held is None else visible.at[:, visible.shape[1] - held.shape[1] :].set(held)

    def step(index: Tensor, visible: Tensor) -> Tensor:
        own_seed = noise.branch(seed, index + 10)
        return draw_visible(machine.draw_hidden(visible, own_seed), own_seed)

    return lax.fori_loop(1, n_steps, step, draw_visible(hidden, seed))


def contrast(machine: Machine, data: Tensor, imagined: Tensor, shares: Tensor) -> Machine:
    """The gradient of minus the log-likelihood, with the `imagined` rows standing in for the machine's own."""
    visible, signs = jnp.concatenate([data, imagined]), jnp.concatenate([shares, -shares])
    hidden = jnp.concatenate([machine.encode(data), machine.encode(imagined)])
    return jax.grad(lambda moved: signs @ moved.energy(visible, hidden))(machine)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class ContrastiveDivergence:
    """Chains start at the batch; or, if there are persistent ones, where they last stood."""

    below: Stack  # trained layers, through which the rows first pass
    effort: int = field(metadata={"static": True})  # Gibbs steps
    measure = "squared error"
    lowers_it = False

    def gradient(self, machine: Machine, chains: Tensor | None, batch: Batch) -> tuple[Machine, Tensor | None]:
        data = machine.observe(self.below.encode(batch.rows), batch.seed)
        hidden = machine.draw_hidden(data, batch.seed) if chains is None else chains
        imagined = run_chains(machine, hidden, self.effort, batch.seed)
        chains = None if chains is None else machine.draw_hidden(imagined, batch.seed)
        return contrast(machine, data, imagined, batch.shares), chains

    def losses(self, machine: Machine, rows: Tensor, labels: Tensor) -> Tensor:
        visible = self.below.encode(rows)
        return ((machine.decode(machine.encode(visible)) - visible) ** 2).sum(axis=1)
