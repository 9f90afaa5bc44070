"""From a caller's X and the name of a metric to the leaves of a tree. A metric only yields dissimilarities."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from covey.blocks import MemoryBlocks
from covey.blocks.sphere import unit_rows
from covey.compute.rows import Array
from covey.errors import InputError, RowsError
from covey.hierarchy import pairs
from covey.hierarchy.gower import GowerCoding, require_shared_columns
from covey.hierarchy.precomputed import as_given, refuse_dissimilarities
from covey.tables.arrays import as_matrix, as_weights
from covey.tables.frames import as_mixed_frame
from covey.text import counted, listed

_KINDS = {
    "euclidean": pairs.EUCLIDEAN,
    "sqeuclidean": pairs.SQUARED,
    "manhattan": pairs.MANHATTAN,
    "cosine": pairs.HALF_SQUARED,  # 1 − cos = ‖u − v‖² / 2 for rows of length 1
    "correlation": pairs.HALF_SQUARED,
    "absolute_correlation": pairs.UNSIGNED_COSINE,
    "gower": pairs.GOWER,
    "precomputed": pairs.SQUARE,
}
_ANGLES = "cosine", "correlation", "absolute_correlation"
_OTHER_NAMES = {"cityblock": "manhattan", "l1": "manhattan", "l2": "euclidean"}  # SciPy's and scikit-learn's


@dataclass(frozen=True)
class Leaves:
    """The things to be clustered."""

    metric: str
    kind: int
    values: Array  # float64 in C order: their coordinates, or the given dissimilarities
    count: int
    coding: GowerCoding | None = None

    @classmethod
    def for_new_rows(cls, metric: str, values: Array | None, count: int, coding: GowerCoding | None) -> Self:
        """What a fitted model keeps: a copy of any coordinates, since the caller may change X afterwards."""
        return cls(metric, _KINDS[metric], np.empty(0) if values is None else values.copy(), count, coding)

    @property
    def are_given(self) -> bool:
        return self.kind in pairs.GIVEN

    def paired_with(self, targets: Array) -> pairs.Pairs:
        return pairs.as_pairs(self.kind, self.values, self.count if self.are_given else self.values.shape[1], targets)

    def coordinates_of(self, X: Any) -> Array:
        """Of new rows, on the scale of the leaves."""
        if self.coding:
            return self.coding.new_coordinates(X, self.values)
        return _coordinates(_numbers(X, self.metric)[0], self.metric)


def metric_named(metric: Any) -> str:
    if not isinstance(metric, str) or _OTHER_NAMES.get(metric, metric) not in _KINDS:
        raise InputError(
            f"metric must be one of {listed(list(map(repr, _KINDS)), 8)}, not {metric!r}; "
            "for any other, pass the result of SciPy's pdist as X."
        )
    return _OTHER_NAMES.get(metric, metric)


def in_words(metric: str) -> str:
    words = {"sqeuclidean": "squared Euclidean", "absolute_correlation": "absolute correlation"}.get(metric, metric)
    return f"{words.title() if metric in ('euclidean', 'manhattan', 'gower') else words} dissimilarities"


def as_leaves(X: Any, metric: Any, weights: Any = None) -> Leaves:
    """What a tree can be built on: two or more rows, a condensed vector, or with "precomputed" a square matrix."""
    is_vector = len(X.shape) == 1 if hasattr(X, "shape") else isinstance(X, list | tuple) and np.ndim(X[:1]) == 1
    return leaves_of_table(X, "precomputed" if is_vector else metric_named(metric), weights)


def leaves_of_table(X: Any, metric: str, weights: Any = None, *, may_be_square: bool = False) -> Leaves:
    """Rows whose `weights` are 0 set none of Gower's ranges."""
    if metric == "precomputed":
        values, count = as_given(X)
        leaves = Leaves(metric, pairs.CONDENSED if values.ndim == 1 else pairs.SQUARE, values, count)
    elif metric == "gower":
        frame = as_mixed_frame(X)
        coding = GowerCoding.of(frame, as_weights(weights, frame.height))
        leaves = Leaves(metric, pairs.GOWER, coding.coordinates(frame), frame.height, coding)
        require_shared_columns(leaves.values)
    else:
        matrix, largest = _numbers(X, metric)
        if metric not in _ANGLES and largest < 1e-120:
            MemoryBlocks(matrix).require_measurable(0)
        if not may_be_square:
            refuse_dissimilarities(matrix)
        leaves = Leaves(metric, _KINDS[metric], _coordinates(matrix, metric), len(matrix))
    if leaves.count < 2:
        raise InputError("Comparing rows takes at least 2 of them, and there is 1 sample.")
    return leaves


def _numbers(X: Any, metric: str) -> tuple[Array, float]:
    """A finite matrix, and its largest magnitude."""
    matrix, names = as_matrix(X)
    largest = max(float(matrix.max()), -float(matrix.min()))
    # Ward's squared heights grow with the number of cells.
    if not math.isfinite(worst := largest if metric in _ANGLES else 8 * largest * largest * matrix.size):
        MemoryBlocks(matrix, names=names).require_finite(worst)
    return matrix, largest


def _coordinates(matrix: Array, metric: str) -> Array:
    matrix = np.require(matrix, np.float64, ["C", "A"])
    if metric not in _ANGLES:
        return matrix
    return unit_rows(matrix if metric == "cosine" else _centred(matrix), 1)


def _centred(matrix: Array) -> Array:
    if matrix.shape[1] < 3:
        raise InputError(
            f"A correlation needs at least 3 values for each thing compared, and there are {matrix.shape[1]} "
            f"({counted(matrix.shape[1], 'feature')}): with 2 it is always +1 or −1."
        )
    # By a power of two, which rounds nothing, each row comes to a size at which it can be squared.
    rows = np.ldexp(matrix, -np.frexp(np.abs(matrix).max(axis=1, keepdims=True))[1])
    rows -= rows[:, :1].copy()  # exact for a row that is far from zero, as subtracting its mean is not
    rows -= rows.mean(axis=1, keepdims=True)
    if len(flat := np.flatnonzero(np.linalg.norm(rows, axis=1) <= np.finfo(np.float64).eps)):
        raise RowsError("All values are the same in {}, so no correlation is defined.", flat.tolist())
    return rows
