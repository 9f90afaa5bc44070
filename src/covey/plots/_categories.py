"""The named points of a CA, MCA or FAMD: where they lie, how they look, and which most deserve a label."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from covey.compute.rows import Array
from covey.decomposition import CA
from covey.decomposition.notes import component_names
from covey.errors import InputError
from covey.plots._colours import INK, cluster_colour
from covey.plots._groups import Group, split
from covey.plots._levels import level_labels
from covey.summary import LabelledTable, Summary

_MAX_COLOURED = 10  # Columns; the palette has no more colours that everyone can tell apart.
_CROWD = 60
_DENSE = 3000  # More markers than this make a vector file slow to open.


class Points(NamedTuple):
    names: list[str]
    places: Array
    groups: list[Group]
    labelled: NDArray[np.intp]  # Those to label, the most deserving first.

    def group_of(self, point: int) -> Group:
        return next(group for group in self.groups if group.members[point])

    def note(self, n_labels: int) -> str:
        total, rule = len(self.names), "as room allows" if n_labels < len(self.labelled) else "by contribution"
        return f"Labels: {n_labels:,} of {total:,} points, {rule}." if len(self.labelled) and n_labels < total else ""

    def draw(self, ax: Axes, size: float = 7) -> None:
        """Points that are not to be labelled are small and pale, unless that is all of a few."""
        is_main = np.full(len(self.names), len(self.names) <= _CROWD and not len(self.labelled))
        is_main[self.labelled] = True
        for group in self.groups:
            ax.plot(*self.places[group.members & is_main].T, **group.look(size), zorder=4.5)
            if len(rest := self.places[group.members & ~is_main]):
                is_dense = len(rest) > _DENSE
                scale, alpha = (0.3, 0.25) if is_dense else (0.65, 0.55)
                zorder = 2.9 - 0.8 * group.members.mean()
                ax.plot(*rest.T, **group.look(scale * size), alpha=alpha, zorder=zorder, rasterized=is_dense)


def named_points(model: Any, dimensions: list[int], supplementary: Any, most: int, *, is_plain: bool) -> Points:
    """``is_plain`` leaves the colours to something else."""
    places, contributions = model.category_coordinates_[:, dimensions], model.category_contributions_[:, dimensions]
    if isinstance(model, CA):
        names = [*model.row_names_, *model.category_names_]
        places = np.vstack([model.row_coordinates_[:, dimensions], places])
        contributions = np.vstack([model.row_contributions_[:, dimensions], contributions])
        is_row = np.arange(len(names)) < len(model.row_names_)
        groups = [Group("Rows", cluster_colour(0), "o", is_row), Group("Columns", cluster_colour(5), "^", ~is_row)]
    else:
        names, groups = level_labels(model.categories_), _by_column(model.categories_, is_plain)
    ranked = np.argsort(-contributions @ model.eigenvalues_[dimensions], kind="stable")
    if supplementary is None:
        return Points(names, places, groups, ranked[:most])

    table = supplementary_table(supplementary, component_names(model.n_components_, "Dim"))
    extra = table.values[:, dimensions]
    groups = [group._replace(members=np.pad(group.members, (0, len(extra)))) for group in groups]
    groups.append(Group("Supplementary", INK, "s", np.arange(len(names) + len(extra)) >= len(names), is_hollow=True))
    # They contribute nothing, but were asked for: the outermost get up to half of the labels, and any left over.
    outermost = np.argsort(-np.linalg.norm(extra, axis=1), kind="stable")[: max(most // 2, most - len(names))]
    labelled = np.append(len(names) + outermost, ranked)[:most]
    return Points([*names, *table.rows], np.vstack([places, extra]), groups, labelled)


def _by_column(categories: list[tuple[str, Any]], is_plain: bool) -> list[Group]:
    columns = {column: number for number, column in enumerate(dict.fromkeys(column for column, _ in categories))}
    if not columns:
        return []
    if is_plain or len(columns) > _MAX_COLOURED:
        return [Group("Categories", INK if is_plain else cluster_colour(0), "D", np.ones(len(categories), dtype=bool))]
    groups = split([columns[column] for column, _ in categories], np.arange(len(categories)))
    return [group._replace(name=column) for group, column in zip(groups, columns, strict=True)]


def supplementary_table(summary: Any, dimensions: list[str]) -> LabelledTable:
    if isinstance(summary, Summary) and list(summary.tables) == ["correlations"]:
        raise InputError("The supplementary columns are all numbers, and the map shows only supplementary categories.")
    table = summary.tables.get("categories") if isinstance(summary, Summary) else None
    if table is None or list(table.columns) != dimensions:
        raise InputError("supplementary must be what this model's supplementary(X, columns) returns.")
    return table
