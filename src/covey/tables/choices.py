"""The decisions about columns that a user has taken, and that Covey therefore does not."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from numbers import Real

from covey.errors import InputError

_EXCLUSIVE = (("target", "ids", "ignore", "numeric", "categorical"), ("log", "no_log"))


@dataclass(frozen=True)
class Choices:
    """Column names, by what to do with them."""

    target: Sequence[str] = ()
    ids: Sequence[str] = ()
    ignore: Sequence[str] = ()
    numeric: Sequence[str] = ()
    categorical: Sequence[str] = ()
    log: Sequence[str] = ()
    no_log: Sequence[str] = ()
    no_cap: Sequence[str] = ()
    no_pool: Sequence[str] = ()
    fill: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for first, second in (pair for names in _EXCLUSIVE for pair in combinations(names, 2)):
            both = [name for name in getattr(self, first) if name in getattr(self, second)]
            # These two say which kind a target is.
            if both and not (first == "target" and second in ("numeric", "categorical")):
                raise InputError(f"Column {both[0]!r} is given to both {option_name(first)} and {option_name(second)}.")
        for name, value in self.fill.items():
            if not (isinstance(value, Real) and math.isfinite(value)):
                raise InputError(f"The gaps in {name!r} can be filled only with a number, not {value!r}.")

    @property
    def names(self) -> list[str]:
        return [name for names in vars(self).values() for name in names]


def option_name(argument: str) -> str:
    """The command's option for an argument of `analyze`."""
    special = {"ids": "id", "n_clusters": "clusters", "random_state": "seed"}
    return "--" + special.get(argument, argument).replace("_", "-")
