"""How a network's loss fell, in each stage of its training."""

from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from covey.plots._colours import INK, MAIN
from covey.plots._frame import LARGE, SMALL, height_of, mark_chosen, room_of, rule, style, styled_axes, width_of
from covey.plots._legends import legend_beneath
from covey.plots._networks import require_network
from covey.text import format_number

if TYPE_CHECKING:
    from covey.neural.history import History

_MAX_MARKED = 30
_WIDE_RANGE = 20  # Beyond this ratio, the first epochs would flatten the rest of a linear scale.
# In points.
_NARROWEST, _BESIDE, _BETWEEN = 160, 62, 66
_UNDER_TICKS, _OVER_KEPT = 22, 21


def loss_curves(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the loss per row after each epoch of training.

    With early stopping, the held-out loss is drawn too and the epoch that was kept is marked. Several stages each
    get a panel with its own scales, in ``ax.child_axes``. A loss that spans more than a factor of 20 is drawn on a
    logarithmic scale.

    Parameters
    ----------
    model
        A fitted Autoencoder, RBM or DeepBeliefNet.
    ax
        Where to draw, and what is returned. The default is a new pyplot figure.
    """
    require_network(model)
    histories: list[History] = model.history_
    ax = styled_axes(ax)
    entries: dict[str, Artist] = {}
    if len(histories) == 1:
        entries = _draw_stage(ax, histories[0])
    else:
        pad = _OVER_KEPT if any(history.held_out_losses is not None for history in histories) else 6
        for panel, history in zip(_panels(ax, len(histories)), histories, strict=True):
            entries |= _draw_stage(panel, history)
            panel.set_title(history.stage, color=INK, size=SMALL, pad=pad)
            panel.yaxis.label.set_fontsize(SMALL - 1)
    ax.set_xlabel("Epoch", size=LARGE)
    legend_beneath(ax, entries)
    return ax


def _panels(ax: Axes, count: int) -> list[Axes]:
    """Inside the axes, which keep only their label and legend."""
    ax.spines[:].set_visible(False)
    ax.set(xticks=[], yticks=[])
    ax.xaxis.labelpad = _UNDER_TICKS
    n_lines = ceil(count / max(2, room_of(ax) // _NARROWEST))
    across = ceil(count / n_lines)
    # The gaps hold text, so they go by points; but never so far as to leave the panels no room.
    beside, between = min(_BESIDE / width_of(ax), 0.6 / across), min(_BETWEEN / height_of(ax), 0.6 / n_lines)
    width, height = (1 + beside) / across, (1 + between) / n_lines
    panels = []
    for line, place in (divmod(number, across) for number in range(count)):
        panels.append(ax.inset_axes((place * width, (n_lines - 1 - line) * height, width - beside, height - between)))
        style(panels[-1])
    return panels


def _draw_stage(ax: Axes, history: History) -> dict[str, Artist]:
    """Returns the entries for a legend."""
    rule(ax)
    epochs = np.arange(1, len(history.losses) + 1)
    marker = "o" if len(epochs) <= _MAX_MARKED else ""
    curves, entries = [history.losses], dict[str, Artist]()
    (entries["Training rows"],) = ax.plot(epochs, history.losses, color=MAIN, lw=2, marker=marker, ms=4)
    if (held_out := history.held_out_losses) is not None:
        curves.append(held_out)
        (entries["Held-out rows"],) = ax.plot(epochs, held_out, color=INK, lw=1.5, ls="--", marker=marker, ms=4)
        kept = history.kept_epoch
        entries["Epoch kept"] = mark_chosen(ax, kept, held_out[kept - 1], f"Kept: {kept:,}")

    spare = max(0.3, 0.04 * len(epochs))
    ax.set(xlim=(1 - spare, len(epochs) + spare), ylabel=history.measure.capitalize())
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    low, high = np.min(curves), np.max(curves)
    if 0 < _WIDE_RANGE * low < high:
        ax.set(yscale="log", ylabel=f"{ax.get_ylabel()} (log scale)")
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 3) if high < 1e3 * low else (1,)))
        ax.yaxis.set_minor_locator(NullLocator())
    else:
        ax.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(FuncFormatter(lambda loss, _: format_number(loss, 6, may_be_year=False)))
    return entries
