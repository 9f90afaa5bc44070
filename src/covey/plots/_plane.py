"""What maps of components share: the choice of components, the frame and the legend beside it."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from covey.plots._colours import FAINT, INK, MUTED
from covey.plots._frame import SMALL, is_narrow, shifted, styled_axes
from covey.plots._groups import Group
from covey.plots._legends import draw_sections
from covey.plots._text import shorten, write

SPACER = Group("", "none", "", np.zeros(0, dtype=bool))  # Divides a legend in two.
_LEGEND_ROWS = 16


def plane(ax: Axes | None, titles: Sequence[str]) -> Axes:
    """Axes through the origin on which a unit is as long across as it is up."""
    ax = styled_axes(ax)
    ax.axhline(0, color=FAINT, lw=1, zorder=0.5)
    ax.axvline(0, color=FAINT, lw=1, zorder=0.5)
    ax.set(xlabel=titles[0], ylabel=titles[1])
    ax.margins(0.07)
    if is_narrow(ax):
        for axis in ax.xaxis, ax.yaxis:
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.set_aspect("equal", adjustable="datalim")
    return ax


def draw_legend(ax: Axes, groups: Sequence[Group], title: str | None, clearance: float) -> float:
    """Put it outside the frame: ``clearance`` points to the right, or beneath narrow axes. Returns its depth there."""
    heading = shorten([title or ""], 20)[0]
    if is_narrow(ax):
        names = shorten((group.name for group in groups), 24 if len(groups) <= 6 else 14)
        entries = [(name, Line2D([], [], **group.look(7))) for name, group in zip(names, groups, strict=True)]
        end = next((place for place, group in enumerate(groups) if group is SPACER), len(groups))
        return draw_sections(ax, [(heading, entries[:end]), ("", entries[end + 1 :])])
    columns = -(-len(groups) // _LEGEND_ROWS)
    legend = ax.legend(
        [Line2D([], [], **group.look(8)) for group in groups],
        [""] * len(groups),  # Written below, out of reach of mathtext and the rule about leading underscores.
        loc="upper left",
        bbox_to_anchor=(1, 1),
        bbox_transform=shifted(ax, clearance, 0),
        ncols=columns,
        title=title and " ",
        alignment="left",
        frameon=False,
        fontsize=SMALL,
        title_fontsize=SMALL,
        labelcolor=INK,
        borderpad=0,
        handlelength=1,
        handletextpad=0.4,
        columnspacing=0.8,
    )
    for text, name in zip(legend.get_texts(), shorten((group.name for group in groups), 20 // columns), strict=True):
        write(text, name)
    legend.get_title().set_color(MUTED)
    write(legend.get_title(), heading)
    return 0
