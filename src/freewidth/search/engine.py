"""What an engine is given, and what it offers."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from freewidth.kernels.workers import Job
from freewidth.quota.model import Quota


class SearchError(RuntimeError):
    """An engine contradicted itself. That is a bug in freewidth, and it must never pass for a proof."""


@dataclass(frozen=True)
class Proved:
    bound: float  # nothing under the quota is better


@dataclass(frozen=True)
class GaveUp:
    reason: str


class LevelState(Protocol):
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

    def add_solution(self, rows: np.ndarray) -> None:
        """Hand over k distinct rows, the included ones among them. They are valued and checked afresh."""

    def update_bound(self, bound: float) -> None:
        """Record a proof that nothing under this quota is better than `bound`."""


class Engine(Protocol):
    def improve(self, level: LevelState, start: np.ndarray, work: int) -> Job[None]:
        """Look for better selections, from `start` (which need not meet the quota), for about this long."""

    def refute(self, level: LevelState, target: float) -> Job[Proved | GaveUp]:
        """Prove that nothing beats both `target` and the level's best selection, improving that as needed.

        The level has a selection, if the objective has a greedy. A job that is too large to hold is given up.
        """


@runtime_checkable
class Forecaster(Protocol):
    """An engine may also say how a long proof is going. Without that, its gap is the only sign."""

    def expects_proof(self, level: LevelState) -> bool | None:
        """Whether the proof of the level's optimum is likely to end; None if there is no telling."""


@runtime_checkable
class Mender(Protocol):
    """An engine may also have a local search that aims at one value."""

    def mend(self, level: LevelState, start: np.ndarray, work: int) -> Job[None]:
        """Look for a selection that is as good as `start` and meets the quota, which `start` does not."""


@dataclass(frozen=True)
class LevelAmong:
    """A level as an engine sees it that numbers only some ascending rows, which hold every selection."""

    level: LevelState
    kept: np.ndarray

    @property
    def quota(self) -> Quota:
        return self.level.quota

    @property
    def rows(self) -> np.ndarray | None:
        return None if self.level.rows is None else self.kept.searchsorted(self.level.rows)

    @property
    def value(self) -> float:
        return self.level.value

    @property
    def bound(self) -> float:
        return self.level.bound

    def add_solution(self, rows: np.ndarray) -> None:
        self.level.add_solution(self.kept[rows])

    def update_bound(self, bound: float) -> None:
        self.level.update_bound(bound)
