"""The map of a CA, MCA or FAMD."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from covey.decomposition import CA
from covey.errors import InputError
from covey.estimator import require_count
from covey.plots._arguments import as_table, component_indices, require_fitted
from covey.plots._arrows import Arrows, along_shafts, draw_arrows, label_arrows
from covey.plots._categories import Points, named_points
from covey.plots._colours import NEUTRAL, as_ink
from covey.plots._frame import SMALL, is_narrow, styled_axes
from covey.plots._groups import title_of
from covey.plots._labels import BACKING, SOLID, Labels
from covey.plots._line_map import line_map
from covey.plots._notes import UNDER_LABEL, as_lines, footnote
from covey.plots._plane import SPACER, draw_legend, plane
from covey.plots._rows import Rows, sample_of
from covey.plots._text import shorten
from covey.text import percent

_FEW_LABELS = 20


def category_map(
    model: Any,
    X: Any = None,
    *,
    components: Sequence[int] = (1, 2),
    max_labels: int = 40,
    max_arrows: int = 10,
    groups: Iterable[Any] | None = None,
    group_title: str | None = None,
    supplementary: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the symmetric map: every point in principal coordinates, with a unit as long across as it is up.

    A CA shows its rows and its columns. An MCA or FAMD shows its categories, coloured by column if there are at most
    10. A FAMD adds its numeric columns as arrows, whose correlations are read on the top and right axes.
    Narrow axes are drawn more sparingly, as in ``biplot``.

    Parameters
    ----------
    model
        A fitted CA, MCA or FAMD.
    X
        Rows to draw faintly behind the categories of an MCA or FAMD. Of more than 1,500, a fixed random sample.
    components
        The dimensions to put across and up, counted from 1. A single one, as in ``(2,)``, gives each point a line of
        its own, and so does a model that has only one.
    max_labels
        How many points to label: those that contribute most to the dimensions shown, as far as there is room.
    max_arrows
        How many of the longest arrows to draw.
    groups
        One label per row of X, as in ``biplot``. The colours then go to the groups.
    group_title
        Their heading in the legend. The default is the name of ``groups``, if it has one.
    supplementary
        What ``model.supplementary(X, columns)`` returns. Its categories are drawn as hollow squares.
    ax
        Where to draw, and what is returned. The default is a new pyplot figure.
    """
    require_fitted(model, "category_coordinates_", "CA, MCA or FAMD")
    if model.n_components_ == 1 and isinstance(components, Sequence) and tuple(components) == (1, 2):
        components = (1,)
    dimensions = component_indices(components, model.n_components_, lengths=(1, 2))
    require_count("max_labels", max_labels, 0)
    require_count("max_arrows", max_arrows, 0)
    rows = _rows(model, X, dimensions, groups, ax)
    points = named_points(model, dimensions, supplementary, max_labels, is_plain=groups is not None)
    correlations = getattr(model, "numeric_correlations_", np.empty((0, model.n_components_)))[:, dimensions]
    arrows = Arrows.longest(getattr(model, "numeric_names_", []), correlations, max_arrows)

    titles = [f"Dim{m + 1} ({percent(model.explained_variance_ratio_[m])} of inertia)" for m in dimensions]
    measures = [f"correlation with Dim{m + 1}" for m in dimensions]
    notes = [note for note in (rows.note("Faint points"), arrows.note) if note]
    ax, drop = styled_axes(ax), float(UNDER_LABEL)
    entries = [*points.groups, *rows.groups] if groups is None else [*rows.groups, SPACER, *points.groups]
    if len(entries) > 1:
        clearance = 52 if arrows.names and len(dimensions) == 2 else 4
        drop += draw_legend(ax, entries, None if groups is None else title_of(groups, group_title), clearance)
    draw = _flat_map if len(dimensions) == 2 else line_map
    draw(ax, points, rows, arrows, titles, measures, notes, drop)
    return ax


def _rows(model: Any, X: Any, dimensions: list[int], groups: Any, ax: Axes | None) -> Rows:
    if isinstance(model, CA) and not (X is None and groups is None):
        raise InputError("The map of a CA shows the rows that it was fitted on, so it takes neither X nor groups.")
    if X is not None:
        return Rows.sample(model, as_table(X, model, type(model).__name__, object), dimensions, groups, ax, NEUTRAL)
    if groups is not None:
        raise InputError("groups colours the rows of X, so pass X too.")
    return Rows(np.empty((0, len(dimensions))), [], 0)


def _flat_map(
    ax: Axes,
    points: Points,
    rows: Rows,
    arrows: Arrows,
    titles: list[str],
    measures: list[str],
    notes: list[str],
    drop: float,
) -> None:
    plane(ax, titles)
    rows.draw(ax, is_faint=True)
    is_small = is_narrow(ax)
    points.draw(ax, 5.5 if is_small else 7)
    tips = draw_arrows(ax, arrows, np.vstack([points.places, rows.scores]), measures)

    # The last line is kept for a count of the labels, which is known only once they are placed.
    note = footnote(ax, [*notes, " "], drop)

    def count_labels(shown: int) -> None:
        if note:
            note.set_text("\n".join([*as_lines(ax, notes), points.note(shown) or " "]))

    others = points.places[np.setdiff1d(sample_of(len(points.names)), points.labelled)]
    obstacles = [points.places[points.labelled], others, along_shafts(tips), rows.scores]
    weights = np.repeat([SOLID, min(4, 200 / (1 + len(others))), SOLID, 0.1 * rows.weight], list(map(len, obstacles)))
    labels = Labels(ax, np.vstack(obstacles), weights, 2, count_labels)
    size = SMALL - 2.5 if is_small else SMALL - 1.5 * (len(points.labelled) > _FEW_LABELS)
    label_arrows(labels, arrows, tips, size)
    for point, name in zip(points.labelled, shorten((points.names[j] for j in points.labelled), 28), strict=True):
        group = points.group_of(point)
        style = {"fontsize": size, "fontstyle": "italic" if group.is_hollow else "normal", "bbox": BACKING, "zorder": 4}
        labels.add(name, points.places[point], as_ink(group.colour), is_optional=True, **style)
