"""The units of a table that is not in memory, and the work that is done on them wherever they are read."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple, Protocol

from covey import progress
from covey.errors import InputError, naming

_OTHER_LENGTH = (
    "A block has another number of rows than it had before; what makes it must give the same rows each time."
)


class Part(NamedTuple):
    """Consecutive rows, few enough for memory, and never none."""

    cells: Any  # an array or a frame
    span: slice = slice(0)  # its place in the table, if the rows have been counted
    weights: Any = None
    target: Any = None


class Piece(NamedTuple):
    """Consecutive rows that can be read without the others, as one part or several."""

    load: Any  # a function that yields the cells, or a block of a Dask collection
    n_rows: int | None
    origin: str = ""  # what messages call the file
    first: int = 0  # of its rows in that file
    start: int = 0  # of its rows in the table
    beside: Mapping[str, Any] = {}  # the other fields of its parts, as arrays or blocks of a Dask collection


class Job(NamedTuple):
    """The `steps` turn what was read into the table's rows, and `work` gives a result for those, or None."""

    steps: tuple[Callable[[Part], Part], ...]
    work: Callable[[Part], Any]

    def results(self, loaded: Iterable[tuple[Piece, Any]]) -> Iterator[Any]:
        for _, pairs in groupby(loaded, lambda pair: id(pair[0])):
            n_read = n_given = 0
            for piece, cells in pairs:
                progress.step(f"row {piece.start + n_given + 1:,}" if piece.n_rows else piece.origin)
                with naming(piece.origin, piece.first + n_read), progress.listening(None):
                    n_rows, result = self._of_part(piece, Part(cells), n_given)
                n_read, n_given = n_read + cells.shape[0], n_given + n_rows
                if result is not None:
                    yield result
            with naming(piece.origin):
                if piece.n_rows not in (None, n_given):
                    raise InputError(_OTHER_LENGTH)

    def _of_part(self, piece: Piece, part: Part, offset: int) -> tuple[int, Any]:
        for step in self.steps:
            part = step(part) if part.cells.shape[0] else part
        if not (n_rows := len(part.cells)):
            return 0, None
        if piece.n_rows is not None and offset + n_rows > piece.n_rows:
            raise InputError(_OTHER_LENGTH)
        beside = {name: values[offset : offset + n_rows] for name, values in piece.beside.items()}
        start = piece.start + offset
        return n_rows, self.work(part._replace(span=slice(start, start + n_rows), **beside))


class Runner(Protocol):
    """Where pieces are read and worked on. No result depends on how many threads or workers there are."""

    def each(self, job: Job, pieces: Sequence[Piece]) -> Iterator[Any]:
        """The results, in order."""

    def reduce(self, job: Job, pieces: Sequence[Piece], merge: Callable[[Any, Any], Any]) -> Any:
        """The results, merged in order."""

    def count(self, job: Job, pieces: Sequence[Piece]) -> list[int]:
        """The sum of the results, for each piece."""

    def call[Result](self, calls: Sequence[Callable[[], Result]]) -> list[Result]: ...


def merged[Result](results: Iterable[Result | None], merge: Callable[[Result, Result], Result]) -> Result | None:
    whole = None
    for result in results:
        if result is not None:
            whole = result if whole is None else merge(whole, result)
    return whole
