"""The partition function of an RBM by annealed importance sampling (Neal; Salakhutdinov and Murray)."""

import math
import warnings
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array as Tensor
from scipy.special import logsumexp
from sklearn.exceptions import ConvergenceWarning

from covey import progress
from covey.compute.memory import require_room
from covey.neural import noise
from covey.neural.boltzmann import Machine, unconnected
from covey.neural.device import compiled, most_steps, on_device
from covey.text import counted

_MOST_ERROR = 0.5  # the standard error cannot pass 1, where one chain has all the weight


class Estimate(NamedTuple):
    """The result of `RBM.log_partition`: the `value` of log Z, and its `standard_error`."""

    value: float
    standard_error: float


def log_partition(machine: Machine, n_chains: int, n_steps: int, generator: np.random.Generator) -> Estimate:
    """Chains start in a machine without weights, whose sum is known, and follow it as it turns into `machine`."""
    require_room(2 * (machine.weights.size + n_chains * sum(machine.sizes)), f"Annealing {counted(n_chains, 'chain')}")
    start = unconnected(machine.centre, len(machine.weights), is_gaussian=machine.log_variance is not None)
    ends, seed = on_device((start, machine)), noise.new_seeds(generator)
    visible = _first_draw(ends[0], machine.new_chains(n_chains), noise.new_seeds(generator))
    log_weights = np.zeros(n_chains)
    length = min(most_steps(machine, n_chains, effort=2), 500)  # sums in float32 must stay short
    for first in range(0, n_steps, length):
        progress.step(f"annealing, step {first:,} of {n_steps:,}")
        visible, gains = _anneal(*ends, visible, first, min(first + length, n_steps), n_steps, seed)
        log_weights += np.asarray(gains)
    log_mean = logsumexp(log_weights) - math.log(n_chains)
    spread = np.exp(log_weights - log_mean).std(ddof=1) if n_chains > 1 else math.inf
    error = float(spread / math.sqrt(n_chains))
    if error > _MOST_ERROR:
        message = "A few chains decide this estimate, so the likelihood may be too high; anneal in more steps."
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return Estimate(float(_log_partition_without_weights(start) + log_mean), error)


_first_draw = compiled(Machine.draw_visible)


@compiled
def _anneal(
    start: Machine, end: Machine, visible: Tensor, first: int, last: int, n_steps: int, seed: Tensor
) -> tuple[Tensor, Tensor]:
    def between(index: Tensor) -> Machine:
        return jax.tree.map(lambda old, new: old + index / n_steps * (new - old), start, end)

    def step(index: Tensor, carried: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        (visible, gains), machine, own_seed = carried, between(index + 1), noise.branch(seed, index)
        gains += between(index).free_energy(visible) - machine.free_energy(visible)
        return machine.draw_visible(machine.draw_hidden(visible, own_seed), own_seed), gains

    return jax.lax.fori_loop(first, last, step, (visible, jnp.zeros(len(visible), np.float32)))


def _log_partition_without_weights(machine: Machine) -> float:
    hidden = np.logaddexp(0, machine.hidden_bias, dtype=np.float64).sum()
    if machine.log_variance is None:
        return hidden + np.logaddexp(0, machine.visible_bias, dtype=np.float64).sum()
    return hidden + np.log(math.sqrt(2 * math.pi) * np.asarray(machine.deviation, np.float64)).sum()
