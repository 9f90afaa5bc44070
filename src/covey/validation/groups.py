"""The search for natural groups: cut the rows into pieces, and join the pieces that no valley parts."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from covey import progress
from covey.compute.pool import single_threaded_blas
from covey.compute.rows import Array
from covey.errors import TooFewRowsError
from covey.kmeans import KMeans
from covey.validation.columns import category_numbers
from covey.validation.valleys import Valley, View, along_discriminant, valley_between
from covey.validation.views import Views

SMALLEST_SHARE = 0.025  # fewer rows than this are outliers or a niche
_FEWEST_ROWS = 5
_STARTS = _POLISHES = 3

Test = Callable[[Array, Array], Valley]


def smallest_group(n_rows: int) -> int:
    return max(_FEWEST_ROWS, math.ceil(SMALLEST_SHARE * n_rows))


def natural_groups(matrix: Array, seed: int) -> Array:
    """A group number for each row, or −1 for a stray one. Without natural groups, every row has 0."""
    categories, least = category_numbers(matrix), smallest_group(len(matrix))
    waiting, found = [np.arange(len(matrix))], list[Array]()
    with single_threaded_blas():
        while waiting:
            progress.step(f"{len(waiting) + len(found)} so far")
            rows = waiting.pop()
            parts = _split(Views(matrix[rows], categories), least, seed) if len(rows) >= 2 * least else []
            waiting += [rows[part] for part in parts]
            found += [] if parts else [rows]
        # A cut between two groups may have gone through a third.
        test = partial(clearest_valley, matrix, categories, n_looks=max(1, len(found) - 1))
        groups = _joined(found, np.zeros((len(found),) * 2), test)[0]
    labels = np.full(len(matrix), -1 if len(groups) > 1 else 0)
    for number, rows in enumerate(sorted(groups, key=len, reverse=True)):
        labels[rows] = number
    return labels


def clearest_valley(matrix: Array, categories: Array, first: Array, second: Array, n_looks: int = 1) -> Valley:
    """Between two sets of rows that differ, in whichever view shows it best. More looks find more by chance."""
    views = Views(matrix[np.concatenate([first, second])], categories)
    sets = np.arange(len(first)), len(first) + np.arange(len(second))
    valleys = [
        valley_between(replace(view, n_choices=view.n_choices * n_looks), *sets) for view in views.between(*sets)
    ]
    return max(valleys, key=lambda valley: (valley.evidence, -valley.depth))


def _split(views: Views, least: int, seed: int) -> list[Array]:
    """The most groups that any view shows, or none."""
    best: list[Array] = []
    best_merit = (1, math.inf)
    for view, counts in views.for_search():
        for count in (count for count in counts if count == 2 or count * 8 <= len(view.coordinates)):
            try:
                kmeans = KMeans(count, n_init=_STARTS, tol=1e-3, random_state=seed).fit(view.coordinates)
            except TooFewRowsError:
                break
            numbers = np.flatnonzero(kmeans.cluster_sizes_ >= _FEWEST_ROWS)
            pieces, centres = [np.flatnonzero(kmeans.labels_ == c) for c in numbers], kmeans.cluster_centers_[numbers]
            distances = np.square(centres[:, None] - centres).sum(axis=2)
            parts, evidence = _joined(pieces, distances, partial(valley_between, view))
            parts = [part for part in parts if len(part) >= least]
            if count == 2 == len(pieces) > len(parts):
                parts, evidence = _polished(views.main, pieces[0], pieces[1], least)
            if (merit := (len(parts), evidence)) > best_merit:
                best, best_merit = parts, merit
    return best


def _polished(view: View, first: Array, second: Array, least: int) -> tuple[list[Array], float]:
    """A split that is nearly right can hide its valley. Move its border to suit all the columns, and look again."""
    rows = np.concatenate([first, second])
    for _ in range(_POLISHES):
        positions = along_discriminant(view, first, second)[0]
        is_second = positions > (positions[: len(first)].mean() + positions[len(first) :].mean()) / 2
        rows, first, second = np.concatenate([rows[~is_second], rows[is_second]]), rows[~is_second], rows[is_second]
        if min(len(first), len(second)) < least:
            return [], 0
    valley = valley_between(view, first, second)
    return [first, second] if valley.is_clear else [], valley.evidence


def _joined(pieces: list[Array], distances: Array, test: Test) -> tuple[list[Array], float]:
    """Join pieces, nearest first, until a valley parts every pair. Also the evidence for the least clear valley."""
    parts: dict[tuple[int, ...], Array] = {(number,): piece for number, piece in enumerate(pieces)}
    parted: dict[tuple[tuple[int, ...], ...], float] = {}
    while untested := [pair for pair in combinations(parts, 2) if pair not in parted]:
        first, second = min(untested, key=lambda pair: min(distances[a, b] for a in pair[0] for b in pair[1]))
        if (valley := test(parts[first], parts[second])).is_clear:
            parted[first, second] = valley.evidence
        else:
            parts[first + second] = np.concatenate([parts.pop(first), parts.pop(second)])
    return list(parts.values()), min((parted[pair] for pair in combinations(parts, 2)), default=0)
