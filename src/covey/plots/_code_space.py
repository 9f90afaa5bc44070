"""The rows of a table at the codes that a network gives them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from covey.decomposition import PCA
from covey.errors import InputError
from covey.plots._arguments import as_table, one_per_row
from covey.plots._frame import rule, styled_axes
from covey.plots._groups import title_of
from covey.plots._names import Names
from covey.plots._networks import require_network
from covey.plots._notes import UNDER_LABEL, footnote
from covey.plots._plane import draw_legend, plane
from covey.plots._rows import Rows
from covey.plots._text import shorten
from covey.text import percent


def code_space(
    model: Any, X: Any, labels: Iterable[Any] | None = None, *, group_title: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw each row as a point at its code.

    A code of one unit runs across, with a strip for each label. A code of more than two is seen along its first two
    principal components, among the rows drawn.

    Parameters
    ----------
    model
        A fitted Autoencoder, RBM or DeepBeliefNet.
    X
        Any table that ``model.transform`` accepts. Of more than 1,500 rows, a fixed random sample is drawn.
    labels
        One per row, coloured as the groups of a ``biplot`` are. Rows with None, NaN or empty text are grey crosses.
    group_title
        Their heading. The default is the name of ``labels``, if it has one.
    ax
        Where to draw, and what is returned. The default is a new pyplot figure.
    """
    require_network(model)
    X = as_table(X, model, "model")
    listed = None if labels is None else one_per_row(labels, X.shape[0], "labels")
    n_units = len(model.get_feature_names_out())
    rows = Rows.sample(model, X, list(range(n_units)), listed, ax)
    title, depth = title_of(labels, group_title) or "", 0.0
    if n_units == 1:
        ax = _draw_strips(ax, rows, title)
    else:
        rows, titles = (rows, ["Code unit 0", "Code unit 1"]) if n_units == 2 else _projected(rows)
        ax = plane(ax, titles)
        rows.draw(ax)
        if labels is not None:
            depth = draw_legend(ax, rows.groups, title or None, clearance=4)
    footnote(ax, [rows.note("Points")], UNDER_LABEL + depth)
    return ax


def _projected(rows: Rows) -> tuple[Rows, list[str]]:
    codes = rows.scores
    if (codes == codes[0]).all():
        raise InputError("The rows of X all have the same code, so it has no principal components to draw them on.")
    pca = PCA().fit(codes)
    # Two rows have only one component.
    scores, shares = np.pad(pca.transform(codes), [(0, 0), (0, 1)]), [*pca.explained_variance_ratio_, 0]
    titles = [f"PC{m + 1} of the {codes.shape[1]:,} code units ({percent(shares[m])} of variance)" for m in (0, 1)]
    return rows._replace(scores=scores[:, :2]), titles


def _draw_strips(ax: Axes | None, rows: Rows, title: str) -> Axes:
    ax = styled_axes(ax)
    rule(ax)
    strips = np.argmax([group.members for group in rows.groups], axis=0)
    scatter = np.random.default_rng(0).uniform(-0.3, 0.3, len(strips))  # Equal rows would hide one another.
    rows._replace(scores=np.column_stack([rows.scores, strips + scatter])).draw(ax)
    ax.set(xlabel="Code", ylim=(len(rows.groups) - 0.5, -0.5))
    Names(ax.yaxis, [group.name for group in rows.groups], shorten([title], 40))
    return ax
