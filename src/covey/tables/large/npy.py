"""NumPy's .npy files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np

from covey.compute.rows import Array
from covey.errors import InputError
from covey.tables.large.listing import Contents, File
from covey.tables.reading import damaged

NPY_MARK = b"\x93NUMPY"
_PARTS_IN_A_RUN = 4


class _Layout(NamedTuple):
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    is_by_column: bool


@dataclass(frozen=True)
class _Run:
    file: File
    layout: _Layout
    dtype: np.dtype[Any]
    firsts: range  # of its parts

    def __call__(self) -> Iterator[Array]:
        # Not through a memory map, with which a file that shrinks would kill the process.
        offset, (n_rows, n_columns), stored, is_by_column = self.layout
        with self.file.opened() as source:
            for first in self.firsts:
                shape = min(self.firsts.step, self.firsts.stop - first), n_columns
                part = np.empty(shape, stored, "F" if is_by_column else "C")
                starts = range(first, n_rows * n_columns, n_rows) if is_by_column else [first * n_columns]
                for start, cells in zip(starts, part.T if is_by_column else [part], strict=True):
                    source.file.seek(offset + start * stored.itemsize)
                    if source.file.readinto(cells.view(np.uint8)) != cells.nbytes:  # type: ignore[attr-defined]
                        raise damaged(self.file.name, ".npy")
                yield part.astype(self.dtype, copy=False)


def npy_contents(files: Sequence[File], part_bytes: int) -> tuple[list[Contents], Array]:
    """With a row of zeros of the table's type."""
    layouts, contents = list(map(_layout, files)), []
    n_columns, dtype = layouts[0].shape[1], np.result_type(*{layout.dtype for layout in layouts}).newbyteorder("=")
    step = max(1, part_bytes // (n_columns * max(4, dtype.itemsize)))
    for file, layout in zip(files, layouts, strict=True):
        n_rows, own = layout.shape
        if own != n_columns:
            raise InputError(f"{file.name} has {own:,} columns, but {files[0].name} has {n_columns:,}.")
        length = _PARTS_IN_A_RUN * step
        runs = [range(first, min(first + length, n_rows), step) for first in range(0, n_rows, length)]
        contents.append(Contents(file, [(_Run(file, layout, dtype, run), run.stop - run.start) for run in runs]))
    return contents, np.zeros((1, n_columns), dtype)


def _layout(file: File) -> _Layout:
    try:
        array = np.lib.format.open_memmap(file.path, "r")
    except (ValueError, OSError, OverflowError, SyntaxError, TokenError, TypeError) as error:
        raise damaged(file.name, "numeric .npy") from error
    if array.ndim != 2 or not array.shape[1] or array.dtype.kind not in "biuf":
        raise InputError(f"{file.name} holds {array.dtype} of shape {array.shape}, not a table of real numbers.")
    return _Layout(array.offset, array.shape, array.dtype, not array.flags.c_contiguous)
