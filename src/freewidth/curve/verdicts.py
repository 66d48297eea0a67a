"""The verdict on each level, and what the verdicts of a curve come to."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from freewidth.quota.model import Quota
from freewidth.quota.pick import rule_nothing_out
from freewidth.records import Level, Status, Verdict
from freewidth.search.baseline import Baseline
from freewidth.search.objective import Objective, Outcome
from freewidth.search.solve import Solved

_COST_TOLERANCE = 1e-9


class Verdicts:
    """What a solve has shown of each quota. Quota 0 is the unrestricted one."""

    def __init__(self, objective: Objective, quotas: Sequence[Quota], solved: Solved) -> None:
        self.quotas, self.outcomes = quotas, list(solved.outcomes)
        self.greedy, self.interrupted, self.stopped = solved.greedy, solved.interrupted, solved.stopped
        best = self.outcomes[0]
        self.baseline = Baseline(best.value, best.bound, best.tolerance, objective.is_negated)
        self._vacuous = rule_nothing_out(objective.membership, quotas, objective.k)
        for index in np.flatnonzero(self._vacuous):
            self.outcomes[index] = best

    def of(self, index: int) -> Verdict:
        return "free" if self._vacuous[index] else self.baseline.verdict(self.outcomes[index])

    def last_free(self, among: int | None = None) -> int:
        """Of the first few quotas, or of all."""
        return max(index for index in range(among or len(self.quotas)) if self.of(index) == "free")

    def adopt_as_baseline(self, index: int) -> None:
        """If this quota's selection is as good as the baseline's, make it the baseline's too."""
        if self.baseline.matched_by(self.outcomes[index]):
            self.outcomes[0] = replace(self.outcomes[0], rows=self.outcomes[index].rows)


def status_of(outcome: Outcome) -> Status:
    if outcome.rows is None:
        return "infeasible" if outcome.bound == -math.inf else "unknown"
    return "optimal" if outcome.value >= outcome.bound else "bounded"


class FreeSeats(NamedTuple):
    """M* and its kin on a floors curve."""

    low: int  # the largest level that is proven free
    high: int  # the largest that may be
    through: int | None
    estimate: int

    @classmethod
    def of(cls, levels: Sequence[Level], verdicts: Verdicts) -> "FreeSeats":
        words = [level.verdict for level in levels]
        low = max(seats for seats, word in enumerate(words) if word == "free")
        high = max(seats for seats, word in enumerate(words) if word in ("free", "unknown"))
        first_not_free = next((seats for seats, word in enumerate(words) if word != "free"), len(levels))
        matched = (
            seats for seats, found in enumerate(verdicts.outcomes) if verdicts.baseline.matched_by(found)
        )
        through = None if words[first_not_free:][:1] == ["unknown"] else first_not_free - 1
        return cls(low, high, through, max([low, *matched]))


def free_cap(levels: Sequence[Level]) -> int | None:
    """The smallest free cap, unless a smaller one may yet be free. Levels run from the largest cap down."""
    candidates = [level for level in levels if level.verdict in ("free", "unknown")]
    return candidates[-1].cap if candidates and candidates[-1].verdict == "free" else None


def last_affordable(levels: Sequence[Level], max_cost: float | None) -> Level | None:
    """The last level that is proven to cost no more than this."""
    if max_cost is None:
        return None
    limit = max_cost * (1 + _COST_TOLERANCE)
    return next(
        (level for level in reversed(levels) if level.cost_range and level.cost_range[1] <= limit), None
    )
