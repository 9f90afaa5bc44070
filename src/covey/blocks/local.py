"""Pieces that this process reads, on a thread of their own, while it works on the last ones."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, final

from covey.blocks.pieces import Job, Piece, merged

_AHEAD = 2  # parts


@final
class LocalRunner:
    def each(self, job: Job, pieces: Sequence[Piece]) -> Iterator[Any]:
        with closing(_read_ahead((piece, cells) for piece in pieces for cells in piece.load())) as loaded:
            yield from job.results(loaded)

    def reduce(self, job: Job, pieces: Sequence[Piece], merge: Callable[[Any, Any], Any]) -> Any:
        return merged(self.each(job, pieces), merge)

    def count(self, job: Job, pieces: Sequence[Piece]) -> list[int]:
        return [sum(self.each(job, [piece])) for piece in pieces]

    def call[Result](self, calls: Sequence[Callable[[], Result]]) -> list[Result]:
        return [call() for call in calls]


def _read_ahead[Result](items: Iterator[Result]) -> Generator[Result]:
    reader = ThreadPoolExecutor(1, thread_name_prefix="covey-reader")
    try:
        coming = deque(reader.submit(next, items, None) for _ in range(_AHEAD))
        while (item := coming.popleft().result()) is not None:
            coming.append(reader.submit(next, items, None))
            yield item
    finally:
        # It cannot wait: the garbage collector may close this on the reader's own thread.
        reader.shutdown(wait=False, cancel_futures=True)
