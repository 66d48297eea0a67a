"""What the engines are asked, and what they answer."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from freewidth.quota.model import Membership
from freewidth.solve.space import Space

RELATIVE_TOLERANCE = 1e-9
_EPSILON = 2.0**-52
_LARGEST_EXACT = 2.0**53  # float64 holds every whole number below this


@dataclass(frozen=True)
class Problem:
    """Choose k rows that maximise one of two values.

    `maxmin` is the smallest distance between two chosen rows that are not both included. `maxsum` is the sum
    of their `gains`, plus `pair_weight` times the sum of their distances; that covers scores and blends too.
    """

    space: Space
    membership: Membership
    k: int
    objective: Literal["maxmin", "maxsum"]
    gains: np.ndarray | None = None
    pair_weight: float = 1.0

    @cached_property
    def scale(self) -> float:
        """No value lies farther from zero than this."""
        if self.objective == "maxmin":
            return self.space.diameter_bound
        scale = 0.0 if self.gains is None else self.k * float(np.abs(self.gains).max())
        if self.pair_weight:
            scale += self.pair_weight * self.k * (self.k - 1) / 2 * self.space.diameter_bound
        return scale

    @cached_property
    def whole(self) -> bool:
        """Whether every value is a whole number."""
        return self.gains is None and self.pair_weight == 1 and self.space.whole

    @property
    def earlier_batch(self) -> np.ndarray:
        """The rows whose distances to each other max-min leaves out. If all k are included, they count."""
        included = self.membership.included
        return included if 1 < len(included) < self.k else included[:0]

    @property
    def valuing_work(self) -> int:
        """About how many nanoseconds it takes to value and record one selection."""
        return 40_000 + self.k * self.k * self.space.pair_work // 2

    def is_exact(self, value: float) -> bool:
        return self.whole and abs(value) < _LARGEST_EXACT

    def tolerance(self, value: float, rows: np.ndarray | None = None) -> float:
        """This value's part in the gap within which two values are equal: theirs is the sum of both parts.

        It depends on the value and the rows behind it alone, so no other row of the pool can widen it.
        """
        if self.is_exact(value) or not math.isfinite(value):
            return 0.0
        pairs = 1 if self.objective == "maxmin" else math.comb(self.k, 2)
        error = 0.0
        if self.pair_weight:
            error = self.pair_weight * self.space.rounding_error(abs(value) / self.pair_weight, pairs)
        if self.gains is not None and rows is not None:  # scores of either sign can cancel
            error += _EPSILON * float(np.abs(self.gains[rows]).sum())
        return max(RELATIVE_TOLERANCE / 2 * abs(value), error)

    def slack(self, value: float) -> float:
        """How far above `value` a proof of optimality may leave room: well inside the tolerance."""
        return self.tolerance(value) / 5

    def value(self, rows: np.ndarray) -> float:
        if self.objective == "maxmin":
            earlier = self.earlier_batch
            if len(earlier):
                rows = np.concatenate([earlier, np.setdiff1d(rows, earlier)])
            return self.space.smallest_and_total(rows, len(earlier))[0]
        value = 0.0 if self.gains is None else math.fsum(self.gains[rows].tolist())
        if self.pair_weight:
            value += self.pair_weight * self.space.smallest_and_total(rows)[1]
        return value

    def among(self, rows: np.ndarray) -> "Problem":
        """The same problem on some ascending rows, which must hold the included ones."""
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
            gains=None if self.gains is None else self.gains[rows],
        )


@dataclass(frozen=True)
class Outcome:
    """What is known under one quota. `value == bound` exactly when the selection is proven optimal."""

    rows: np.ndarray | None  # ascending; None if none was found
    value: float  # -inf without a selection
    bound: float  # -inf if the quota cannot be met; +inf if time ran out before any bound
    tolerance: float = 0.0  # of the value
