"""Rows that a generative network makes up."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from covey.errors import InputError
from covey.estimator import as_generator, require_count
from covey.plots._frame import styled_axes
from covey.plots._mosaic import GREYS, UNDER_MOSAIC, brightness_range, draw_mosaic, in_lines
from covey.plots._networks import picture_shape, require_network
from covey.plots._notes import footnote
from covey.plots._row_tiles import draw_row_tiles

_MAX_CLASSES = 12


def imagined(
    model: Any, *, n_samples: int = 10, shape: Any = None, random_state: Any = None, ax: Axes | None = None
) -> Axes:
    """Draw rows from ``model.generate``; for a net that has classes, rows of each of the first 12.

    They are pictures, with a line for each class. Or else they are lines of a heat map like that of
    ``reconstructions``, with a block for each class.

    Parameters
    ----------
    model
        A fitted RBM or DeepBeliefNet.
    n_samples
        How many rows to draw, of each class if there are classes.
    shape
        ``(height, width)`` forces pictures and ``"table"`` the heat map. The default chooses as ``filters`` does.
    random_state
        The default is the model's own.
    ax
        Where to draw, and what is returned. The default is a new pyplot figure.
    """
    require_network(model)
    if not hasattr(model, "generate"):
        raise InputError(f"Only an RBM or a DeepBeliefNet can imagine rows, and this {type(model).__name__} cannot.")
    require_count("n_samples", n_samples)
    sides = picture_shape(model, shape)
    # One stream for all classes: with a seed each, they would share their noise and look more alike than they are.
    generator = as_generator(model.random_state if random_state is None else random_state)
    every = model.classes_.tolist() if hasattr(model, "classes_") else []
    classes = every[:_MAX_CLASSES]
    requests = [{"label": label} for label in classes] or [{}]
    blocks = np.array([model.generate(**request, n_samples=n_samples, random_state=generator) for request in requests])
    note = f"The first {len(classes)} of {len(every):,} classes." * (len(classes) < len(every))

    ax = styled_axes(ax)
    if sides:
        lines = list(blocks) if classes else in_lines(ax, blocks[0], sides)
        draw_mosaic(ax, lines, sides, GREYS, brightness_range(model, blocks), classes)
        footnote(ax, [note], UNDER_MOSAIC)
    else:
        draw_row_tiles(ax, model, blocks, classes, note)
    if classes or not sides:
        ax.set_ylabel("Imagined rows, by class" if classes else "Imagined rows")
    return ax
