"""Between NumPy and JAX. Rows cross in chunks of a few fixed sizes, so memory is bounded and little is compiled."""

import math
import os
from collections.abc import Callable
from functools import wraps
from typing import Any

import jax
import numpy as np

from covey import progress
from covey.compute.memory import aligned, require_room
from covey.compute.rows import Array

CHUNK_CELLS = 2**20  # of the widest layer, so that a chunk stays in the cache
_MOST_WORK = 10**10  # weights × rows in one compiled call; more would keep Ctrl-C waiting
_UNIT_WORK = 50  # a unit's activity and noise cost as much as so many weights
_FEWEST_ROWS = 32  # a step on fewer takes as long, to read and write the weights
_owner: int | None = None


def require_no_fork() -> None:
    global _owner
    _owner = _owner or os.getpid()
    if _owner != os.getpid():  # the child has JAX's locks, but not its threads
        raise RuntimeError("JAX cannot run in a fork of a process that used it; start workers with 'spawn'.")


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """`jax.jit`, with products in full float32 unless the user has told JAX otherwise. A GPU would round to TF32."""

    @wraps(function)
    def traced(*arguments: Any) -> Any:
        if jax.default_backend() == "cpu" or jax.default_matmul_precision.value:
            return function(*arguments)
        with jax.default_matmul_precision("highest"):
            return function(*arguments)

    return jax.jit(traced, **options)


def on_device[Tree](tree: Tree) -> Tree:
    """A copy of arrays in any nest of tuples and registered dataclasses, which a compiled step may overwrite."""
    require_no_fork()
    return jax.device_put(tree, may_alias=False)


def on_host[Tree](tree: Tree) -> Tree:
    return jax.tree.map(np.array, tree)


def new_chunk(*shape: int) -> Array:
    """Uninitialised memory that JAX can use on a CPU without a copy."""
    return aligned(math.prod(shape), np.float32).reshape(shape)


def power_of_two(at_least: int) -> int:
    return 1 << (at_least - 1).bit_length()


def chunk_length(n_rows: int, network: Any) -> int:
    widest = max((size for array in jax.tree.leaves(network) for size in np.shape(array)), default=1)
    return max(_FEWEST_ROWS, power_of_two(min(n_rows, max(256, CHUNK_CELLS // widest))))


def most_steps(network: Any, n_rows: int, effort: int = 1) -> int:
    """For one compiled call, if each takes that many rows through the network, at `effort` times the usual cost."""
    work = sum(np.size(array) * (1 if np.ndim(array) == 2 else _UNIT_WORK) for array in jax.tree.leaves(network))
    return max(1, _MOST_WORK // (work * effort * max(n_rows, _FEWEST_ROWS)))


def padded(rows: Array, length: int) -> Array:
    if len(rows) == length:
        return rows
    chunk = np.zeros((length, *rows.shape[1:]), rows.dtype)
    chunk[: len(rows)] = rows
    return chunk


def by_chunks(function: Callable[..., Any], network: Any, *inputs: Array, dtype: Any = np.float32) -> Array:
    """`function(network, *chunks)`, which gives one result for each row, over all the rows of `inputs`."""
    require_no_fork()
    n_rows = len(inputs[0])
    if n_rows <= (length := chunk_length(n_rows, network)):
        return np.asarray(function(network, *(padded(rows, length) for rows in inputs)))[:n_rows].astype(dtype)

    def start(first: int) -> Any:
        return function(network, *(padded(rows[first : first + length], length) for rows in inputs))

    network = on_device(network)
    pending = start(0)
    require_room(n_rows * math.prod(pending.shape[1:]) * np.dtype(dtype).itemsize // 8, "The results for these rows")
    results = np.empty((n_rows, *pending.shape[1:]), dtype)
    for first in range(0, n_rows, length):
        progress.step(f"row {first:,} of {n_rows:,}")
        # JAX works on the next chunk while this one is copied out.
        done, pending = pending, start(first + length) if first + length < n_rows else None
        results[first : first + length] = np.asarray(done)[: n_rows - first]
    return results
