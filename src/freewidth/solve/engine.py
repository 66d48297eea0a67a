"""What an engine is given, and what it offers."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from freewidth.quota.model import Quota
from freewidth.solve.crew import Job


class SearchError(RuntimeError):
    """An engine contradicted itself. That is a bug in freewidth, and it must never pass for a proof."""


@dataclass(frozen=True)
class Proved:
    bound: float  # nothing under the quota is better


@dataclass(frozen=True)
class GaveUp:
    reason: str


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
        """Hand over k distinct rows, the included ones among them. They are valued and checked afresh."""

    def tighten(self, bound: float) -> None:
        """Record a proof that nothing under this quota is better than `bound`."""


class Engine(Protocol):
    def scout(self, goal: Goal, start: np.ndarray, work: int) -> Job[None]:
        """Look for better selections, from `start` (which need not meet the quota), for about this long."""

    def refute(self, goal: Goal, target: float) -> Job[Proved | GaveUp]:
        """Prove that nothing beats both `target` and the goal's best selection, improving that as needed.

        The goal must have a selection. A job that is too large to hold is given up.
        """


@dataclass(frozen=True)
class GoalAmong:
    """A goal as an engine sees it that numbers only some ascending rows, which hold every selection."""

    goal: Goal
    kept: np.ndarray

    @property
    def quota(self) -> Quota:
        return self.goal.quota

    @property
    def rows(self) -> np.ndarray | None:
        return None if self.goal.rows is None else self.kept.searchsorted(self.goal.rows)

    @property
    def value(self) -> float:
        return self.goal.value

    @property
    def bound(self) -> float:
        return self.goal.bound

    def offer(self, rows: np.ndarray) -> None:
        self.goal.offer(self.kept[rows])

    def tighten(self, bound: float) -> None:
        self.goal.tighten(bound)
