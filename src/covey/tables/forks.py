"""A forked child has the locks of Polars' thread pool but not its threads, and would wait for them for ever."""

import os
import sys
from contextlib import suppress
from pathlib import Path

_THREADS = Path("/proc/self/task")  # only Linux forks its workers by default
_had_threads = _has_lost_threads = False


def require_working_polars() -> None:
    if _has_lost_threads:
        raise RuntimeError(
            "Polars, which reads Covey's files and frames, cannot run in a fork of a process that used it; "
            "start workers with 'spawn' or 'forkserver', or pass them NumPy arrays."
        )


def _look_for_threads() -> None:
    global _had_threads
    for name in _THREADS.glob("*/comm") if "polars" in sys.modules else ():
        with suppress(OSError):  # the thread has ended
            _had_threads |= name.read_bytes() == b"polars-0\n"


def _in_child() -> None:
    global _has_lost_threads
    _has_lost_threads = _had_threads


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_look_for_threads, after_in_child=_in_child)
