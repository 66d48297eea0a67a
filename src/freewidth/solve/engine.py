"""What an engine is given, and what it offers."""

from typing import Protocol

import numpy as np

from freewidth.quota.model import Quota
from freewidth.solve.crew import Job


class Goal(Protocol):
    """One quota, and the place where what is learnt about it is kept. Other work may improve it too."""

    @property
    def quota(self) -> Quota: ...

    @property
    def rows(self) -> np.ndarray | None:
        """The best selection known to meet the quota."""

    @property
    def value(self) -> float: ...

    @property
    def bound(self) -> float: ...

    def offer(self, rows: np.ndarray) -> None:
        """Hand over any k distinct rows. They are valued and checked against the quota afresh."""

    def tighten(self, bound: float) -> None:
        """Record a proof that nothing under this quota is better than `bound`."""


class Engine(Protocol):
    def scout(self, goal: Goal, start: np.ndarray, work: int) -> Job[None]:
        """Look for better selections, from `start` (which need not meet the quota), for about this long."""

    def refute(self, goal: Goal, target: float) -> Job[None]:
        """Prove that nothing beats both `target` and the goal's best selection, improving that as needed.

        The goal must have a selection. A job that is too large to hold ends without tightening the bound.
        """
