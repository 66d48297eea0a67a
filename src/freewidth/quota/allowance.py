"""The time that settling a quota may take. That lies deep under many callers, so it is set around those."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_seconds_left: ContextVar[Callable[[], float]] = ContextVar("seconds_left", default=lambda: math.inf)


class OutOfTime(Exception):
    """A search was stopped before it had an answer, which proves nothing either way."""


@contextmanager
def allowing(seconds_left: Callable[[], float]) -> Iterator[None]:
    """Leave the block, quietly, as soon as a search in it runs out of time."""
    token = _seconds_left.set(seconds_left)
    try:
        yield
    except OutOfTime:
        pass
    finally:
        _seconds_left.reset(token)


def countdown(seconds: float) -> Callable[[], float]:
    """A function that tells how many of these seconds are left."""
    end = time.monotonic() + seconds
    return lambda: end - time.monotonic()


def seconds_left() -> float:
    return _seconds_left.get()()


def check_time() -> None:
    if seconds_left() <= 0:
        raise OutOfTime
