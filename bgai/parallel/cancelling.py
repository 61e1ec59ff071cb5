"""Ending long work from another thread, as Ctrl-C ends it in the main one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from threading import Event

_CANCELLED: ContextVar[Event | None] = ContextVar("cancelled", default=None)


class _CancelledError(Exception):
    pass


@contextmanager
def until(cancelled: Event) -> Iterator[None]:
    """Once the event is set, the block is left quietly, at its work's next `check_cancelled`."""
    token = _CANCELLED.set(cancelled)
    try:
        with suppress(_CancelledError):
            yield
    finally:
        _CANCELLED.reset(token)


def check_cancelled() -> None:
    if (cancelled := _CANCELLED.get()) and cancelled.is_set():
        raise _CancelledError
