"""A table that is read a part at a time: from files, or from a Dask collection."""

import operator
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib import import_module
from itertools import accumulate
from typing import Any, NoReturn, Self, final

import numpy as np

from covey.blocks.pieces import Job, Part, Piece, Runner
from covey.compute.memory import require_room
from covey.errors import InputError, RowsError
from covey.tables.conforming import conformed
from covey.text import counted, quoted

_NO_ROWS = "The table is empty: it has no rows."


@final
@dataclass(frozen=True, eq=False, repr=False)
class Stream:
    """Rows that are read whenever they are needed, and never held whole. `covey.scan` makes one.

    Iterating gives the rows in blocks, as Polars frames or as arrays.
    """

    sources: Sequence[Piece]
    specimen: Any  # one made-up row, which has the table's columns and types
    runner: Runner
    steps: tuple[Callable[[Part], Part], ...] = ()
    files: Sequence[Any] = ()  # none for a Dask collection
    reading: Any = None  # the options that the files are read with
    headings: Sequence[str] = ()  # for writing an array

    @property
    def columns(self) -> list[str] | None:
        """None for an array."""
        return None if isinstance(self.specimen, np.ndarray) else list(self.specimen.columns)

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self.specimen.shape[1:]

    def select(self, *names: Any) -> Self:
        """Only these columns, in this order. The others of a Parquet file are not read."""
        names = _parts().known_columns(self.specimen, names)
        narrowed = self.then(partial(_on_cells, partial(_parts().selected, names)))
        if self.steps or not (self.files and hasattr(self.sources[0].load, "narrowed")):
            return narrowed
        return replace(narrowed, sources=[piece._replace(load=piece.load.narrowed(names)) for piece in self.sources])

    def drop(self, *names: Any) -> Self:
        """Without these columns."""
        names = _parts().known_columns(self.specimen, names)
        return self.select([name for name in self.columns or () if name not in names])

    def map(self, function: Callable[[Any], Any]) -> Self:
        """What `function` makes of each block: a Polars frame or an array, of any number of rows.

        It runs in every pass, so it must give the same result each time, and treat each row on its own.
        """
        sources = [piece._replace(n_rows=None, origin=f"{piece.origin}, mapped", first=0) for piece in self.sources]
        mapped = replace(
            self, sources=sources, steps=(*self.steps, partial(_on_cells, partial(_parts().result_of, function)))
        )
        specimen = _parts().specimen_of(mapped.head(1))
        return replace(mapped, specimen=specimen, steps=(*mapped.steps, _conforming(specimen)))

    def head(self, n_rows: int = 5) -> Any:
        """The first rows, in memory."""
        parts, count = [], 0
        for cells in self.each(lambda part: part.cells[:n_rows], self.sources):
            parts.append(cells[: n_rows - count])
            if (count := count + len(parts[-1])) >= n_rows:
                break
        if not parts:
            raise InputError(_NO_ROWS)
        return _parts().joined(parts)

    def sample(self, n_rows: int, random_state: Any = 0) -> Any:
        """That many rows at random, or all, in memory and in their order."""
        return self.take(np.random.default_rng(random_state).choice(len(self), min(n_rows, len(self)), replace=False))

    def take(self, rows: Any) -> Any:
        """The rows at these places, in the order of the table. Only pieces that hold any are read."""
        wanted, copy_of = np.unique(rows), _parts().copy_of

        def within(start: int, stop: int) -> Any:
            return wanted[slice(*np.searchsorted(wanted, [start, stop]))] - start

        def own(part: Part) -> list[Any] | None:
            return [copy_of(part.cells, places)] if len(places := within(part.span.start, part.span.stop)) else None

        pieces = [piece for piece in self.pieces if len(within(piece.start, piece.start + (piece.n_rows or 0)))]
        return _parts().joined(self.reduce(own, operator.iadd, pieces))

    def collect(self) -> Any:
        """All the rows in memory, as one frame or array."""
        require_room(int(np.prod(self.shape)), "The whole table", "; work on it in blocks, or write it to a file")
        if not isinstance(self.specimen, np.ndarray):
            return _parts().joined(self.each(operator.attrgetter("cells")))
        rows = np.empty(self.shape, self.specimen.dtype)
        for span, cells in self.each(operator.attrgetter("span", "cells")):
            rows[span] = cells
        return rows

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the rows as CSV or Parquet, by the file's ending. The file appears only when it is whole."""
        from covey.tables.writing import require_other_file, write_parts

        for file in self.files:
            require_other_file(path, file)
        write_parts((_parts().as_written(cells, self.headings) for cells in self), path)

    def __len__(self) -> int:
        return self.pieces[-1].start + (self.pieces[-1].n_rows or 0)

    def __iter__(self) -> Iterator[Any]:
        return self.runner.each(Job(self.steps, operator.attrgetter("cells")), self._with_rows(self.sources))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.collect(), dtype)

    def __getitem__(self, key: Any) -> NoReturn:
        raise InputError("A scan has no rows in memory to index; use its select, head, sample or collect.")

    def __eq__(self, other: object) -> bool:
        raise InputError("A scan has no rows in memory to compare; use its map or collect.")

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        is_counted = all(piece.n_rows is not None for piece in self.sources)
        rows = counted(len(self), "row") if is_counted else "rows"
        columns = f" with {quoted(self.columns)}" if self.columns else ""
        source = counted(len(self.files), "file") if self.files else "a Dask collection"
        return f"<scan of {source}: {rows}{columns}>"

    @cached_property
    def pieces(self) -> list[Piece]:
        """With their places in the table. Where the lengths are unknown, that takes a pass."""
        lengths = [piece.n_rows or 0 for piece in self.sources]
        if any(piece.n_rows is None for piece in self.sources):
            lengths = self.runner.count(Job(self.steps, _length), self.sources)
        if not any(lengths):
            raise InputError(_NO_ROWS)
        places = zip(self.sources, lengths, accumulate(lengths, initial=0), strict=False)
        return [piece._replace(n_rows=length, start=start) for piece, length, start in places]

    def each[Result](
        self, work: Callable[[Part], Result | None], pieces: Sequence[Piece] | None = None
    ) -> Iterator[Result]:
        """The results of `work` that are not None, for the parts of these pieces or of all."""
        return self.runner.each(Job(self.steps, work), self._with_rows(pieces))

    def reduce[Result](
        self,
        summarise: Callable[[Part], Result | None],
        merge: Callable[[Result, Result], Result],
        pieces: Sequence[Piece] | None = None,
    ) -> Result:
        """The same, merged. Both functions may be sent to workers, with all that they refer to."""
        return self.runner.reduce(Job(self.steps, summarise), self._with_rows(pieces), merge)

    def then(self, step: Callable[[Part], Part]) -> Self:
        """With a step that keeps the number of rows."""
        with warnings.catch_warnings(action="ignore"):  # they would be about the made-up row
            try:
                specimen = step(Part(self.specimen)).cells
            except RowsError:  # a row of zeros has no correlation, for one
                specimen = step(Part(self.head(1))).cells
        steps = (*self.steps, step)
        return replace(self, sources=self._sources_so_far(), specimen=specimen, steps=steps, headings=())

    def as_frames(self) -> Self:
        """With each part as a tidy Polars frame."""
        return self.then(partial(_on_cells, _parts().as_polars))

    def lazily(self, function: Callable[[Any], Any], headings: Sequence[str] = ()) -> Any:
        """One result for each row, computed when it is needed: a Dask array for a Dask collection, else a stream."""
        result = self.then(partial(_on_cells, function))
        if self.files:
            return replace(result, headings=headings)
        from covey.blocks.cluster import as_array

        return as_array(Job(result.steps, operator.attrgetter("cells")), result.sources, result.specimen)

    def with_field(self, field: str, values: Any, name: str) -> Self:
        """Give each part its "weights" or "target": one of the columns, by name, or one value for each row."""
        if isinstance(values, str):
            return self.then(partial(_split_off, field, _parts().known_columns(self.specimen, [values])[0]))
        lengths = [piece.n_rows or 0 for piece in self.pieces]
        cluster = import_module("covey.blocks.cluster") if _is_dask(values) and not self.files else None
        values = cluster.as_vector(values) if cluster else np.asarray(values)
        if values.shape not in ((len(self),), (len(self), 1)):
            raise InputError(f"{name} has shape {values.shape}, but X has {counted(len(self), 'row')}.")
        shares = cluster.blocks_of(values, lengths) if cluster else np.split(values.ravel(), np.cumsum(lengths)[:-1])
        pairs = zip(self.pieces, shares, strict=True)
        return replace(self, sources=[piece._replace(beside={**piece.beside, field: own}) for piece, own in pairs])

    def without_fields(self) -> Self:
        return replace(self, sources=[piece._replace(beside={}) for piece in self._sources_so_far()])

    def _sources_so_far(self) -> Sequence[Piece]:
        return vars(self).get("pieces", self.sources)

    def _with_rows(self, pieces: Sequence[Piece] | None) -> list[Piece]:
        return [piece for piece in (self.pieces if pieces is None else pieces) if piece.n_rows != 0]


def is_streamed(value: Any) -> bool:
    return isinstance(value, Stream) or _is_dask(value)


def streamed(X: Any) -> Any:
    """A Dask array or frame as a stream, and anything else as it is."""
    if not _is_dask(X):
        return X
    from covey.blocks.cluster import DaskRunner, pieces_of

    try:
        pieces, specimen = pieces_of(X)
    except (ValueError, AttributeError) as error:
        raise InputError(f"X must be a Dask array or frame with rows and columns, but {error}.") from None
    return Stream(pieces, specimen, DaskRunner(), (_conforming(specimen),))


def _is_dask(value: Any) -> bool:
    return hasattr(type(value), "__dask_graph__")


def _conforming(specimen: Any) -> Callable[[Part], Part]:
    """For parts that come from a user's code, and may be anything."""
    return partial(_on_cells, partial(conformed, specimen))


def _on_cells(function: Callable[[Any], Any], part: Part) -> Part:
    return part._replace(cells=function(part.cells))


def _split_off(field: str, name: str, part: Part) -> Part:
    others, column = _parts().split_off(name, part.cells)
    return part._replace(**{field: column}, cells=others)


def _length(part: Part) -> int:
    return len(part.cells)


def _parts() -> Any:
    """Every estimator imports this module, and one that is given only arrays should not wait for Polars."""
    from covey.tables import parts

    return parts
