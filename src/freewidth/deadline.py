"""The time by which a piece of work must end."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass


class OutOfTime(Exception):
    """A search was stopped before it had an answer, which proves nothing either way."""


@dataclass(frozen=True)
class Deadline:
    seconds_left: Callable[[], float]

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        end = time.monotonic() + seconds
        return cls(lambda: end - time.monotonic())

    def check(self) -> None:
        if self.seconds_left() <= 0:
            raise OutOfTime


NEVER = Deadline(lambda: math.inf)
