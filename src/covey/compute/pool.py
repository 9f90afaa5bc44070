"""The thread pool. Results are merged in the order of their items, so they never depend on the thread count."""

import contextvars
import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from numbers import Integral
from typing import Any

from threadpoolctl import ThreadpoolController

from covey.errors import InputError


class _Shared:
    """What all fits in a process share. Threads and locks do not survive a fork, so a child starts afresh."""

    def __init__(self) -> None:
        self.executor = ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="covey")
        self.blas_lock = threading.Lock()
        self.blas_holders = 0
        self.blas_limit = ExitStack()


_shared = _Shared()
_is_guest = contextvars.ContextVar("is_guest", default=False)


def _start_afresh() -> None:
    global _shared
    _shared.blas_limit.close()
    _shared = _Shared()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)


def thread_count(n_jobs: int | None) -> int:
    """`n_jobs` if positive; else the CPUs that this process may use, at most OMP_NUM_THREADS. −2 spares one."""
    if n_jobs is not None and not (isinstance(n_jobs, Integral) and n_jobs != 0):
        raise InputError(f"n_jobs must be a number of threads, or -1 or None for all, not {n_jobs!r}.")
    if _is_guest.get():
        return 1
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limit = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if limit.isdecimal() and int(limit) > 0:
        available = min(available, int(limit))
    return max(1, available + 1 + (n_jobs or -1))


def run_in_order[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], collect: Callable[[Result], None], n_threads: int
) -> None:
    """Call `work` on each item in parallel, and `collect` on each result in order, one at a time.

    The calling thread works too: it returns to Python after every item, which lets Ctrl-C through.
    """
    lock = threading.Lock()
    waiting = list(enumerate(items))[::-1]
    finished: dict[int, Result] = {}
    n_collected = 0

    def take_turns() -> None:
        nonlocal n_collected
        try:
            while (taken := _pop(waiting)) is not None:
                result = work(taken[1])
                with lock:
                    finished[taken[0]] = result
                    while n_collected in finished:
                        collect(finished.pop(n_collected))
                        n_collected += 1
        finally:
            waiting.clear()  # after an error, the other threads stop too

    # A copy of the context carries NumPy's error settings and the progress listener to each thread.
    helpers = []
    with suppress(RuntimeError):  # Python starts no thread once it is shutting down; the caller then does it all
        for _ in range(min(n_threads, len(items)) - 1):
            helpers.append(_shared.executor.submit(contextvars.copy_context().run, take_turns))
    try:
        take_turns()
    finally:
        if started := [helper for helper in helpers if not helper.cancel()]:
            wait(started)
    for helper in started:
        helper.result()


def run_all[Item, Result](work: Callable[[Item], Result], items: Sequence[Item], n_threads: int) -> list[Result]:
    """The result of `work` for each item."""
    if len(items) == 1:
        return [work(items[0])]
    results: list[Result] = []
    run_in_order(work, items, results.append, n_threads)
    return results


def reduce_in_order[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], merge: Callable[[Result, Result], Result], n_threads: int
) -> Result:
    """The results of `work`, merged from first to last. `merge` may reuse its left operand."""
    if len(items) == 1:
        return work(items[0])
    merged: list[Result] = []
    run_in_order(work, items, lambda part: merged.append(merge(merged.pop(), part) if merged else part), n_threads)
    return merged[0]


def _pop[Item](waiting: list[Item]) -> Item | None:
    try:
        return waiting.pop()
    except IndexError:
        return None


@functools.cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  # SciPy brings a BLAS of its own, which must be loaded to be found

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Leave the cores to the pool. The limit is process-wide, so the last of concurrent fits lifts it."""
    shared = _shared
    with shared.blas_lock:
        if shared.blas_holders == 0:
            shared.blas_limit.enter_context(_blas().limit(limits=1))
        shared.blas_holders += 1
    try:
        yield
    finally:
        with shared.blas_lock:
            shared.blas_holders -= 1
            if shared.blas_holders == 0:
                shared.blas_limit.close()


@contextmanager
def on_one_thread() -> Iterator[None]:
    """For work inside another scheduler's task, whatever `n_jobs` says."""
    token = _is_guest.set(True)
    try:
        with single_threaded_blas():
            yield
    finally:
        _is_guest.reset(token)
