"""What the search needs to know of an objective. It always maximises, so a cost is given as its negative."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from freewidth.deadline import Deadline
from freewidth.geometry.space import Space
from freewidth.kernels.workers import Job, Workers
from freewidth.options import Request
from freewidth.pool.model import Pool
from freewidth.quota.model import Membership, Quota
from freewidth.records import BlendScales
from freewidth.search.engine import Engine

_LARGEST_EXACT = 2.0**53  # float64 holds every whole number below this


@dataclass(frozen=True)
class Objective(ABC):
    """The value of choosing k of some numbered rows. A subclass must define the abstract parts only."""

    space: Space
    membership: Membership
    k: int
    relative_tolerance: float = 1e-9
    is_negated = False  # whether the value is the negative of a cost

    @classmethod
    def arrange(cls, pool: Pool, seed: int) -> Pool:
        """The pool, with its rows in the order in which the search is to see them."""
        return pool

    @classmethod
    def of(cls, pool: Pool, membership: Membership, request: Request) -> Self:
        return cls(Space.from_features(pool.features, pool.metric), membership, request.k)

    @abstractmethod
    def value(self, rows: np.ndarray) -> float:
        """Worked out afresh, for k ascending rows."""

    @property
    @abstractmethod
    def first_bound(self) -> float:
        """No selection is worth more."""

    @abstractmethod
    def engine(self, workers: Workers, rng: np.random.Generator, deadline: Deadline) -> Engine: ...

    # Equality

    @property
    def whole(self) -> bool:
        """Whether every value is a whole number."""
        return False

    def rounding_error(self, value: float, rows: np.ndarray | None) -> float:
        """How far rounding can have moved a value, where that can be more than a tiny part of it."""
        return 0.0

    def is_exact(self, value: float) -> bool:
        return self.whole and abs(value) < _LARGEST_EXACT

    def tolerance(self, value: float, rows: np.ndarray | None = None) -> float:
        """This value's part in the gap within which two values are equal: theirs is the sum of both parts.

        It depends on the value and the rows behind it alone, so no other row of the pool can widen it.
        """
        if self.is_exact(value) or not math.isfinite(value):
            return 0.0
        return max(self.relative_tolerance / 2 * abs(value), self.rounding_error(value, rows))

    def slack(self, value: float) -> float:
        """How far above `value` a proof of optimality may leave room: well inside the tolerance."""
        return self.tolerance(value) / 5

    # Heuristics

    @property
    def merits(self) -> np.ndarray | None:
        """What each row is worth on its own, if anything."""
        return None

    def tie_order(self, rng: np.random.Generator) -> np.ndarray:
        """Of rows with equal merits, the lowest goes first."""
        return rng.permutation(len(self.membership.cell_of))

    @property
    def valuing_work(self) -> int:
        """About how many nanoseconds it takes to value and record one selection."""
        return 40_000 + self.k * self.k * self.space.pair_work // 2

    def quick_start(self, workers: Workers, rng: np.random.Generator, work: int) -> Job[np.ndarray | None]:
        """A selection for about this much work, if `greedy` would take longer."""
        yield 0
        return None

    def greedy(self, workers: Workers, quota: Quota | None = None) -> Job[np.ndarray | None]:
        """The usual shortcut's rows, in the order chosen. None if the quota cannot be met.

        An objective without one gives None too. Its engine must then need no selection to start from.
        """
        yield 0
        return None

    def bound_from_greedy(self, rows: np.ndarray) -> float:
        """A bound on every selection, from greedy's rows in their order."""
        return math.inf

    def break_ties(self, workers: Workers, quota: Quota, rows: np.ndarray, value: float) -> Job[np.ndarray]:
        """A selection under the quota that is worth no less and serves the user better, or `rows` itself."""
        yield from ()
        return rows

    def values_after_swaps(
        self, rows: np.ndarray, lengths: np.ndarray, value: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Rows that might improve a selection, and [seat, entrant]: the value once that row takes that seat.

        `lengths` holds the distances from the picks to all rows. Only an objective with a greedy needs this.
        """
        raise NotImplementedError

    # Results

    def in_units(self, value: float) -> float:
        """A value in the units that results give it, still to be maximised."""
        return value

    def assignment(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """Where picks represent the pool: the seat of each row's nearest pick, and the distance to it."""
        return None

    @property
    def blend_scales(self) -> BlendScales | None:
        return None

    def note_on_zero(self) -> str:
        """What a report says when OPT(0) gives no base for a percentage."""
        return "OPT(0) = 0, so no cost is given as a percentage."

    def among(self, rows: np.ndarray) -> Self:
        """The same objective on some ascending rows, which must hold the included ones."""
        membership = self.membership
        return replace(
            self,
            space=self.space.subset(rows),
            membership=replace(
                membership,
                cell_of=membership.cell_of[rows],
                cell_sizes=np.bincount(membership.cell_of[rows], minlength=len(membership.cell_sizes)),
                included=np.searchsorted(rows, membership.included),
            ),
        )


@dataclass(frozen=True)
class Outcome:
    """What is known under one quota. `value == bound` exactly when the selection is proven optimal."""

    rows: np.ndarray | None  # ascending; None if none was found
    value: float  # -inf without a selection
    bound: float  # -inf if the quota cannot be met; +inf if time ran out before any bound
    tolerance: float = 0.0  # of the value
