"""A stream's rows, dealt at random into windows in a temporary file.

Networks forget what they saw long ago. So each window must be typical of the whole table, even of a sorted one.
"""

import math
import shutil
import tempfile
import weakref
from collections.abc import Callable

import numpy as np

from covey import progress
from covey.blocks import MemoryBlocks, StreamedBlocks
from covey.compute.rows import Array
from covey.errors import TooLargeError

WINDOW_CELLS = 2**24


class ShuffledRows:
    """`convert` gives the rows in float32. The file has no name, so nothing is left of it however the process ends."""

    def __init__(
        self, blocks: StreamedBlocks, convert: Callable[[MemoryBlocks], Array], generator: np.random.Generator
    ) -> None:
        self._record = np.dtype([("row", np.float32, (blocks.n_columns,)), ("place", np.int64)])
        self.n_rows, self.n_windows = blocks.n_rows, math.ceil(blocks.n_rows * (blocks.n_columns + 2) / WINDOW_CELLS)
        self._window_bytes = math.ceil(self.n_rows / self.n_windows) * self._record.itemsize
        _require_disk(self.n_windows * self._window_bytes)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        first = 0
        with progress.stage("Shuffling the rows"):
            for matrix, _ in blocks.parts():
                self._deal(convert(MemoryBlocks(matrix, names=blocks.names, width=16)), first, generator)
                first += len(matrix)

    def window(self, number: int) -> tuple[Array, Array]:
        """Its rows, and their places in the table."""
        records = np.empty(len(range(number, self.n_rows, self.n_windows)), self._record)
        self._file.seek(number * self._window_bytes)
        self._file.readinto(records.view(np.uint8))
        return np.ascontiguousarray(records["row"]), records["place"].copy()

    def _deal(self, rows: Array, first: int, generator: np.random.Generator) -> None:
        order = generator.permutation(len(rows))
        for turn in range(min(self.n_windows, len(rows))):
            own, (slot, number) = order[turn :: self.n_windows], divmod(first + turn, self.n_windows)
            records = np.empty(len(own), self._record)
            records["row"], records["place"] = rows[own], first + own
            self._file.seek(number * self._window_bytes + slot * self._record.itemsize)
            self._file.write(records.view(np.uint8).data)


def _require_disk(n_bytes: int) -> None:
    if n_bytes > (free := shutil.disk_usage(folder := tempfile.gettempdir()).free):
        raise TooLargeError(
            f"Shuffling the rows takes {n_bytes / 1e9:,.1f} GB in {folder}, which has {free / 1e9:,.1f} GB free; "
            "set TMPDIR to another folder, or train on a sample."
        )
