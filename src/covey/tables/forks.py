"""A forked child has Polars' thread pool but not its threads, and would wait for them for ever."""

import multiprocessing
import os
import threading
from functools import cache

_FIRST_PROCESS = os.getpid()
_PATIENCE = 5  # seconds


def require_working_polars() -> None:
    may_be_fork = os.getpid() != _FIRST_PROCESS or multiprocessing.parent_process() is not None
    if may_be_fork and not _polars_answers(os.getpid()):
        raise RuntimeError("Polars cannot run in a fork of a process that used it; start workers with 'spawn'.")


@cache
def _polars_answers(process: int) -> bool:
    """Only a trial can tell."""
    import polars as pl

    trial = threading.Thread(target=pl.Series([2, 1, 3]).sort, daemon=True)
    trial.start()
    trial.join(_PATIENCE)
    return not trial.is_alive()
