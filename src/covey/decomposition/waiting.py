"""One call of LAPACK on a large matrix can take minutes, and Python sees Ctrl-C only between calls."""

import contextvars
import functools
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from covey import progress

_LEAST_SIDE = 1000  # a smaller matrix is decomposed in well under a second
_SECONDS_TO_WAIT = 0.2  # on Windows, Ctrl-C does not end a wait


def interruptible[**Arguments, Result](
    side_of: Callable[..., int],
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """For a function that changes nothing. `side_of` its first argument is that of its largest square matrix.

    If that is long, the function runs on another thread. After Ctrl-C, it goes on unheeded until its next step.
    """

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        @functools.wraps(function)
        def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
            if side_of(arguments[0]) < _LEAST_SIDE or threading.current_thread() is not threading.main_thread():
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
        threading.Thread(target=contextvars.copy_context().run, args=[run], name="covey-long-call", daemon=True).start()
        while not wait([outcome], _SECONDS_TO_WAIT).done:
            pass
    finally:
        is_over.set()
    return outcome.result()
