"""Compiled calls for any network that has `encode` and `decode`."""

from typing import Any

import jax


@jax.jit
def encode(network: Any, rows: jax.Array) -> jax.Array:
    return network.encode(rows)


@jax.jit
def decode(network: Any, codes: jax.Array) -> jax.Array:
    return network.decode(codes)


@jax.jit
def squared_error(network: Any, rows: jax.Array) -> jax.Array:
    return ((network.decode(network.encode(rows)) - rows) ** 2).sum(axis=1)
