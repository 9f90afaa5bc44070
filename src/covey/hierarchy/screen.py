"""A search of all centres at the pace of a float32 matrix product. What it cannot rule out is measured exactly."""

import math
from typing import NamedTuple, Self

import numpy as np

from covey.compute.jit import inline, kernel
from covey.compute.lanes import first_lane, lanes_at_most, lanes_unlike
from covey.compute.memory import NO_MEMORY, aligned
from covey.compute.nearest import DISTANCE_ROUNDING
from covey.compute.registers import LANES, add_outer, panel_width, zero_panel
from covey.compute.rows import Array, squared_distance
from covey.compute.targets import typical_row, unit_scale
from covey.compute.vector import Lanes, full, load, store, where_less
from covey.hierarchy.forest import Forest
from covey.hierarchy.linkages import WARD
from covey.hierarchy.points import Points, consider, join_points, sure_spread, takes_mean_of_roots

_PANEL = panel_width(4)
BATCH = 8 * _PANEL  # clusters that meet a tile while it is in the fastest cache
# After a line for each column, a tile has a norm and a trait for each of two tests.
# A searching cluster's line has, in their places, its room and its room per trait.
_FIRST_TEST, _SECOND_TEST, _EXTRA_LINES = 0, 2, 4
_FAINTEST = 1e-24  # covers underflow, and times a squared offset, the rounding of a centre in float64
_FARTHEST = 1e15  # beyond it coordinates are cut off, which makes no distance longer

_PLACE = np.dtype([("cluster", np.intp), ("of_cluster", np.intp), ("norms", np.float64, 2), ("reach", np.float64)])


class Screen(NamedTuple):
    """The centres that are left fill the first places of `tiles`, as (centre − origin) × scale.

    Cluster c passes a test of q if  norm(c) − 2 c·q ≤ room(q) + room per trait(q) × trait(c),
    with each term moved by as much as rounding could have moved it the other way.

    The first test is the bound of `points`, and its trait is the lightest weight over the cluster's. For a mean of
    distances that bound is weak in many columns, so there is a second. Distances z between a floor L and a ceiling M
    have mean(z²) ≤ L² + (mean(z) − L)(L + M). M is the sum of two reaches from the origin, and the trait is one.
    """

    points: Points
    origin: Array
    scale: float
    rounding: float
    lightest: float
    tiles: Array
    groups: Array  # by place
    places: Array
    searchers: Array = NO_MEMORY  # working memory: −2 × their centres, and their rooms
    products: Array = NO_MEMORY  # working memory: one panel

    def search(self, forest: Forest, clusters: Array) -> None:
        for first in range(0, len(clusters), BATCH):
            batch = clusters[first : first + BATCH]
            _enter(self, forest, batch)
            for place in range(0, len(forest.clusters) - forest.made[0], LANES):
                if len(batch) == 1:  # a panel divided down to one line
                    _screen(self, forest, batch, 0, place, zero_panel(self.tiles, _PANEL))
                else:
                    for index in range(0, len(batch), _PANEL):
                        _screen(self, forest, batch, index, place, zero_panel(self.tiles, 1))

    def join(self, forest: Forest, kept: int, absorbed: int, height: float) -> None:
        join_points(self.points, forest, kept, absorbed, height)
        self.places[kept].reach = max(self.places[kept].reach, self.places[absorbed].reach)
        last = len(forest.clusters) - forest.made[0]
        _write(self, forest, self.places[last].cluster, self.places[absorbed].of_cluster)
        _write(self, forest, kept, self.places[kept].of_cluster)
        self.tiles[_start(self, last) + (len(self.origin) + _FIRST_TEST) * LANES] = np.nan

    def for_thread(self) -> Self:
        searchers = np.zeros((BATCH, len(self.origin) + _EXTRA_LINES), np.float32)
        return self._replace(searchers=searchers, products=aligned(_PANEL * LANES, np.float32))

    def search_work(self, forest: Forest) -> float:
        return forest.n_left * (len(self.origin) + 6) + 30_000

    def regroup(self, forest: Forest) -> None:
        """Take in new groups, before any fusion."""
        self.groups[: len(forest.clusters)] = forest.clusters["group"]


def new_screen(points: Points, forest: Forest) -> Screen:
    n_leaves, n_columns = points.leaves.shape
    n_places, origin = -(-n_leaves // LANES) * LANES, typical_row(points.leaves)
    usual = np.sort(np.abs(points.leaves[:63] - origin).max(axis=1))[min(n_leaves, 63) // 2]
    rounding = math.expm1((n_columns + 8) * float(np.finfo(np.float32).eps) / 2)
    tiles = aligned(n_places * (n_columns + _EXTRA_LINES), np.float32)
    tiles[-LANES * (n_columns + _EXTRA_LINES) :] = np.nan  # an empty place never passes
    lightest = float(forest.clusters["weight"].min())
    places = np.zeros(n_places), np.zeros(n_leaves, _PLACE)
    screen = Screen(points, origin, unit_scale(usual), rounding, lightest, tiles, *places).for_thread()
    _write_all(screen, forest, origin[None])
    return screen


@inline
def _start(screen: Screen, place: int) -> int:
    return (place - place % LANES) * (len(screen.origin) + _EXTRA_LINES) + place % LANES


@inline
def _write(screen: Screen, forest: Forest, cluster: int, place: int) -> None:
    own, start, n_columns = forest.clusters[cluster], _start(screen, place), len(screen.origin)
    leaf, offset = screen.points.leaves[cluster], screen.points.offsets[cluster]
    length, doubt, place_of = 0.0, 0.0, screen.places[cluster]
    for column in range(n_columns):
        coordinate = (leaf[column] - screen.origin[column] + offset[column]) * screen.scale
        coordinate = max(-_FARTHEST, min(coordinate, _FARTHEST))
        screen.tiles[np.uintp(start + column * LANES)] = coordinate
        length += coordinate * coordinate
        doubt += 1 + (offset[column] * screen.scale) ** 2
    lightness = max(screen.lightest / own.weight, 1e-30)
    for test, spread, trait in ((0, sure_spread(forest, cluster), lightness), (1, own.spread, place_of.reach)):
        norm = length + min(spread * screen.scale * screen.scale, _FARTHEST**2)
        place_of.norms[test] = norm * (1 - screen.rounding) - _FAINTEST * doubt
        screen.tiles[start + (n_columns + 2 * test) * LANES] = place_of.norms[test]
        screen.tiles[start + (n_columns + 2 * test + 1) * LANES] = trait
    screen.groups[place], screen.places[place].cluster, place_of.of_cluster = own.group, cluster, place


@kernel
def _write_all(screen: Screen, forest: Forest, origin: Array) -> None:
    for cluster in range(len(forest.clusters)):
        reach = math.sqrt(squared_distance(screen.points.rows, cluster, origin, 0))
        screen.places[cluster].reach = reach * screen.scale + math.sqrt(_FAINTEST)
        _write(screen, forest, cluster, cluster)


@inline
def _enter(screen: Screen, forest: Forest, batch: Array) -> None:
    n_columns = len(screen.origin)
    for index in range(len(batch)):
        start, line = _start(screen, screen.places[batch[index]].of_cluster), screen.searchers[index]
        for column in range(n_columns):
            line[column] = -2 * screen.tiles[np.uintp(start + column * LANES)]
        _set_room(screen, forest, batch[index], index)
    for index in range(len(batch), -(-len(batch) // _PANEL) * _PANEL):
        screen.searchers[index, n_columns + _FIRST_TEST] = np.nan


@inline
def _set_room(screen: Screen, forest: Forest, cluster: int, index: int) -> None:
    own, place_of = forest.clusters[cluster], screen.places[cluster]
    rooms, slack = screen.searchers[index, len(screen.origin) :], 1 + screen.rounding
    room, per_trait = own.gap * screen.scale * screen.scale * slack, 0.0
    if forest.formula == WARD:
        room, per_trait = room / (2 * own.weight), room / (2 * screen.lightest)
    rooms[_FIRST_TEST], rooms[_FIRST_TEST + 1] = room - place_of.norms[0], per_trait
    if takes_mean_of_roots(forest):
        floor = math.sqrt(screen.points.floors[cluster]) * screen.scale * (1 - DISTANCE_ROUNDING)
        above = max(math.sqrt(own.gap) * screen.scale - floor, _FAINTEST)
        room = (floor * floor + above * (floor + place_of.reach)) * slack
        rooms[_SECOND_TEST], rooms[_SECOND_TEST + 1] = room - place_of.norms[1], above * slack


@inline
def _excess(screen: Screen, forest: Forest, index: int, place: int, products: Lanes) -> Lanes:
    """Not above 0 in the lanes that pass."""
    first = _test(screen, _FIRST_TEST, index, place, products)
    if not takes_mean_of_roots(forest):
        return first
    second = _test(screen, _SECOND_TEST, index, place, products)
    return where_less(first, second, second, first)


@inline
def _test(screen: Screen, test: int, index: int, place: int, products: Lanes) -> Lanes:
    line, rooms = len(screen.origin) + test, screen.searchers[np.uintp(index)]
    start = place * len(rooms) + line * LANES
    norms, traits = load(screen.tiles, start, LANES), load(screen.tiles, start + LANES, LANES)
    return (products + norms) - (traits * rooms[np.uintp(line + 1)] + rooms[np.uintp(line)])


@inline
def _screen(screen: Screen, forest: Forest, batch: Array, first: int, place: int, panel: Lanes) -> None:
    """A panel of the batch, from `first` on, against the tile at `place`."""
    tiles, n_columns = screen.tiles, len(screen.origin)
    start, width = place * (n_columns + _EXTRA_LINES), n_columns + _EXTRA_LINES
    for column in range(n_columns):
        values = load(tiles, start + column * LANES, LANES)
        panel = add_outer(panel, values, screen.searchers, first * width + column, width)
    least = full(tiles, np.inf, LANES)
    for j in range(len(panel)):
        excess = _excess(screen, forest, first + j, place, panel[j])
        least = where_less(excess, least, excess, least)
    if lanes_at_most(least, 0):
        for j in range(len(panel)):
            store(screen.products, j * LANES, panel[j])
        _measure_passed(screen, forest, batch[first : first + len(panel)], first, place)


@inline
def _measure_passed(screen: Screen, forest: Forest, clusters: Array, first: int, place: int) -> None:
    for j in range(len(clusters)):
        cluster, products = clusters[j], load(screen.products, j * LANES, LANES)
        passed = lanes_at_most(_excess(screen, forest, first + j, place, products), 0)
        if passed:
            own = forest.clusters[cluster]
            passed &= lanes_unlike(load(screen.groups, place, LANES), own.group)
            while passed:
                before = own.gap
                consider(screen.points, forest, cluster, screen.places[place + first_lane(passed)].cluster)
                passed &= passed - 1
                if own.gap < before:
                    _set_room(screen, forest, cluster, first + j)
                    passed &= lanes_at_most(_excess(screen, forest, first + j, place, products), 0)
