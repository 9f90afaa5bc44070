"""Random numbers inside compiled steps: a hash of a seed and a position, which XLA fuses into whatever uses it.

JAX's own generator is built to be cryptographic, and would take a fifth of an RBM's step on a CPU.
"""

import math

import jax.numpy as jnp
import numpy as np
from jax import Array as Tensor
from jax import lax

from covey.compute.rows import Array

_GOLDEN = np.uint32(0x9E3779B9)  # 2³² over the golden ratio
_FIRST, _SECOND = np.uint32(0x85EBCA6B), np.uint32(0xC2B2AE35)  # MurmurHash3's multipliers


def new_seeds(generator: np.random.Generator, *shape: int) -> Array:
    """A seed is two 32-bit words."""
    return generator.integers(2**32, size=(*shape, 2), dtype=np.uint32)


def branch(seed: Tensor, number: int | Tensor) -> Tensor:
    """Another seed for each number."""
    return _mixed(seed + (jnp.uint32(number) + 1) * _GOLDEN, seed[::-1])


def uniform(seed: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Strictly between 0 and 1."""
    bits = _mixed(lax.iota(np.uint32, math.prod(shape)).reshape(shape) * _GOLDEN + seed[0], seed[1])
    return ((bits >> 9).astype(np.int32).astype(np.float32) + 0.5) * 2.0**-23


def bernoulli(seed: Tensor, probabilities: Tensor) -> Tensor:
    return (uniform(seed, probabilities.shape) < probabilities).astype(np.float32)


def normal(seed: Tensor, shape: tuple[int, ...]) -> Tensor:
    return math.sqrt(2) * lax.erf_inv(2 * uniform(seed, shape) - 1)


def _mixed(words: Tensor, salt: Tensor) -> Tensor:
    words = (words ^ (words >> 16)) * _FIRST + salt
    words = (words ^ (words >> 13)) * _SECOND
    return words ^ (words >> 16)
