"""The held-out error of a PCR against its number of components."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from covey.decomposition import PCR
from covey.errors import InputError
from covey.plots._arguments import require_fitted
from covey.plots._colours import MAIN, MUTED
from covey.plots._frame import mark_chosen, rule, styled_axes, width_of
from covey.plots._legends import legend_beneath
from covey.plots._notes import UNDER_LABEL, footnote
from covey.text import counted, format_number

_MAX_EVEN = 50
_EXPLODED = 2  # Times the error of the mean.


def cv_curve(pcr: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the held-out error of a PCR that chose its number of components, and mark that number.

    With 0 components the prediction is the mean alone, and a dashed line carries that error across. If errors grow
    past twice that, they run off the top and a note gives the largest. Past 50 components the horizontal scale is
    logarithmic if the chosen number is among the first fifth.

    Parameters
    ----------
    pcr
        A PCR that was fitted with ``n_components="cv"``.
    ax
        Where to draw, and what is returned. The default is a new pyplot figure.
    """
    if isinstance(pcr, PCR) and hasattr(pcr, "coef_") and not hasattr(pcr, "cv_rmse_"):
        raise InputError("This PCR has a fixed number of components, so no held-out errors: use n_components='cv'.")
    require_fitted(pcr, "cv_rmse_", "PCR")
    errors, chosen = np.asarray(pcr.cv_rmse_, dtype=float), pcr.n_components_
    ax = styled_axes(ax)
    rule(ax)
    ax.plot(errors, color=MAIN, lw=2, marker="o" if len(errors) <= _MAX_EVEN else "", ms=6 if len(errors) < 25 else 4)
    marker = mark_chosen(ax, chosen, errors[chosen])
    mean = ax.axhline(errors[0], color=MUTED, lw=1.2, ls=(0, (5, 3)), zorder=1.5)
    _scale_counts(ax, len(errors) - 1, chosen)

    low, high, note = errors.min(), errors.max(), ""
    if high > _EXPLODED * errors[0]:
        high = errors[0] + max(0.5 * (errors[0] - low), 0.2 * errors[0])
    # At least a tenth of the error, so that differences that do not matter look small.
    span = max(high - low, 0.1 * high) or 1
    bottom = max((low + high - span) / 2, 0)
    top = bottom + 1.06 * span
    if n_beyond := int(np.count_nonzero(errors > top)):
        note = f"Off the scale: {counted(n_beyond, 'error')}, up to {format_number(errors.max())}."
    ax.set(ylim=(bottom - 0.08 * span, top), ylabel="Held-out error (RMSE)")
    ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(FuncFormatter(lambda error, _: format_number(error)))
    entries = {
        f"The mean alone (0 components): {format_number(errors[0])}": mean,
        f"With {counted(chosen, 'component')}: {format_number(errors[chosen])}": marker,
    }
    footnote(ax, [note], UNDER_LABEL + legend_beneath(ax, entries))
    return ax


def _scale_counts(ax: Axes, most: int, chosen: int) -> None:
    if most > _MAX_EVEN and 5 * chosen < most:
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
        ax.set(xlim=(-0.25, 1.1 * most), xlabel="Number of components (logarithmic scale)")
        steps = (1, 2, 5) if most < 1000 and width_of(ax) > 300 else (1, 3)
        ticks = [0, *(tick for power in range(7) for step in steps if (tick := step * 10**power) <= most)]
        ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
        ax.xaxis.set_minor_locator(NullLocator())
    else:
        spare = max(0.2, 0.03 * most)
        ax.set(xlim=(-spare, most + spare), xlabel="Number of components")
        ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
