"""What is known about every level, and the two rules by which levels share it.

A selection counts for every level whose quota it meets. A level's bound holds for every level whose
floors are at least as high and whose caps are at least as low. Nothing else is shared: floors are not
nested, so a later level may well be better than an earlier one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from freewidth.quota.model import Quota
from freewidth.solve.problem import Outcome, Problem


class Ledger:
    def __init__(self, problem: Problem, quotas: Sequence[Quota]) -> None:
        self.problem = problem
        self.quotas = quotas
        self._floors = np.array([quota.floors for quota in quotas])
        self._caps = np.array([quota.caps for quota in quotas])
        self.values = np.full(len(quotas), -math.inf)
        self.bounds = np.full(len(quotas), math.inf)
        # Rows are stored with their value, so that Ctrl-C can never part the two.
        self._found: list[tuple[float, np.ndarray]] = []
        self._holder = np.full(len(quotas), -1)
        self._seen: set[bytes] = set()
        self._stricter: dict[int, np.ndarray] = {}

    def rows(self, level: int) -> np.ndarray | None:
        return None if self._holder[level] < 0 else self._found[self._holder[level]][1]

    def offer(self, rows: np.ndarray) -> None:
        rows = np.sort(rows)
        if (key := rows.tobytes()) in self._seen:
            return
        self._seen.add(key)
        counts = self.problem.membership.counts(rows)
        value = self.problem.value(rows)
        better = (self.values < value) & ((self._floors <= counts) & (counts <= self._caps)).all(axis=1)
        if better.any():
            self._found.append((value, rows))
            self._holder[better] = len(self._found) - 1
            self.values[better] = value

    def stricter(self, level: int) -> np.ndarray:
        """Which levels allow nothing that this one forbids."""
        if level not in self._stricter:
            within = (self._floors >= self._floors[level]) & (self._caps <= self._caps[level])
            self._stricter[level] = within.all(axis=1)
        return self._stricter[level]

    def tighten(self, level: int, bound: float) -> None:
        if self.problem.whole and math.isfinite(bound):
            bound = float(math.floor(bound))
        np.minimum(self.bounds, bound, out=self.bounds, where=self.stricter(level))

    def is_closed(self, level: int) -> bool:
        value = float(self.values[level])
        return self.bounds[level] <= (value if value == -math.inf else value + self.problem.slack(value))

    def leading_open_levels(self) -> list[int]:
        """The open levels, less those that a proof for an earlier one would close as things stand."""
        leading = []
        waiting = self.bounds > self.values
        for level in waiting.nonzero()[0].tolist():
            if waiting[level] and not self.is_closed(level):
                leading.append(level)
                waiting &= ~(self.stricter(level) & (self.values >= self.values[level]))
        return leading

    def outcome(self, level: int) -> Outcome:
        holder = self._holder[level]
        value, rows = self._found[holder] if holder >= 0 else (-math.inf, None)
        bound = float(self.bounds[level])
        if rows is not None and bound <= value + self.problem.slack(value):
            bound = value
        return Outcome(rows, value, bound)


@dataclass(frozen=True)
class LevelGoal:
    """One level of a ledger, as an engine sees it."""

    ledger: Ledger
    level: int

    @property
    def quota(self) -> Quota:
        return self.ledger.quotas[self.level]

    @property
    def rows(self) -> np.ndarray | None:
        return self.ledger.rows(self.level)

    @property
    def value(self) -> float:
        return float(self.ledger.values[self.level])

    @property
    def bound(self) -> float:
        return float(self.ledger.bounds[self.level])

    def offer(self, rows: np.ndarray) -> None:
        self.ledger.offer(rows)

    def tighten(self, bound: float) -> None:
        self.ledger.tighten(self.level, bound)
