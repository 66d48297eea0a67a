"""What the engines are asked, and what they answer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from freewidth.quota.model import Membership
from freewidth.solve.space import Space

RELATIVE_TOLERANCE = 1e-9
# Of the data's own scale, so that values near zero still compare sensibly.
ABSOLUTE_TOLERANCE = 1e-13


@dataclass(frozen=True)
class Problem:
    """Choose k rows that maximise one of two values.

    `maxmin` is the smallest distance between two chosen rows. `maxsum` is the sum of the chosen rows'
    `gains`, plus `pair_weight` times the sum of their distances; that covers scores and blends too.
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
        """Whether every value is a whole number that float64 holds exactly."""
        return self.gains is None and self.pair_weight == 1 and self.space.whole and self.scale < 2**53

    @property
    def rounding(self) -> float:
        """More than the rounding error of a computed bound on a sum."""
        return ABSOLUTE_TOLERANCE * self.scale

    @property
    def valuing_work(self) -> int:
        """About how many nanoseconds it takes to value and record one selection."""
        return 40_000 + self.k * self.k * self.space.pair_work // 2

    def tolerance(self, value: float) -> float:
        """How far from `value` another value still counts as equal to it."""
        return 0.0 if self.whole else max(RELATIVE_TOLERANCE * abs(value), ABSOLUTE_TOLERANCE * self.scale)

    def slack(self, value: float) -> float:
        """How far above `value` a proof of optimality may leave room: well inside the tolerance."""
        return self.tolerance(value) / 10

    def value(self, rows: np.ndarray) -> float:
        if self.objective == "maxmin":
            return self.space.smallest_and_total(rows)[0]
        value = 0.0 if self.gains is None else float(self.gains[rows].sum())
        if self.pair_weight:
            value += self.pair_weight * self.space.smallest_and_total(rows)[1]
        return value


@dataclass(frozen=True)
class Outcome:
    """What is known under one quota. `value == bound` exactly when the selection is proven optimal."""

    rows: np.ndarray | None  # ascending; None if none was found
    value: float  # -inf without a selection
    bound: float  # -inf if the quota cannot be met; +inf if time ran out before any bound
