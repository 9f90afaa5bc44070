"""Whether the rows thin out between two sets of them. That, and not a good split, is what makes groups natural."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, xlogy

from covey.compute.rows import Array

# These were set on benchmarks/calibration_tables.py.
DEEP = 0.55  # the most that a valley's density may be, as a share of the lower peak's
_VISIBLE, _CONVINCING = 5, 17  # statistics
_FLAT_HALVES = 3.5  # how many of their standard deviations the halves of a flat distribution lie apart
_FAR = 8  # times the upper quartile of the squared distances from the mean
_PIECES = 12  # of the way between the peaks
_STARTS, _ENDS = np.triu_indices(_PIECES + 1, 2)


@dataclass(frozen=True, eq=False)
class View:
    """Some directions in which to look at the rows."""

    coordinates: Array  # rows × directions
    moves: Array  # columns × directions: how far one step in a column moves a row
    categories: Array  # of those columns
    n_choices: float = 1  # how many views this one was picked from


@dataclass(frozen=True, eq=False)
class Valley:
    positions: Array  # of the rows, along the line from the first set to the second
    blur: float
    depth: float  # the density in the valley over that on the lower peak; 1 or more if there is no valley
    evidence: float  # over what it takes to convince

    @property
    def is_clear(self) -> bool:
        return self.evidence >= 1

    @property
    def clarity(self) -> tuple[float, float]:
        """For ranking: by evidence, and where there is none, by depth."""
        return self.evidence, -self.depth


def valley_between(view: View, first: Array, second: Array) -> Valley:
    """Look along the line that best tells the rows `first` from the rows `second`."""
    positions, direction = along_discriminant(view, first, second)
    blur = _blur(view.moves @ direction, view.categories)
    sets = np.sort(positions[: len(first)]), np.sort(positions[len(first) :])
    depth, statistic = _deepest(*sets, blur)
    statistic += _beyond_halves(*sets, blur) if statistic >= _VISIBLE else 0
    return Valley(positions, blur, depth, statistic / (_CONVINCING + 3 * math.log(view.n_choices)))


def along_discriminant(view: View, first: Array, second: Array) -> tuple[Array, Array]:
    """Ridge regression on the side that a row is on. Each row is placed by the fit without it, or any split of
    noise in enough dimensions would show a gap."""
    everything = view.coordinates[np.concatenate([first, second])]
    is_second = np.arange(len(everything)) >= len(first)
    is_near = np.concatenate([_is_near(part) for part in (everything[: len(first)], everything[len(first) :])])
    everything -= everything[is_near].mean(axis=0)
    rows, sides = everything[is_near], is_second[is_near] - is_second[is_near].mean()
    count, scatter, towards = len(rows), rows.T @ rows, sides @ rows
    within = max(scatter.trace() - towards @ towards / (sides @ sides), 1e-9 * scatter.trace(), 1e-200)
    scatter += count * view.moves.T @ view.moves + within / count * np.eye(len(scatter))
    inverse = np.linalg.inv(scatter)
    direction, leverages = inverse @ towards, 1 / count + np.einsum("ij,ij->i", rows @ inverse, rows)
    positions = everything @ direction
    positions[is_near] = (positions[is_near] - leverages * sides) / (1 - leverages)
    return positions, direction


def _is_near(rows: Array) -> Array:
    """False for gross outliers, which would turn the line towards themselves."""
    lengths = np.square(rows - rows.mean(axis=0)).sum(axis=1)
    usual = np.partition(lengths, place := (3 * len(rows)) // 4)[place]
    return lengths <= _FAR * usual if usual else np.ones(len(rows), bool)


def _blur(moves: Array, categories: Array) -> float:
    """Enough to close the gaps that any two coarse columns leave between their values."""
    jumps = [*np.abs(moves[categories < 0]), 0, 0]
    jumps += [np.ptp([*moves[categories == number], 0]) for number in np.unique(categories[categories >= 0])]
    return math.hypot(*sorted(jumps)[-2:]) / 2


def _deepest(first: Array, second: Array, blur: float) -> tuple[float, float]:
    """The density in the most telling stretch between the peaks, relative to them, and its likelihood ratio statistic.

    With one peak, no stretch can be emptier than both of two others on either side of it.
    """
    best, both = (1.0, 0.0), np.sort(np.concatenate([first, second]))
    for outer, reach in (0.25, 0.67), (0.1, 1.28):
        low, high = _core(first, outer, reach * blur), _core(second, outer, reach * blur)
        if not low[0] < low[1] < high[0] < high[1]:
            break
        edges = np.concatenate([low[:1], np.linspace(low[1], high[0], _PIECES + 1), high[1:]])
        below = ndtr((edges[:, None] - both) / blur).sum(axis=1) if blur else np.searchsorted(both, edges)
        peaks, peak_widths = np.diff(below)[[0, -1], None], np.diff(edges)[[0, -1], None]
        counts, widths = (np.maximum(sums[1 + _ENDS] - sums[1 + _STARTS], 0) for sums in (below, edges))
        depths = counts / widths / max((peaks / peak_widths).min(), 1e-300)
        # Under about one standard deviation of the narrower peak, a gap is a crack that chance or rounding left.
        is_wide = widths >= peak_widths.min() / (2 * reach)
        even = (peaks + counts) / (peak_widths + widths)
        ratios = xlogy(peaks, peaks / peak_widths) + xlogy(counts, counts / widths) - xlogy(peaks + counts, even)
        statistics = np.where((depths <= DEEP) & is_wide, 2 * ratios.min(axis=0), 0)
        at = statistics.argmax() if statistics.any() else np.where(is_wide, depths, np.inf).argmin()
        best = max(best, (float(depths[at]), float(statistics[at])), key=lambda pair: (pair[1], -pair[0]))
    return best


def _beyond_halves(first: Array, second: Array, blur: float) -> float:
    """Further evidence, if the sets lie farther apart than the two halves of one peak could."""
    spread = (math.hypot(first.std(), blur) + math.hypot(second.std(), blur)) / 2
    apart = min((second.mean() - first.mean()) / max(spread, 1e-12), 8)
    return 2 * max(apart - _FLAT_HALVES, 0) / math.sqrt(1 / len(first) + 1 / len(second))


def _core(ordered: Array, outer: float, least_reach: float) -> Array:
    """Where the rows lie without the `outer` share at each end."""
    skipped = int(outer * len(ordered))
    low, high = ordered[skipped], ordered[-1 - skipped]
    reach = math.hypot((high - low) / 2 * (1 + 1 / len(ordered)), least_reach, 1e-6)
    return (low + high) / 2 + np.array([-reach, reach])
