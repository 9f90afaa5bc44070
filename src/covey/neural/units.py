"""How the cells of a table become the activities of visible units, and back."""

import math
import operator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from covey.blocks import Block, Blocks, MemoryBlocks
from covey.compute.rows import Array
from covey.decomposition.centring import Centring, Mean, centre_rows, columns_of
from covey.decomposition.standardising import deviations
from covey.errors import InputError
from covey.estimator import require_choice
from covey.neural.device import new_chunk
from covey.text import format_number

_BRIGHTEST = 255
_ROUNDING = 1e-6  # a min-max scaler can overshoot by its last digit
_FARTHEST = 1e12  # deviations, whose squares float32 can still add up
_MARGIN = 0.5  # of the range: new rows may pass its ends, but not be on another scale


@dataclass(frozen=True)
class Units:
    """An activity is (cell − offset) / scale."""

    is_gaussian: bool
    offset: Array
    scale: Array
    lowest: Array  # in the training rows
    highest: Array
    error_unit: float  # turns a squared error in activities into the one that is reported

    def activities(self, blocks: MemoryBlocks, *, are_checked: bool = False) -> Array:
        """The rows in float32. They are not copied if they are activities already."""
        rows = blocks.matrix
        if self.is_gaussian or self.scale[0] != 1 or rows.dtype != np.float32 or not rows.flags.c_contiguous:
            rows = new_chunk(*rows.shape)
        centring = Centring(Mean(self.offset, np.zeros_like(self.offset), 1.0), 1 / self.scale)
        lowest, highest = (-_FARTHEST, _FARTHEST) if self.is_gaussian else (-_MARGIN, 1 + _MARGIN)

        def convert(block: Block) -> bool:
            part = rows[block.span]
            if rows is not blocks.matrix:
                centre_rows(block.rows, block.weights, 0, centring, part)
            return are_checked or bool(lowest <= part.min() and part.max() <= highest)

        if not blocks.reduce(convert, operator.and_):
            if self.is_gaussian:
                blocks.require_finite(math.nan)
            raise _out_of_range(blocks, float(self.scale[0]), "as in training, or fit with Gaussian units")
        return rows

    def cells(self, activities: Array) -> Array:
        """In place."""
        activities *= self.scale
        activities += self.offset
        return activities

    def widened(self, blocks: Blocks) -> Units:
        """With these among the training rows."""
        lowest, highest = _ranges(blocks, 0)
        return replace(self, lowest=np.minimum(self.lowest, lowest), highest=np.maximum(self.highest, highest))

    def __str__(self) -> str:
        if not self.is_gaussian:
            return "Bernoulli units" + f", on the values divided by {self.scale[0]:g}" * bool(self.scale[0] != 1)
        return f"Gaussian units, on {'standardised' if self.error_unit == 1 else 'centred'} columns"


def choose_units(blocks: Blocks, visible: Any, scale: Any, *, must_be_bounded: bool = False) -> Units:
    """`visible` and `scale` are the estimators' parameters."""
    require_choice("visible", visible, ("auto", "bernoulli", "gaussian"))
    require_choice("scale", scale, ("auto", True, False))
    lowest, highest = _ranges(blocks, 0)
    top = _top_of_intensities(blocks, lowest, highest)
    if visible == "auto":
        asks_for_scaling = scale != "auto" and scale
        is_gaussian = not must_be_bounded and (not top or asks_for_scaling)
    else:
        is_gaussian = visible == "gaussian"
    if is_gaussian:
        return _gaussian_units(blocks, lowest, highest, standardise=not top if scale == "auto" else scale)
    if visible == "bernoulli" or not top:
        require_unit_range(blocks, "the squared loss" if must_be_bounded else "Gaussian units")
        top = 1.0
    return Units(False, np.zeros_like(lowest), np.full_like(lowest, top), lowest, highest, 1.0)


def _gaussian_units(blocks: Blocks, lowest: Array, highest: Array, *, standardise: bool) -> Units:
    columns = columns_of(blocks, float(np.finfo(blocks.dtype).eps))
    variances = columns.squares / max(1, blocks.n_rows - 1)
    if standardise:
        return Units(True, columns.mean.value, deviations(variances), lowest, highest, 1.0)
    # One factor for all columns changes no proportion, and lets one learning rate serve any unit of measure.
    variance = float(variances.mean()) or 1.0
    return Units(True, columns.mean.value, np.full_like(lowest, variance**0.5), lowest, highest, variance)


def require_unit_range(blocks: Blocks, alternative: str = "Gaussian units") -> None:
    lowest, highest = _ranges(blocks, None)
    if lowest < -_ROUNDING or highest > 1 + _ROUNDING:
        raise _out_of_range(blocks, 1.0, f"into that range, or use {alternative}")


def _out_of_range(blocks: Blocks, top: float, advice: str) -> InputError:
    span = " to ".join(format_number(float(end), 7) for end in _ranges(blocks, None))
    return InputError(
        f"Bernoulli units take values from 0 to {top:g}, but the table's run from {span}; scale them {advice}."
    )


def _ranges(blocks: Blocks, axis: int | None) -> tuple[Array, Array]:
    def summarise(block: Block) -> Array:
        return np.array([-block.matrix.min(axis), block.matrix.max(axis)], np.float64)

    ends = blocks.reduce(summarise, lambda left, right: np.maximum(left, right))
    blocks.require_finite(ends)
    return 0 - ends[0], ends[1]


def _top_of_intensities(blocks: Blocks, lowest: Array, highest: Array) -> float:
    """The value that means "fully on", if the cells are like pixels or yes/no answers; otherwise 0.

    Such columns share one range from 0, and many cells lie at its ends. Standardising them would make a rarely lit
    pixel count for more than all the others.
    """
    top, varies = float(highest.max()), lowest < highest
    if lowest.min() != 0 or top > _BRIGHTEST or not varies.any():
        return 0.0
    sample = blocks.take(np.arange(0, blocks.n_rows, math.ceil(blocks.n_rows / 128)))[:, varies]
    if top > 1 + _ROUNDING and (sample != sample.round()).any():
        return 0.0
    top = 1.0 if top <= 1 + _ROUNDING else _BRIGHTEST if top > 0.9 * _BRIGHTEST else top
    spans_it = (lowest == 0) & (highest > top / 2)
    return top if spans_it[varies].mean() >= 0.75 and ((sample == 0) | (sample == top)).mean() >= 0.25 else 0.0
