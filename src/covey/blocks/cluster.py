"""Pieces that Dask works on. Their summaries are merged on the workers too, and no task changes its input."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from itertools import chain
from typing import Any, final
from uuid import uuid4

import cloudpickle
import dask.array as da
import numpy as np
from dask.delayed import Delayed
from dask.task_spec import DataNode, Task, TaskRef

from covey.blocks.pieces import Job, Piece, merged
from covey.compute.pool import on_one_thread

_FAN_IN = 16  # summaries that one task merges
_PIECES_AT_ONCE, _ROWS_AT_ONCE = 8, 2**21  # whose results are fetched together


@final
class DaskRunner:
    def __init__(self, client: Any = None) -> None:
        """Without a client, Dask takes the scheduler that `compute` would."""
        self._client = client

    def __reduce__(self) -> Any:
        return DaskRunner, ()  # a connection cannot be stored

    def each(self, job: Job, pieces: Sequence[Piece]) -> Iterator[Any]:
        longest = max((piece.n_rows or 0 for piece in pieces), default=0)
        count = min(_PIECES_AT_ONCE, max(1, _ROWS_AT_ONCE // (longest or 1)))
        for first in range(0, len(pieces), count):
            yield from chain(*self._gather(*_graph(job, list, pieces[first : first + count])))

    def reduce(self, job: Job, pieces: Sequence[Piece], merge: Callable[[Any, Any], Any]) -> Any:
        graph, keys = _graph(job, lambda results: merged(results, merge), pieces)
        name = _add(graph, DataNode(_name("merger"), cloudpickle.dumps(merge)))
        while len(keys) > _FAN_IN:
            level = _name("merge")
            keys = [
                _add(graph, Task((level, at), _merge, TaskRef(name), *map(TaskRef, keys[at : at + _FAN_IN])))
                for at in range(0, len(keys), _FAN_IN)
            ]
        return merged(self._gather(graph, keys), merge)

    def count(self, job: Job, pieces: Sequence[Piece]) -> list[int]:
        return self._gather(*_graph(job, sum, pieces))

    def call[Result](self, calls: Sequence[Callable[[], Result]]) -> list[Result]:
        graph, name = dict[Any, Any](), _name("survey")
        return self._gather(graph, [_add(graph, Task((name, at), call)) for at, call in enumerate(calls)])

    def _gather(self, graph: dict[Any, Any], keys: list[Any]) -> list[Any]:
        from dask.base import get_scheduler

        return list(get_scheduler(scheduler=self._client, cls=Delayed)(graph, keys)) if keys else []


def pieces_of(collection: Any) -> tuple[list[Piece], Any]:
    """Those of a Dask array or frame, and one made-up row of its type."""
    if isinstance(collection, da.Array):
        if collection.ndim != 2 or np.isnan(collection.shape[1]):
            raise ValueError(f"its shape is {collection.shape}")
        whole_rows = collection.rechunk({1: -1}) if collection.numblocks[1] > 1 else collection
        blocks, lengths = whole_rows.to_delayed().ravel(), whole_rows.chunks[0]
        specimen = np.zeros((1, collection.shape[1]), collection.dtype)
        if not np.isnan(lengths).any():
            firsts = np.cumsum([0, *lengths]).tolist()
            places = zip(blocks, lengths, firsts, strict=False)
            return [Piece(block, int(length), first=first) for block, length, first in places], specimen
    else:
        if collection.ndim != 2:
            raise ValueError("it is a series")
        blocks, empty = collection.to_delayed(), collection._meta
        zeros = {name: dtype.type(0) for name, dtype in empty.dtypes.items() if dtype.kind in "biuf"}
        specimen = empty.reindex([0]).astype(dict.fromkeys(zeros, object)).fillna(zeros).astype(empty.dtypes)
    return [Piece(block, None, f"Partition {number}") for number, block in enumerate(blocks)], specimen


def as_vector(collection: Any) -> Any:
    """A Dask array or series as an array whose length is known."""
    array = collection if isinstance(collection, da.Array) else collection.to_dask_array()
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array


def blocks_of(vector: Any, lengths: Sequence[int]) -> list[Any]:
    return vector.reshape(-1).rechunk((tuple(lengths),)).to_delayed().tolist()


def as_array(job: Job, pieces: Sequence[Piece], specimen: np.ndarray) -> Any:
    """The job's results as a Dask array. `specimen` is one row of them."""
    graph, keys = _graph(job, lambda results: np.concatenate([specimen[:0], *results]), pieces, specimen.ndim)
    lengths = tuple(np.nan if piece.n_rows is None else piece.n_rows for piece in pieces)
    return da.Array(graph, keys[0][0], (lengths, *((size,) for size in specimen.shape[1:])), meta=specimen[:0])


def _graph(
    job: Job, finish: Callable[[Iterator[Any]], Any], pieces: Sequence[Piece], n_axes: int = 1
) -> tuple[dict[Any, Any], list[Any]]:
    """A task for each piece. The job is a node of its own, so that it goes to each worker only once."""
    inputs = [(piece.load, *piece.beside.values()) for piece in pieces]
    earlier = {id(value.dask): value.dask for value in chain(*inputs) if isinstance(value, Delayed)}
    graph = {key: task for tasks in earlier.values() for key, task in tasks.items()}
    shared, name, keys = _add(graph, DataNode(_name("job"), cloudpickle.dumps((job, finish)))), _name("piece"), []
    for number, (piece, values) in enumerate(zip(pieces, inputs, strict=True)):
        bare = piece._replace(load=None, beside=dict.fromkeys(piece.beside))
        arguments = (TaskRef(value.key) if isinstance(value, Delayed) else value for value in values)
        keys.append(_add(graph, Task((name, number, *[0] * (n_axes - 1)), _work, TaskRef(shared), bare, *arguments)))
    return graph, keys


def _work(shared: bytes, piece: Piece, load: Any, *beside: Any) -> Any:
    job, finish = pickle.loads(shared)
    piece = piece._replace(beside=dict(zip(piece.beside, beside, strict=True)))
    with on_one_thread():  # the worker's own threads have the cores
        return finish(job.results((piece, cells) for cells in (load() if callable(load) else [load])))


def _merge(merge: bytes, *summaries: Any) -> Any:
    # A merge may reuse its left operand, which a task that is run again would then find changed.
    first, *others = [summary for summary in summaries if summary is not None] or [None]
    return merged([deepcopy(first), *others], pickle.loads(merge))


def _add(graph: dict[Any, Any], node: Any) -> Any:
    graph[node.key] = node
    return node.key


def _name(kind: str) -> str:
    return f"covey-{kind}-{uuid4().hex}"
