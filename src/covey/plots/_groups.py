"""From one label per row to a name, colour and marker per group."""

from collections import Counter
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey.errors import InputError
from covey.plots._colours import NEUTRAL, cluster_colour
from covey.tables.arrays import is_missing_label
from covey.text import MISSING, counted
from covey.validation.inputs import distinct_labels

_MARKERS = "os^DvPX<>"  # Nine against the palette's ten, so that a shape does not follow one colour.
_MAX_GROUPS = 30


class Group(NamedTuple):
    name: str
    colour: str
    marker: str
    members: NDArray[np.bool_]  # Over the points drawn.
    is_hollow: bool = False

    def look(self, size: float) -> dict[str, Any]:
        """The properties of a line that shows only this group's markers."""
        fill = {"mfc": "none", "mew": size / 5} if self.is_hollow else {"mew": 0}
        return {"ls": "", "marker": self.marker, "color": self.colour, "ms": size, **fill}


def split(labels: list[Any], rows: NDArray[np.intp]) -> list[Group]:
    """The groups in sorted order. They come from all the labels, so that colours do not depend on the rows drawn."""
    counts = Counter(labels)
    present = sorted((_tidied(label) for label in counts if not is_missing_label(label)), key=_order)
    # Cutting by size leaves the largest groups their own entry in a legend that still fits.
    named = sorted(sorted(present, key=lambda label: -counts[label])[:_MAX_GROUPS], key=_order)
    positions = {label: position for position, label in enumerate(named)}
    codes = np.array([positions.get(labels[row], -2 if is_missing_label(labels[row]) else -1) for row in rows])

    groups = []
    for (label, position), number, colour in zip(positions.items(), _numbers(named), colours_of(named), strict=True):
        groups.append(Group(str(label), colour, _MARKERS[number % len(_MARKERS)], codes == position))
    if len(named) < len(present):
        groups.append(Group(f"({len(present) - len(named):,} more)", NEUTRAL, "o", codes == -1))
    if len(present) < len(counts):
        groups.append(Group(MISSING, NEUTRAL, "X", codes == -2))
    return groups


def title_of(groups: Any, given: str | None) -> str | None:
    """The heading that was asked for, or else the name of a series."""
    name = getattr(groups, "name", None) if given is None else given
    return None if name is None else str(name)


def colours_of(labels: list[Any]) -> list[str]:
    """For distinct labels in sorted order. Clusterers give a negative number to rows that belong nowhere."""
    return [cluster_colour(number) if number >= 0 else NEUTRAL for number in _numbers(labels)]


def by_cluster(values: Any, labels: Any, argument: str) -> dict[Any, NDArray[np.float64]]:
    """Each label in sorted order, with the values of its rows in ascending order."""
    try:
        numbers = np.asarray(values, dtype=float)
    except TypeError, ValueError:
        numbers = np.empty(0)
    if numbers.ndim != 1 or not len(numbers) or not np.isfinite(numbers).all():
        raise InputError(f"{argument} must be a flat sequence with a finite number for each row.")
    labels = np.asarray(labels)
    if labels.shape != numbers.shape:
        raise InputError(f"labels has shape {labels.shape}, but {argument} has {counted(len(numbers), 'value')}.")
    distinct, codes, sizes = distinct_labels(labels)
    parts = np.split(numbers[np.argsort(codes)], sizes.cumsum()[:-1])
    return dict(zip(distinct.tolist(), map(np.sort, parts), strict=True))


def _numbers(labels: list[Any]) -> list[int]:
    """Integers are cluster numbers already; other labels are numbered in order."""
    are_numbers = all(isinstance(label, Integral) and not isinstance(label, bool) for label in labels)
    return labels if are_numbers else list(range(len(labels)))


def _tidied(label: Any) -> Any:
    """Gaps turn a column of cluster numbers into floats."""
    return int(label) if isinstance(label, float | np.floating) and label.is_integer() else label


def _order(label: Any) -> tuple[bool, Any]:
    return (False, label) if isinstance(label, Real) else (True, str(label))
