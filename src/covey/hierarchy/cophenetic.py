"""The height at which each pair of leaves first shares a cluster."""

import math

import numpy as np

from covey.compute.jit import inline, kernel
from covey.compute.pool import run_all
from covey.compute.rows import Array
from covey.compute.targets import unit_scale
from covey.hierarchy.layout import Layout
from covey.hierarchy.pairs import Pairs, condensed_start, empty_condensed, fill_line, map_lines

_BLOCK = 2**22  # pairs that a thread takes at a time


def cophenetic_distances(layout: Layout, n_threads: int) -> Array:
    n_leaves = len(layout.heights) + 1
    out, step = empty_condensed(n_leaves), 1 + _BLOCK // n_leaves

    def fill(first: int) -> None:
        _fill_condensed(layout, first, min(first + step, n_leaves), np.empty(n_leaves), out)

    run_all(fill, range(0, n_leaves, step), n_threads)
    return out


def cophenetic_correlation(layout: Layout, pairs: Pairs, weights: Array, n_threads: int) -> float:
    """With the dissimilarities of `pairs`. Its targets and `weights` are in leaf order. Neither set is ever stored."""
    running = np.append(0, np.cumsum(weights))
    n_pairs = (running[layout.starts + layout.counts] - running[layout.starts])[layout.children].prod(axis=1)
    if not n_pairs.any() or not layout.peaks[-1]:
        return math.nan
    unit = unit_scale(layout.peaks[-1])
    heights = (layout.heights - layout.heights[-1]) * unit
    heights -= np.average(heights, weights=n_pairs)
    centred = layout._replace(heights=heights)
    # Sums are taken about a typical value, or their difference would cancel.
    line = np.empty(len(pairs.targets) - 1)
    fill_line(pairs, pairs.targets[0], 1, line)
    typical = np.sort(line)[len(line) // 2]

    def summarise(first: int, lines: Array) -> tuple[float, float, float]:
        return _sums(centred, pairs.targets, weights, first, lines, typical, unit, np.empty(len(pairs.targets)))

    total, squares, products = np.sum(map_lines(pairs, pairs.targets, summarise, n_threads, upper=True), axis=0)
    spread = math.sqrt(max(0, squares - total / n_pairs.sum() * total)) * math.sqrt((n_pairs * heights**2).sum())
    return float(np.clip(products / spread, -1, 1)) if spread else math.nan


@inline
def _heights_from(layout: Layout, leaf: int, line: Array) -> None:
    """Fill `line`, which is in leaf order, but for the leaf's own place."""
    node, n_leaves = leaf, len(line)
    while node < 2 * n_leaves - 2:
        fusion = layout.parents[node]
        sibling, height = layout.children[fusion, 0] + layout.children[fusion, 1] - node, layout.heights[fusion]
        run = line[layout.starts[sibling] : layout.starts[sibling] + layout.counts[sibling]]
        for index in range(len(run)):
            run[index] = height
        node = n_leaves + fusion


@kernel
def _fill_condensed(layout: Layout, first: int, stop: int, line: Array, out: Array) -> None:
    for leaf in range(first, stop):
        _heights_from(layout, leaf, line)
        start = condensed_start(leaf, len(line))
        for other in range(leaf + 1, len(line)):
            out[np.uintp(start + other)] = line[np.uintp(layout.starts[np.uintp(other)])]


@kernel
def _sums(
    layout: Layout, order: Array, weights: Array, first: int, lines: Array, typical: float, unit: float, line: Array
) -> tuple[float, float, float]:
    total = squares = products = 0.0
    for index in range(len(lines)):
        _heights_from(layout, order[first + index], line)
        distances, heights = lines[index, index + 1 :], line[first + index + 1 :]
        own, theirs = weights[first + index], weights[first + index + 1 :]
        for other in range(len(heights)):
            distance = (distances[other] - typical) * unit
            weighted = own * theirs[other] * distance
            total += weighted
            squares += weighted * distance
            products += weighted * heights[other]
    return total, squares, products
