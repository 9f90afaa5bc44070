"""The plots of the neural commands."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

import covey
from covey import progress
from covey.cli.neural.request import Request
from covey.cli.neural.rows import inputs_for
from covey.cli.output import save_picture
from covey.errors import InputError
from covey.tables.selection import Selection
from covey.text import counted


def picture_paths(request: Request) -> list[Path | None]:
    return [
        request.loss_plot,
        request.filter_plot,
        request.reconstruction_plot,
        request.code_plot,
        request.imagined_plot,
    ]


def require_fitting_shape(shape: tuple[int, ...] | str | None, n_columns: int) -> None:
    if isinstance(shape, tuple) and math.prod(shape) != n_columns:
        raise InputError(
            f"--shape gives {counted(math.prod(shape), 'pixel')}, but the model takes {counted(n_columns, 'column')}."
        )


def save_pictures(request: Request, model: Any, chosen: Selection, labels: list[Any] | None) -> None:
    def draw(path: Path, plot: Callable[..., object], *arguments: Any, **options: Any) -> None:
        with progress.stage("Drawing"):
            save_picture(partial(plot, *arguments, **options), path)

    shape = request.image_shape()
    if path := request.loss_plot:
        draw(path, covey.plots.loss_curves, model)
    if path := request.filter_plot:
        draw(path, covey.plots.filters, model, shape=shape)
    if path := request.reconstruction_plot:
        draw(path, covey.plots.reconstructions, model, inputs_for(model, chosen), shape=shape)
    if path := request.code_plot:
        named = None if labels is None else pl.Series(request.label, labels)  # the name heads the legend
        draw(path, covey.plots.code_space, model, inputs_for(model, chosen), named)
    if path := request.imagined_plot:
        draw(path, covey.plots.imagined, model, shape=shape)
