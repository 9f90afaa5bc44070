"""The LAPACK routines that NumPy lacks. SciPy's wrappers hold the GIL, so Ctrl-C would have to wait for them."""

import ctypes
import functools
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address

from covey.compute.rows import Array


def leading_eigenpairs(symmetric: Array, count: int) -> tuple[Array, Array]:
    """The largest eigenvalues from the top down, and their vectors as columns. Where values tie it may find fewer."""
    size, n_found = len(symmetric), np.zeros(1, np.intc)
    matrix, values, vectors = np.asarray_chkfinite(symmetric).astype(float), np.empty(size), np.empty((count, size))
    wanted = 0.0, 0.0, size - count + 1, size, 0.0  # a range of values, which is unused; of places; and a tolerance
    results = n_found, values, vectors, size, np.empty(2 * size, np.intc)
    work = np.empty(40 * size), 40 * size, np.empty(10 * size, np.intc), 10 * size
    has_failed = _call("dsyevr", b"V", b"I", b"L", size, matrix, size, *wanted, *results, *work)
    found = slice(0 if has_failed else n_found[0])
    return values[found][::-1], vectors[found][::-1].T


def pivoted_cholesky(symmetric: Array, tolerance: float) -> tuple[Array, Array]:
    """A line of the upper factor for each pivot above the `tolerance`, and the order of the columns."""
    size, factor = len(symmetric), np.array(symmetric.T, np.float64, order="F")
    pivots, rank = np.empty(size, np.intc), np.zeros(1, np.intc)
    _call("dpstrf", b"U", size, factor, size, pivots, rank, float(tolerance), np.empty(2 * size))
    return np.triu(factor[: rank[0]]), pivots - 1


def triangular_inverse(upper: Array) -> Array:
    """Its diagonal must have no zero."""
    inverse = np.array(upper, np.float64, order="F")
    _call("dtrtri", b"U", b"N", len(inverse), inverse, len(inverse))
    return inverse


def _call(name: str, *arguments: Array | bytes | float) -> int:
    """Returns LAPACK's `info`. Fortran takes every argument by its address."""
    info = ctypes.c_int()
    _routine(name)(*map(_address, arguments), ctypes.byref(info))
    return info.value


def _address(argument: Array | bytes | float) -> Any:
    if isinstance(argument, np.ndarray):
        return ctypes.c_void_p(argument.ctypes.data)
    if isinstance(argument, bytes):
        return argument
    return ctypes.byref(ctypes.c_double(argument) if isinstance(argument, float) else ctypes.c_int(argument))


@functools.cache
def _routine(name: str) -> Any:
    return ctypes.CFUNCTYPE(None)(get_cython_function_address("scipy.linalg.cython_lapack", name))
