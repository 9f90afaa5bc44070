"""Progress on standard error: a live line in a terminal, and an occasional plain line in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from covey import progress
from covey.cli.process import asked_to_stop

_QUIET_SECONDS = 3.0


@contextmanager
def showing_progress() -> Iterator[None]:
    with _telling(), progress.stopping_when(asked_to_stop.is_set):
        yield


@contextmanager
def _telling() -> Iterator[None]:
    if sys.stderr.isatty():
        status = Console(stderr=True).status("Starting")
        with status, progress.listening(lambda stages: status.update(Text(", ".join(stages)))):
            yield
        return

    last = time.monotonic()

    def log(stages: tuple[str, ...]) -> None:
        nonlocal last
        if time.monotonic() - last >= _QUIET_SECONDS:
            last = time.monotonic()
            print(", ".join(stages), file=sys.stderr, flush=True)

    with progress.listening(log):
        yield
