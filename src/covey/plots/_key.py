"""The legend that gives each cluster's number, colour and size."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.legend import Legend
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox

from covey.plots._colours import INK, cluster_colour
from covey.plots._frame import SMALL, width_of
from covey.plots._text import write
from covey.text import counted

_SIZE = SMALL - 1
_BLANK = ("none", "")


class _Beneath(Legend):
    """Hangs under the names and notes of an axis, whose depth is known only when they are drawn."""

    above: Axis

    def get_bbox_to_anchor(self) -> Bbox:
        frame = self.parent.bbox
        bottom = min(frame.y0, (self.above.get_tightbbox() or frame).y0)
        return Bbox.from_extents(frame.x0, bottom, frame.x1, bottom)


def draw_key(ax: Axes, above: Axis, cuts: Sequence[tuple[str, str, Mapping[int, int]]]) -> None:
    """List the clusters of each cut, which is given as a heading, the word for a leaf and sizes by number."""
    if not cuts:
        return
    listed = [
        [(cluster_colour(number), f"{number}: {counted(size, noun)}") for number, size in sizes.items()]
        for _, noun, sizes in cuts
    ]
    room = width_of(ax) / _SIZE  # In ems, of which a character takes about 0.5.
    widest = 2 + 0.5 * max(len(text) for entries in listed for _, text in entries)
    longest = max(map(len, listed))
    n_lines = -(-longest // max(1, int(room / widest) - 1))
    across = -(-longest // n_lines)
    lines = [
        [("none", "" if start else heading), *(entries[start : start + across] + [_BLANK] * across)[:across]]
        for (heading, _, _), entries in zip(cuts, listed, strict=True)
        for start in range(0, len(entries), across)
    ]
    cells = [cell for column in zip(*lines, strict=True) for cell in column]  # A legend fills column by column.
    legend = _Beneath(
        ax,
        [Patch(facecolor=colour, edgecolor="none") for colour, _ in cells],
        [text for _, text in cells],
        loc="upper center",
        ncols=across + 1,
        frameon=False,
        fontsize=_SIZE,
        labelcolor=INK,
        borderpad=0,
        borderaxespad=0.7,
        handlelength=0.9,
        handleheight=0.9,
        handletextpad=0.4,
        columnspacing=1,
        labelspacing=0.3,
    )
    for text, (_, typed) in zip(legend.get_texts(), cells, strict=True):
        write(text, typed)
    legend.above = above
    ax.legend_ = legend
