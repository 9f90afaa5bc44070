"""Notes beneath a picture, wrapped to its width."""

from collections.abc import Iterable

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text
from matplotlib.transforms import Bbox, blended_transform_factory

from covey.plots._colours import MUTED
from covey.plots._frame import SMALL, room_of, shifted
from covey.plots._text import wrapped, write

NOTE_SIZE = SMALL - 1.5
UNDER_LABEL = 39  # How many points below the axes a note clears their tick labels and label.
_AFTER_LABELS = 4  # A note may count the labels, which find their places only as they are drawn.


class _Footnote(Text):
    def get_tightbbox(self, renderer: RendererBase | None = None) -> Bbox:
        return only_depth(self, renderer)


def middle_of(ax: Axes) -> float:
    """As a share of the figure's width. Notes stay there, however far a layout pushes the axes to one side."""
    return float(ax.get_position(original=True).intervalx.mean())


def only_depth(artist: Artist, renderer: RendererBase | None) -> Bbox:
    """The room to ask of a layout for something that was fitted to the width already."""
    box = artist.get_window_extent(renderer)
    frame = artist.axes.bbox if artist.axes else box
    return Bbox.from_extents(frame.x0, box.y0, frame.x1, box.y1)


def as_lines(ax: Axes, notes: Iterable[str], share: float = 0.95) -> list[str]:
    """Each note from a new line, within a ``share`` of the room. Empty ones are left out."""
    return [line for note in notes if note for line in wrapped(note, share * room_of(ax), NOTE_SIZE)]


def footnote(ax: Axes, notes: Iterable[str], drop: float = UNDER_LABEL) -> Text | None:
    """Say what the picture leaves out, ``drop`` points below the axes."""
    if not (lines := as_lines(ax, notes)):
        return None
    place = blended_transform_factory(ax.figure.transSubfigure, shifted(ax, 0, -drop))
    note = _Footnote(middle_of(ax), 0, transform=place, ha="center", va="top", color=MUTED, size=NOTE_SIZE)
    write(note, *lines)
    note.set(clip_on=False, zorder=_AFTER_LABELS)
    ax.add_artist(note)
    return note
