"""What values and bounds prove. Nothing unproven is called free or costly."""

import math
from dataclasses import dataclass

from freewidth.records import Verdict
from freewidth.search.objective import Outcome


@dataclass(frozen=True)
class Baseline:
    """What is known of OPT(0). Two values are equal within the sum of their tolerances."""

    value: float
    bound: float
    tolerance: float
    is_negated: bool = False  # whether the values are the negatives of distances that are to be small

    def verdict(self, outcome: Outcome) -> Verdict:
        if outcome.bound == -math.inf:
            return "infeasible"
        if self._reaches(outcome.value, self.bound, outcome):
            return "free"
        return "unknown" if self._reaches(outcome.bound, self.value, outcome) else "costs"

    def matched_by(self, outcome: Outcome) -> bool:
        """Whether a selection is as good as the best one found without a quota."""
        return outcome.rows is not None and self._reaches(outcome.value, self.value, outcome)

    def cost(self, outcome: Outcome) -> float | None:
        """The part of the best value found that a selection gives up; None where that has no meaning."""
        if self.matched_by(outcome):
            return 0.0
        return _loss(outcome.value, self.value) if outcome.rows is not None and self.has_size else None

    def cost_range(self, outcome: Outcome) -> tuple[float, float] | None:
        """Where the true cost lies, for an outcome that is not proven free."""
        if outcome.rows is None:
            return None
        if self.is_negated:
            if self.bound >= -self.tolerance:
                return None  # OPT(0) may be 0, and then no percentage is large enough
        elif not self.has_size:
            # Nothing is known to be lost from a best value of zero, and at most everything can be.
            is_zero = abs(outcome.value) <= outcome.tolerance
            return (0.0, 1.0) if is_zero and self.tolerance < self.bound else None
        # A negative score loses more against a smaller OPT(0), so both ends of its range are tried.
        ends = (self.value, self.bound)
        may_be_free = self._reaches(outcome.bound, self.value, outcome)
        low = 0.0 if may_be_free else min(_loss(outcome.bound, end) for end in ends)
        return low, max(low, *(_loss(outcome.value, end) for end in ends))

    @property
    def has_size(self) -> bool:
        """Whether the best value found is a base for percentages."""
        return (-self.value if self.is_negated else self.value) > self.tolerance

    @property
    def is_proven_sizeless(self) -> bool:
        return not self.has_size if self.is_negated else self.bound <= self.tolerance

    def _reaches(self, value: float, target: float, outcome: Outcome) -> bool:
        return value >= target - self.tolerance - outcome.tolerance


def _loss(value: float, best: float) -> float:
    return 1.0 if best == math.inf else float((best - value) / abs(best))
