"""The seven linkages, each as one formula for the dissimilarity to a cluster that has just been made."""

from typing import Any, NamedTuple

from covey.compute.jit import shared
from covey.errors import InputError
from covey.text import listed

SINGLE, COMPLETE, MEAN, CENTRE, WARD = range(5)


class Linkage(NamedTuple):
    formula: int
    halves: bool = False  # whether the two parts of a cluster count equally, whatever their sizes

    @property
    def needs_centres(self) -> bool:
        """Such a linkage works on squared Euclidean distances."""
        return self.formula in (CENTRE, WARD)


LINKAGES = {
    "single": Linkage(SINGLE),
    "complete": Linkage(COMPLETE),
    "average": Linkage(MEAN),
    "weighted": Linkage(MEAN, halves=True),
    "centroid": Linkage(CENTRE),
    "median": Linkage(CENTRE, halves=True),
    "ward": Linkage(WARD),
}
_NAMES_IN_R = {"ward.D2": "ward", "mcquitty": "weighted"}


def linkage_named(name: Any, metric: str) -> Linkage:
    if not isinstance(name, str) or name not in LINKAGES:
        hint = f"; R's {name!r} is {_NAMES_IN_R[name]!r} here" if str(name) in _NAMES_IN_R else ""
        raise InputError(f"The linkage must be one of {listed(list(map(repr, LINKAGES)), 7)}, not {name!r}{hint}.")
    if LINKAGES[name].needs_centres and metric not in ("euclidean", "precomputed"):
        raise InputError(
            f"{name.title()} linkage measures between the centres of clusters, which takes plain Euclidean distance; "
            f"with the metric {metric!r}, use average, complete, weighted or single linkage."
        )
    return LINKAGES[name]


@shared
def updated(formula: int, to_a: float, to_b: float, between: float, share: float, own: float, both: float) -> float:
    """Lance and Williams' step: from a cluster that weighs `own` to a ∪ b, which weighs `both` and is `share` b."""
    if formula == SINGLE:
        return to_a if to_a < to_b else to_b
    if formula == COMPLETE:
        return to_a if to_a > to_b else to_b
    mean = to_a + (to_b - to_a) * share  # in this form equal values stay equal
    if formula == MEAN:
        return mean
    if formula == CENTRE:
        return mean - share * (1 - share) * between
    return (both * mean + own * (to_a + to_b - between)) / (both + own)


@shared
def ward_factor(weight: Any, other: Any) -> Any:
    """Ward's squared height is this times the squared distance between the centres. For scalars and arrays."""
    return 2 * (weight * other) / (weight + other)
