"""Gibbs sampling from trained machines, and the way down from a top machine to imagined rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array as Tensor

from covey import progress
from covey.compute.memory import require_room
from covey.compute.rows import Array
from covey.estimator import require_count
from covey.neural import noise
from covey.neural.boltzmann import Machine, Stack, run_chains
from covey.neural.device import by_chunks, compiled, most_steps
from covey.neural.imagining import first_hidden
from covey.neural.units import Units
from covey.text import counted


def gibbs_steps(machine: Machine, rows: Array, n_steps: int, generator: np.random.Generator, n_held: int = 0) -> Array:
    """The visible states that `n_steps` steps lead to. The last `n_held` units stay as they are."""

    def advance(machine: Machine, visible: Any) -> Any:
        length = most_steps(machine, len(visible))
        for first in range(0, n_steps, length):
            progress.step(f"Gibbs step {first:,} of {n_steps:,}")
            visible = _steps(machine, visible, min(length, n_steps - first), noise.new_seeds(generator), n_held)
            jax.block_until_ready(visible)
        return visible

    return by_chunks(advance, machine, rows)


def imagine(
    below: tuple[Machine, ...],
    top: Machine,
    held: Array | None,
    units: Units,
    n_samples: int,
    n_steps: int,
    generator: np.random.Generator,
) -> Array:
    """Rows in the table's units, from chains in `top` whose label units are clamped to `held`."""
    n_samples, n_steps = require_count("n_samples", n_samples), require_count("n_steps", n_steps)
    require_room(n_samples * (len(top.centre) + 2 * len(units.scale)), f"Imagining {counted(n_samples, 'row')}")
    held = np.zeros(0, np.float32) if held is None else held
    starts = by_chunks(_seeded(_start, generator), top, np.tile(held, (n_samples, 1)))
    ends = gibbs_steps(top, starts, n_steps, generator, len(held))
    rows = by_chunks(_seeded(_descend, generator), (Stack(below), top, held), ends, dtype=np.float64)
    # A Gaussian unit knows no bounds, but a column such as an age has them.
    return units.cells(rows).clip(units.lowest, units.highest) if units.is_gaussian else units.cells(rows)


def _seeded(function: Callable[..., Tensor], generator: np.random.Generator) -> Callable[..., Tensor]:
    return lambda network, rows: function(network, rows, noise.new_seeds(generator))


@compiled
def _start(top: Machine, held: Tensor, seed: Tensor) -> Tensor:
    return run_chains(top, first_hidden(top, held, seed), 1, seed, held)


@partial(compiled, static_argnums=4)
def _steps(machine: Machine, visible: Tensor, n_steps: int, seed: Tensor, n_held: int) -> Tensor:
    held = visible[:, visible.shape[1] - n_held :]
    return run_chains(machine, machine.draw_hidden(visible, seed), n_steps, seed, held)


@compiled
def _descend(parts: tuple[Stack, Machine, Tensor], visible: Tensor, seed: Tensor) -> Tensor:
    """The means on the way down. A Gaussian bottom layer adds its noise, or the rows would vary too little."""
    below, top, held = parts
    bottom, n_features = (*below.machines, top)[0], len(top.centre) - len(held)
    rows = below.decode(top.decode(top.draw_hidden(visible, seed))[:, :n_features])
    if bottom.log_variance is None:
        return rows
    return rows + bottom.deviation[: rows.shape[1]] * noise.normal(noise.branch(seed, 1), rows.shape)
