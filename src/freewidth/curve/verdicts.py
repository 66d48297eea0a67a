"""What values and bounds prove. Nothing unproven is called free, costly or optimal."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from freewidth.curve.records import Level, Status, Verdict
from freewidth.solve.problem import RELATIVE_TOLERANCE, Outcome


def status_of(outcome: Outcome) -> Status:
    if outcome.rows is None:
        return "infeasible" if outcome.bound == -math.inf else "unknown"
    return "optimal" if outcome.value >= outcome.bound else "bounded"


@dataclass(frozen=True)
class Yardstick:
    """What is known of OPT(0). Two values are equal within the sum of their tolerances."""

    value: float
    bound: float
    tolerance: float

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
        return _loss(outcome.value, self.value) if outcome.rows is not None and self._is_positive else None

    def cost_range(self, outcome: Outcome) -> tuple[float, float] | None:
        """Where the true cost lies, for an outcome that is not proven free."""
        if outcome.rows is None:
            return None
        if not self._is_positive:
            # Nothing is known to be lost from a best value of zero, and at most everything can be.
            return (
                (0.0, 1.0)
                if abs(outcome.value) <= outcome.tolerance and self.tolerance < self.bound
                else None
            )
        # A negative score loses more against a smaller OPT(0), so both ends of its range are tried.
        ends = (self.value, self.bound)
        may_be_free = self._reaches(outcome.bound, self.value, outcome)
        low = 0.0 if may_be_free else min(_loss(outcome.bound, end) for end in ends)
        return low, max(low, *(_loss(outcome.value, end) for end in ends))

    @property
    def _is_positive(self) -> bool:
        return self.value > self.tolerance

    def _reaches(self, value: float, target: float, outcome: Outcome) -> bool:
        return value >= target - self.tolerance - outcome.tolerance


def _loss(value: float, best: float) -> float:
    return 1.0 if best == math.inf else float((best - value) / best)


def free_seats(levels: Sequence[Level], matched: Sequence[bool]) -> dict[str, Any]:
    """M* and its kin on a floors curve. `matched` marks the levels whose best value equals the baseline's."""
    verdicts = [level.verdict for level in levels]
    low = max(seats for seats, verdict in enumerate(verdicts) if verdict == "free")
    high = max(seats for seats, verdict in enumerate(verdicts) if verdict in ("free", "unknown"))
    first_not_free = next((seats for seats, verdict in enumerate(verdicts) if verdict != "free"), len(levels))
    return {
        "free_seats": low if low == high else None,
        "free_width": low / (len(levels) - 1) if low == high else None,
        "free_through": None if verdicts[first_not_free:][:1] == ["unknown"] else first_not_free - 1,
        "free_seats_range": (low, high),
        "free_seats_estimate": max([low, *(seats for seats, equal in enumerate(matched) if equal)]),
    }


def free_cap(levels: Sequence[Level]) -> int | None:
    """The smallest free cap, unless a smaller one may yet be free. Levels run from the largest cap down."""
    candidates = [level for level in levels if level.verdict in ("free", "unknown")]
    return candidates[-1].cap if candidates and candidates[-1].verdict == "free" else None


def last_affordable(levels: Sequence[Level], max_cost: float) -> Level | None:
    """The last level that is proven to cost no more than this."""
    limit = max_cost * (1 + RELATIVE_TOLERANCE)
    return next(
        (level for level in reversed(levels) if level.cost_range and level.cost_range[1] <= limit), None
    )
