"""How well each cluster comes back in resamples."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from covey.errors import InputError
from covey.plots._arguments import require_result
from covey.plots._colours import INK, MUTED, ink_on
from covey.plots._frame import SMALL, boxes, styled_axes, width_of
from covey.plots._groups import colours_of
from covey.plots._notes import footnote
from covey.plots._text import fitted, shorten, text_width, write, write_ticks
from covey.text import counted
from covey.validation.bootstrap import DOUBTFUL, STABLE, Stability

_ZONES = {
    f"Stable\nfrom {STABLE}": (STABLE + 1) / 2,
    "Uncertain": (DOUBTFUL + STABLE) / 2,
    f"Unreliable\nunder {DOUBTFUL}": DOUBTFUL - (1 - STABLE) / 2,
}
_BAR = 0.72
_BESIDE_ZONES = 0.85  # The share of the width that their names leave to the bars.


def stability_by_cluster(stability: Stability, *, group_title: str = "Cluster", ax: Axes | None = None) -> Axes:
    """Draw each cluster's mean Jaccard index as a bar, with a line over the middle 80% of the resamples.

    Dashed lines at 0.75 and 0.6 divide the stable clusters from the uncertain and the unreliable.

    Parameters
    ----------
    stability
        What ``covey.stability`` returns.
    group_title
        The word for a cluster.
    ax
        Where to draw, and what is returned. The default is a new pyplot figure.
    """
    require_result(stability, Stability, "stability")
    clusters, means = stability.clusters.tolist(), stability.jaccard
    if not clusters:
        raise InputError("There is nothing to draw: the clusterer put no row in a cluster.")
    places, colours = np.arange(len(clusters)), colours_of(clusters)
    is_seen = np.isfinite(stability.draws).any(axis=0)

    ax = styled_axes(ax)
    ax.spines[["top", "right"]].set_visible(False)
    spare = 0.6 + max(3 - len(clusters), 0) / 2  # Keeps one or two bars from filling the frame.
    ax.set(xlim=(-spare, places[-1] + spare), ylim=(0, 1.02), ylabel="Jaccard index")
    pitch = _BESIDE_ZONES * width_of(ax) / np.ptp(ax.get_xlim())
    bars = boxes(places - _BAR / 2, 0, places + _BAR / 2, means)
    ax.add_collection(PolyCollection(list(bars), fc=colours, lw=0), autolim=False)
    if is_seen.any():
        low, high = np.nanquantile(stability.draws[:, is_seen], [0.1, 0.9], axis=0)
        ax.vlines(places[is_seen], low, high, color=INK, lw=min(1.5, pitch / 6), zorder=3)
    for mark in DOUBTFUL, STABLE:
        ax.axhline(mark, color=MUTED, lw=1, ls=(0, (5, 3)))
    for zone, height in _ZONES.items():
        ax.text(1.02, height, zone, transform=ax.get_yaxis_transform(), va="center", color=MUTED, size=SMALL - 1)
    ax.set_yticks([0, 0.25, 0.5, 0.75, 1], ["0", "0.25", "0.5", "0.75", "1"])

    if (size := min(SMALL - 1, (_BAR * pitch - 2) / text_width("0.00", 1))) >= 7:
        for place, (mean, colour) in enumerate(zip(means, colours, strict=True)):
            height, ink = (0.03, ink_on(colour)) if mean > 0.1 else (mean + 0.02, INK)
            ax.text(place, height, f"{mean:.2f}", ha="center", color=ink, size=size, in_layout=False)
    names = fitted(clusters, pitch - 4, SMALL, 1)
    step = int(np.ceil((max(text_width(name, SMALL) for (name,) in names) + 3) / pitch))
    write_ticks(ax.xaxis, places[::step], names[::step])
    ax.tick_params(axis="x", length=3.5 * (step > 1))
    write(ax.xaxis.label, *shorten([group_title], 20))
    footnote(ax, [f"Bars: the mean of {counted(len(stability.draws), 'resample')}. Lines: the middle 80%."])
    return ax
