"""What goes beneath a picture: a legend, and notes that wrap to its width."""

from collections.abc import Iterable, Mapping

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text
from matplotlib.transforms import Bbox, blended_transform_factory

from covey.plots._colours import INK, MUTED
from covey.plots._frame import SMALL, shifted, width_of
from covey.plots._text import text_width, wrapped, write

NOTE_SIZE = SMALL - 1.5
UNDER_LABEL = 39  # How many points below the axes their tick labels and label end.
_OVERHANG = 1.15  # A note may run on under what stands beside the axes.
_LEGEND_SIZE = SMALL - 0.5


class _Footnote(Text):
    """Asks the layout for depth only, since its width is settled already."""

    def get_tightbbox(self, renderer: RendererBase | None = None) -> Bbox:
        box, frame = self.get_window_extent(renderer), self.axes.bbox  # type: ignore[union-attr]
        return Bbox.from_extents(frame.x0, box.y0, frame.x1, box.y1)


def as_lines(ax: Axes, notes: Iterable[str]) -> str:
    """Each note from a new line, wrapped to the room that the axes have before any layout."""
    return "\n".join(wrapped(note, _OVERHANG * width_of(ax), NOTE_SIZE) for note in notes if note)


def footnote(ax: Axes, notes: Iterable[str], drop: float = UNDER_LABEL) -> Text | None:
    """Say what the picture leaves out, ``drop`` points below the axes."""
    if not (text := as_lines(ax, notes)):
        return None
    # It stays centred where the axes are now, however far long names or a legend push them to one side.
    place = blended_transform_factory(ax.figure.transSubfigure, shifted(ax, 0, -drop))
    middle = ax.get_position(original=True).intervalx.mean()
    note = _Footnote(middle, 0, transform=place, ha="center", va="top", color=MUTED, size=NOTE_SIZE, clip_on=False)
    write(note, *text.split("\n"))
    ax.add_artist(note)
    return note


def legend_beneath(ax: Axes, entries: Mapping[str, Artist], note: str = "", drop: float = UNDER_LABEL) -> None:
    """List the entries under the label of the horizontal axis in as few lines as fit, and put the note under them."""
    widths = [text_width(name, _LEGEND_SIZE) + 3.1 * _LEGEND_SIZE for name in entries]
    room = _OVERHANG * width_of(ax)
    n_lines = next((n for n in range(1, len(widths)) if _across(widths, n) <= room), len(widths))
    legend = ax.legend(
        list(entries.values()),
        [""] * len(entries),  # Written below, out of reach of mathtext and the rule about leading underscores.
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=shifted(ax, 0, -drop),
        ncols=-(-len(entries) // n_lines),
        frameon=False,
        fontsize=_LEGEND_SIZE,
        labelcolor=INK,
        borderpad=0,
        borderaxespad=0,
        handlelength=1.5,
        handletextpad=0.5,
        columnspacing=1.1,
        labelspacing=0.3,
    )
    for text, name in zip(legend.get_texts(), entries, strict=True):
        write(text, name)
    footnote(ax, [note], drop + 3 + 1.35 * _LEGEND_SIZE * n_lines)


def _across(widths: list[float], n_lines: int) -> float:
    """A legend fills column by column."""
    return sum(max(widths[start : start + n_lines]) for start in range(0, len(widths), n_lines))
