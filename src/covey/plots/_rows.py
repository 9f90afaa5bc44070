"""The rows of a table as points on a map: a sample of them, in their groups."""

from typing import Any, NamedTuple, Self

import numpy as np
from matplotlib.axes import Axes
from scipy.sparse import issparse
from sklearn.utils import _safe_indexing

from covey.compute.rows import Array
from covey.plots._arguments import one_per_row
from covey.plots._colours import MAIN
from covey.plots._frame import is_narrow
from covey.plots._groups import Group, split
from covey.validation.sampling import sample_rows

_MAX_POINTS, _MAX_POINTS_IF_NARROW = 1500, 800


class Rows(NamedTuple):
    scores: Array
    groups: list[Group]
    n_rows: int  # In the whole table.

    @classmethod
    def sample(
        cls, model: Any, X: Any, components: list[int], labels: Any, ax: Axes | None, colour: str = MAIN
    ) -> Self:
        """Only the rows drawn are transformed. Without ``labels`` they are one group in ``colour``."""
        n_rows = X.shape[0]
        rows = sample_of(n_rows, _MAX_POINTS_IF_NARROW if is_narrow(ax) else _MAX_POINTS)
        if labels is None:
            groups = [Group("Rows", colour, "o", np.ones(len(rows), dtype=bool))]
        else:
            groups = split(one_per_row(labels, n_rows, "groups"), rows)
        if len(rows) < n_rows:
            X = _safe_indexing(X.tocsr() if issparse(X) else X, rows)
        return cls(np.asarray(model.transform(X), dtype=float)[:, components], groups, n_rows)

    @property
    def weight(self) -> float:
        """How much it matters that a label covers one of them: the more there are, the less."""
        return min(1, 30 / max(len(self.scores), 1))

    def note(self, what: str) -> str:
        shown = len(self.scores)
        return f"{what}: a random {shown:,} of {self.n_rows:,} rows." if shown < self.n_rows else ""

    def draw(self, ax: Axes, *, is_faint: bool = False) -> None:
        size, alpha = (5.5, 0.75) if len(self.scores) <= 500 else (4, 0.55)
        if is_faint:
            size, alpha = 0.75 * size, 0.6 * alpha
        for group in self.groups:
            # Small groups go on top, where large ones cannot bury them.
            ax.plot(*self.scores[group.members].T, **group.look(size), alpha=alpha, zorder=2 - group.members.mean())


def sample_of(count: int, most: int = _MAX_POINTS) -> Array:
    """The places of as many points as are worth drawing, the same ones every time."""
    return sample_rows((count, 1), most, np.random.default_rng(0))
