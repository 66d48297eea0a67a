"""What a max-sum proof sets out to show."""

import math
from dataclasses import dataclass

from freewidth.solve.engine import Goal
from freewidth.solve.problem import Problem


@dataclass(frozen=True)
class Question:
    """Is anything under the goal's quota better than both its best selection and the target?"""

    problem: Problem
    goal: Goal
    target: float

    @property
    def cutoff(self) -> float:
        """A branch whose computed bound is at most this holds nothing better."""
        floor = max(self.goal.value, self.target)
        return (math.floor(floor) if self.problem.whole else floor) + self.lead

    @property
    def lead(self) -> float:
        """How far the cutoff lies above a value. Rounding makes it negative on very large whole numbers."""
        if self.problem.whole:
            return 1 - max(self.problem.rounding, 1e-6)
        return self.problem.slack(self.goal.value) / 2

    def record(self, bound: float) -> None:
        """Record a computed bound on all that the cutoff has not ruled out."""
        rest = bound + self.problem.rounding if bound > self.cutoff else -math.inf
        self.goal.tighten(max(self.goal.value, self.target, rest))
