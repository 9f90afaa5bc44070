"""Python sees Ctrl-C only between calls, and one call of LAPACK or one sort of a long table can take minutes."""

import atexit
import contextvars
import functools
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from covey import progress

_NAME = "covey-long-call"
_SECONDS_TO_WAIT = 0.2  # on Windows, Ctrl-C does not end a wait


def interruptible[Function: Callable[..., Any]](is_long: Callable[[Any], bool]) -> Callable[[Function], Function]:
    """For a function that changes nothing, and whose long calls release the GIL.

    If `is_long` holds for its first argument, it runs on another thread, and after Ctrl-C stops at its next step.
    """

    def decorate(function: Function) -> Any:
        @functools.wraps(function)
        def call(*arguments: Any, **options: Any) -> Any:
            if not is_long(arguments[0]) or threading.current_thread() is not threading.main_thread():
                return function(*arguments, **options)
            return _on_another_thread(functools.partial(function, *arguments, **options))

        return call

    return decorate


def _on_another_thread(call: Callable[[], Any]) -> Any:
    outcome, is_over = Future[Any](), threading.Event()

    def run() -> None:
        try:
            with progress.stopping_when(is_over.is_set):
                outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    try:
        try:
            threading.Thread(target=contextvars.copy_context().run, args=[run], name=_NAME, daemon=True).start()
        except RuntimeError:  # Python is shutting down, or may have no more threads
            return call()
        while not wait([outcome], _SECONDS_TO_WAIT).done:
            pass
    finally:
        is_over.set()
    return outcome.result()


@atexit.register
def _wait_for_unheeded_calls() -> None:
    """BLAS crashes if the process exits under it. An uncaught Ctrl-C ends the process without that clean-up."""
    if not isinstance(getattr(sys, "last_exc", None), KeyboardInterrupt):
        for thread in threading.enumerate():
            if thread.name == _NAME:
                thread.join()
