"""What the command does because the process is its own."""

import atexit
import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALLED = 128  # plus its number is the exit status
_SIGNALS = {signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}

asked_to_stop = threading.Event()  # an import or a finaliser can swallow the exception


@contextmanager
def owning_the_process() -> Iterator[None]:
    # Searching all the imports for cycles would take a fifth of the time.
    gc.set_threshold(gc.get_threshold()[0], 10, 1000)
    atexit.register(gc.freeze)
    for ending in _SIGNALS:
        if signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
            signal.signal(ending, _stop)
    try:
        yield
    except SystemExit as stop:
        if isinstance(stop.code, int) and stop.code > _SIGNALLED:
            sys.stderr.flush()
            os._exit(stop.code)  # without waiting for a long call on another thread
        raise


def _stop(number: int, _: object) -> None:
    """By an exception, so that unfinished files are removed."""
    asked_to_stop.set()
    raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(_SIGNALLED + number)
