"""Legends beneath a picture, in as few lines as fit its width."""

from collections.abc import Mapping, Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.legend import Legend
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox

from covey.plots._colours import INK, MUTED, cluster_colour
from covey.plots._frame import SMALL, is_narrow, room_of
from covey.plots._notes import middle_of, only_depth
from covey.plots._text import text_width, write
from covey.text import counted

Entry = tuple[str, Artist]
Section = tuple[str, Sequence[Entry]]  # The heading, if there is one, stands to the left of the entries.

_SIZE = SMALL - 1
_SWATCH, _LINE, _PAD, _SPACING, _ABOVE = 0.9, 1.7, 0.4, 0.9, 0.6  # In ems.


class _Beneath(Legend):
    """Hangs under the label of an axis, whose place is known only when that is laid out."""

    above: Axis
    middle: float

    def get_bbox_to_anchor(self) -> Bbox:
        across = self.parent.figure.transSubfigure.transform((self.middle, 0))[0]
        bottom = min(self.parent.bbox.y0, self.above.label.get_window_extent().y0)
        return Bbox.from_bounds(across, bottom, 0, 0)

    def get_tightbbox(self, renderer: RendererBase | None = None) -> Bbox:
        return only_depth(self, renderer)


def legend_beneath(ax: Axes, entries: Mapping[str, Artist]) -> float:
    """List lines and areas under the label of the horizontal axis. Returns the depth that this takes, in points."""
    return draw_sections(ax, [("", list(entries.items()))], handle=_LINE)


def draw_key(
    ax: Axes, above: Axis, cuts: Sequence[tuple[str, str, Mapping[int, int]]], *, with_sizes: bool = True
) -> None:
    """List the clusters of each cut, which is given as a heading, the word for a leaf and the sizes by number."""

    def sections(template: str) -> list[Section]:
        return [
            (heading, [(template.format(n, counted(size, noun)), _swatch(n)) for n, size in sizes.items()])
            for heading, noun, sizes in cuts
        ]

    if cuts:
        sized = sections("{}: {}")
        is_too_deep = is_narrow(ax) and len(_grid(ax, sized, _SWATCH)) > 2 * len(cuts)
        draw_sections(ax, sections("{}") if is_too_deep or not with_sizes else sized, above)


def draw_sections(ax: Axes, sections: Sequence[Section], above: Axis | None = None, handle: float = _SWATCH) -> float:
    """Each section starts a new line. Returns the depth that the legend takes, in points."""
    lines = _grid(ax, sections, handle)
    cells = [cell for column in zip(*lines, strict=True) for cell in column]  # A legend fills column by column.
    legend = _Beneath(
        ax,
        [artist or Patch(visible=False) for _, artist in cells],
        [""] * len(cells),  # Written below, out of reach of mathtext and the rule about leading underscores.
        loc="upper center",
        ncols=len(lines[0]),
        frameon=False,
        fontsize=_SIZE,
        borderpad=0,
        borderaxespad=_ABOVE,
        handlelength=handle,
        handleheight=0.9,
        handletextpad=_PAD,
        columnspacing=_SPACING,
        labelspacing=0.3,
    )
    for text, (name, artist) in zip(legend.get_texts(), cells, strict=True):
        write(text, name)
        text.set_color(INK if artist else MUTED)
    legend.above, legend.middle = above or ax.xaxis, middle_of(ax)
    ax.legend_ = legend
    return _SIZE * (_ABOVE + 1.4 * len(lines) - 0.3)


def _swatch(number: int) -> Patch:
    return Patch(facecolor=cluster_colour(number), edgecolor="none")


def _grid(ax: Axes, sections: Sequence[Section], handle: float) -> list[list[tuple[str, Artist | None]]]:
    """The cells, line by line, where headings and blanks have no artist."""
    longest, has_headings = max(len(entries) for _, entries in sections), any(heading for heading, _ in sections)
    for across in dict.fromkeys(-(-longest // n_lines) for n_lines in range(1, longest + 1)):
        lines: list[list[tuple[str, Artist | None]]] = []
        for heading, entries in sections:
            for start in range(0, len(entries), across):
                lead = [("" if start else heading, None)] if heading else []
                cells = [*lead, *entries[start : start + across], *[("", None)] * across]
                lines.append(cells[: across + has_headings])
        widths = [max(text_width(name, 1) for name, _ in column) for column in zip(*lines, strict=True)]
        if _SIZE * (sum(widths) + len(widths) * (handle + _PAD + _SPACING) - _SPACING) <= room_of(ax):
            break
    return lines
