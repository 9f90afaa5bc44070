"""Compiled calls for any network that has `encode` and `decode`."""

from typing import Any

import jax

from covey.neural.device import compiled


@compiled
def encode(network: Any, rows: jax.Array) -> jax.Array:
    return network.encode(rows)


@compiled
def decode(network: Any, codes: jax.Array) -> jax.Array:
    return network.decode(codes)


@compiled
def squared_error(network: Any, rows: jax.Array) -> jax.Array:
    return ((network.decode(network.encode(rows)) - rows) ** 2).sum(axis=1)
