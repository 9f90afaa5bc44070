"""Long work says where it is; whoever listens decides how to show that."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[tuple[str, ...]], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_stages: ContextVar[tuple[str, ...]] = ContextVar("stages", default=())


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Call `listener` with the open stages, outermost first, whenever they change."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def stopping_when(is_unwanted: Callable[[], bool]) -> Iterator[None]:
    """Work that Ctrl-C did not reach, as on another thread, stops at its next step."""
    outer = _listener.get()

    def stop_or_tell(stages: tuple[str, ...]) -> None:
        if is_unwanted():
            raise KeyboardInterrupt
        if outer:
            outer(stages)

    with listening(stop_or_tell):
        yield


@contextmanager
def stage(description: str) -> Iterator[None]:
    """Mark a stretch of work. Stages nest."""
    token = _stages.set((*_stages.get(), description))
    try:
        step()
        yield
    finally:
        _stages.reset(token)


def step(*detail: str) -> None:
    """Say how far the open stage has come."""
    if listener := _listener.get():
        listener((*_stages.get(), *detail))
