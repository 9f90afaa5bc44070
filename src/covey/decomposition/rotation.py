"""Varimax: turn the components so that each column loads on few of them."""

from __future__ import annotations  # or inspecting Varimax would fail on a name that is never imported

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from covey import progress
from covey.compute.jit import inline, kernel
from covey.compute.rows import Array
from covey.decomposition.eigen import EPSILON
from covey.decomposition.notes import component_names, loadings_table, variance_table
from covey.decomposition.solvers import fix_signs
from covey.summary import Summary
from covey.text import counted

if TYPE_CHECKING:
    from covey.decomposition.pca_results import PcaResults

_MOST_SWEEPS = 10_000
_TOLERANCE = 1e-12  # radians
_MOST_WORK = 10**8  # pairs of loadings in one compiled call; more would keep Ctrl-C waiting


@dataclass(frozen=True, eq=False)
class Varimax:
    """The result of `PCA.varimax`: components from the largest variance down, each with its largest loading positive.

    Attributes
    ----------
    loadings : columns × components; the axes times their standard deviations, times `rotation`
    rotation : an orthogonal matrix
    variances, shares : each component's sum of squared loadings, and its share of the total variance
    columns : the names of the columns
    pca : the PCA as it was when it was rotated
    """

    loadings: Array
    rotation: Array
    variances: Array
    shares: Array
    columns: Sequence[str]
    pca: PcaResults = field(repr=False)

    def transform(self, X: Any) -> Array:
        """The scores of `X` on the rotated components. Over the fitted rows they are uncorrelated, with variance 1."""
        return self.pca._unit_scores(len(self.rotation), X) @ self.rotation

    def summary(self) -> Summary:
        """The tables "variance" and "loadings"."""
        names = component_names(len(self.variances), "RC")
        tables = {
            "variance": variance_table("Variance after varimax", names, self.variances, self.shares),
            "loadings": loadings_table("Loadings after varimax", self.columns, names, self.loadings),
        }
        return Summary(f"Varimax rotation of {counted(len(names), 'component')}.", tables)


def varimax_rotation(loadings: Array, *, normalize: bool) -> Array:
    """Kaiser's sweeps over the pairs of components. They never lose ground, and end on the optimum itself."""
    lengths = np.linalg.norm(loadings, axis=1)
    is_loaded = lengths > 1e-12 * lengths.max()
    lines = np.ascontiguousarray(loadings[is_loaded].T / (lengths[is_loaded] if normalize else lengths.max()))
    turns, step = np.eye(len(lines)), 1 + _MOST_WORK // loadings.size
    for number in range(_MOST_SWEEPS):
        progress.step(f"varimax, sweep {number + 1}")
        if max(_sweep(lines, turns, first, first + step) for first in range(0, len(lines), step)) <= _TOLERANCE:
            break
    else:
        warnings.warn(f"Varimax has not settled in {_MOST_SWEEPS:,} sweeps.", ConvergenceWarning, stacklevel=3)
    rotated = turns @ loadings.T
    variances = np.square(rotated).sum(axis=1)
    order = np.argsort(-(variances / (variances.max() or 1)).round(10), kind="stable")
    return (turns * fix_signs(rotated, EPSILON)[:, None])[order].T


@kernel
def _sweep(lines: Array, turns: Array, start: int, stop: int) -> float:
    """Turn the components from `start` to `stop`, each with every later one by its best angle. Returns the largest."""
    n_components, n_columns = lines.shape
    largest = 0.0
    for first in range(start, min(stop, n_components)):
        for second in range(first + 1, n_components):
            # With each pair of loadings as a complex number z, the angle is a quarter of that of Σ z⁴ − (Σ z²)²/p.
            squares, fourths, size = 0j, 0j, 0.0
            for column in range(n_columns):
                point = complex(lines[first, column], lines[second, column])
                square = point * point
                squares += square
                fourths += square * square
                size += square.real**2 + square.imag**2
            target = fourths - squares * squares / max(n_columns, 1)
            if target.real > -1e-14 * size and abs(target.imag) <= 1e-14 * size:  # no angle is better
                continue
            angle = math.atan2(target.imag, target.real) / 4
            largest = max(largest, abs(angle))
            _turn(lines, first, second, angle)
            _turn(turns, first, second, angle)
    return largest


@inline
def _turn(lines: Array, first: int, second: int, angle: float) -> None:
    cosine, sine = math.cos(angle), math.sin(angle)
    for column in range(lines.shape[1]):
        x, y = lines[first, column], lines[second, column]
        lines[first, column], lines[second, column] = cosine * x + sine * y, cosine * y - sine * x
