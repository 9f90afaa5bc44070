"""From one label per row to a name, colour and marker per group."""

from collections import Counter
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey.plots._colours import NEUTRAL, cluster_colour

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
    present = sorted((label for label in counts if not _is_missing(label)), key=_order)
    # Cutting by size leaves the largest groups their own entry in a legend that still fits.
    named = sorted(sorted(present, key=lambda label: -counts[label])[:_MAX_GROUPS], key=_order)
    numbered = all(isinstance(label, Integral) and not isinstance(label, bool) for label in present)
    positions = {label: position for position, label in enumerate(named)}
    codes = np.array([positions.get(labels[row], -2 if _is_missing(labels[row]) else -1) for row in rows])

    groups = []
    for label, position in positions.items():
        number = label if numbered else position
        # Clusterers give a negative number to rows that belong nowhere.
        colour = cluster_colour(number) if number >= 0 else NEUTRAL
        groups.append(Group(str(label), colour, _MARKERS[number % len(_MARKERS)], codes == position))
    if len(named) < len(present):
        groups.append(Group(f"({len(present) - len(named):,} more)", NEUTRAL, "o", codes == -1))
    if len(present) < len(counts):
        groups.append(Group("(missing)", NEUTRAL, "X", codes == -2))
    return groups


def _is_missing(label: Any) -> bool:
    # NaN and NaT differ from themselves; pandas' NA answers a comparison with itself.
    return label is None or not (isinstance(same := label == label, bool | np.bool_) and same)


def _order(label: Any) -> tuple[bool, Any]:
    return (False, label) if isinstance(label, Real) else (True, str(label))
