"""Which segment a prepared row belongs to. The answer for a row never depends on the other rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np

from covey.blocks import MemoryBlocks
from covey.compute.rows import Array
from covey.kmeans.assignment import centre_distances, nearest_centres

_DECIMALS = 7  # BLAS rounds differently for different numbers of rows, which must not decide a tie


class Places(NamedTuple):
    labels: Array
    parts: Array
    margins: Array
    distances: Array  # to the centre of the row's part
    filled: Array  # the rows, with their parts' means in their gaps


@dataclass(frozen=True, eq=False)
class Members:
    """The rows of a tree that is cut into parts, along the axes."""

    rows: Annotated[Array, "members", "axes"]
    parts: Annotated[Array, "members"]


@dataclass(frozen=True, eq=False)
class Borders:
    """A row goes to the part with the nearest mean or, for a linkage, with the nearest member.

    A segment is one part, unless it is a natural group whose shape takes several.
    """

    means: Annotated[Array, "parts", "features"]
    segments: Annotated[Array, "parts"]
    variances: Annotated[Array, "features"]  # within parts
    axes: Annotated[Array, "features", "axes"] | None  # along which distances are measured; None is the features
    members: Members | None = None

    def __post_init__(self) -> None:
        arrays = [self.means, self.variances, *([] if self.axes is None else [self.axes])]
        is_sound = self.segments.dtype.kind == "i" and set(self.segments.tolist()) == set(range(self.n_segments))
        if self.members is not None:
            arrays.append(self.members.rows)
            is_sound &= self.members.parts.dtype.kind == "i"
            is_sound &= 0 <= int(self.members.parts.min()) <= int(self.members.parts.max()) < len(self.means)
            is_sound &= self.members.rows.shape[1] == (self.means if self.axes is None else self.axes).shape[1]
        is_sound &= all(array.size and array.dtype == np.float64 and np.isfinite(array).all() for array in arrays)
        if not is_sound or (self.variances < 0).any():
            raise ValueError("its segments have values that they cannot have")

    @property
    def n_segments(self) -> int:
        return len(np.unique(self.segments))

    @cached_property
    def centres(self) -> Array:
        return along(self.means, self.axes)

    def place(self, capped: Array) -> Places:
        gaps = np.isnan(capped)
        gappy = np.flatnonzero(gaps.any(axis=1))
        filled = np.where(gaps, 0, capped) if len(gappy) else capped
        distances = centre_distances(MemoryBlocks(along(filled, self.axes), width=len(self.means)), self.centres)
        if len(gappy):
            distances[gappy] = self._partial_distances(filled[gappy], gaps[gappy])
        parts = distances.argmin(axis=1)
        if len(gappy):
            filled[gappy] += gaps[gappy] * self.means[parts[gappy]]
        if self.members is not None:
            blocks = MemoryBlocks(along(filled, self.axes), width=len(self.members.rows))
            parts = self.members.parts[nearest_centres(blocks, self.members.rows)]
        labels, own = self.segments[parts].astype(np.int32), distances[np.arange(len(parts)), parts]
        other = np.where(labels[:, None] == self.segments, np.inf, distances).min(axis=1)
        return Places(labels, parts, (other - own) / np.maximum(np.maximum(own, other), 1e-300), own, filled)

    def _partial_distances(self, rows: Array, gaps: Array) -> Array:
        """By the known cells. An unknown one adds what it usually does, so that it leaves the margin in doubt."""
        usual = gaps @ (self.variances * (1 if self.axes is None else np.square(self.axes).sum(axis=1)))
        squares, plain = np.empty((2, len(rows), len(self.means)))
        for part, mean in enumerate(self.means):
            offsets = np.where(gaps, 0, rows - mean)
            squares[:, part], plain[:, part] = (
                np.einsum("ij,ij->i", o, o) for o in (along(offsets, self.axes), offsets)
            )
        if self.axes is not None:  # where the cells that the axes rely on are unknown, the others should decide
            squares += plain - plain.min(axis=1, keepdims=True)
        return np.sqrt((squares + usual[:, None]).round(_DECIMALS))


def along(rows: Array, axes: Array | None) -> Array:
    return rows if axes is None else (rows @ axes).round(_DECIMALS)
