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
from freewidth.search.engine import SearchError
from freewidth.search.objective import Objective, Outcome


class LevelBounds:
    def __init__(self, objective: Objective, quotas: Sequence[Quota], gap: float = 0.0) -> None:
        self.gap = gap  # a level this near its bound needs no more work
        self.too_large: set[int] = set()  # the levels whose last proof was given up
        self.objective = objective
        self.quotas = quotas
        # Every find is compared with all of these, so they are kept narrow. Limits above k act alike.
        narrow = np.min_scalar_type(-objective.k - 2)
        self._floors, self._caps = np.empty((2, len(quotas), len(quotas[0].floors)), narrow)
        for level, quota in enumerate(quotas):
            self._floors[level] = np.minimum(quota.floors, objective.k + 1)
            self._caps[level] = np.minimum(quota.caps, objective.k)
        self.values = np.full(len(quotas), -math.inf)
        self.bounds = np.full(len(quotas), math.inf)
        # Rows are stored with their value, so that Ctrl-C can never part the two.
        self._found: list[tuple[float, np.ndarray]] = []
        self._holder = np.full(len(quotas), -1)
        self._seen: set[bytes] = set()
        self._closing_bounds = {-math.inf: -math.inf}  # by value: the highest bound that proves it optimal
        self._tolerances: dict[int, float] = {}  # by place among those found
        self._stricter: dict[int, np.ndarray] = {}

    def rows(self, level: int) -> np.ndarray | None:
        return None if self._holder[level] < 0 else self._found[self._holder[level]][1]

    def add_solution(self, rows: np.ndarray) -> None:
        rows = np.sort(rows)
        if (key := rows.tobytes()) in self._seen:
            return
        self._seen.add(key)
        self._check_selection(rows)
        counts = self.objective.membership.counts(rows).astype(self._floors.dtype)
        value = self.objective.value(rows)
        better = (self.values < value) & ((self._floors <= counts) & (counts <= self._caps)).all(axis=1)
        if better.any():
            self._found.append((value, rows))
            self._holder[better] = len(self._found) - 1
            self.values[better] = value

    def joint_quota(self, levels: list[int]) -> Quota:
        floors, caps = self._floors[levels].max(axis=0), self._caps[levels].min(axis=0)
        return Quota(floors.astype(np.int64), caps.astype(np.int64))

    def exchange(self, levels: np.ndarray, rows: np.ndarray) -> None:
        """Give these levels another selection, which must meet their quotas and be no worse."""
        rows = np.sort(rows)
        self._check_selection(rows)
        counts, value = self.objective.membership.counts(rows), self.objective.value(rows)
        meets = (self._floors[levels] <= counts).all() and (counts <= self._caps[levels]).all()
        if not meets or value + self.objective.slack(value) < self.values[levels].max():
            raise SearchError(f"Rows {rows.tolist()} cannot replace the selection of level {levels[0]}.")
        self._found.append((value, rows))
        self._holder[levels], self.values[levels] = len(self._found) - 1, value
        self.add_solution(rows)

    def _check_selection(self, rows: np.ndarray) -> None:
        objective, included = self.objective, self.objective.membership.included
        distinct = len(rows) == objective.k and (rows[1:] > rows[:-1]).all()
        if not distinct or rows[0] < 0 or rows[-1] >= objective.space.size:
            raise SearchError(f"Rows {rows.tolist()} are not {objective.k} distinct rows of the pool.")
        if len(included) and not np.isin(included, rows).all():
            raise SearchError(f"Rows {rows.tolist()} lack an included row.")

    def stricter(self, level: int) -> np.ndarray:
        """Which levels allow nothing that this one forbids."""
        if level not in self._stricter:
            within = (self._floors >= self._floors[level]) & (self._caps <= self._caps[level])
            self._stricter[level] = within.all(axis=1)
        return self._stricter[level]

    def update_bound(self, level: int, bound: float) -> None:
        if math.isnan(bound):
            raise SearchError(f"The bound of level {level} is not a number.")
        if self.objective.is_exact(bound):
            bound = float(math.floor(bound))
        np.minimum(self.bounds, bound, out=self.bounds, where=self.stricter(level))

    def is_closed(self, level: int) -> bool:
        value = float(self.values[level])
        if value not in self._closing_bounds:
            self._closing_bounds[value] = value + self.objective.slack(value)
        return self.bounds[level] <= self._closing_bounds[value]

    def gaps(self) -> np.ndarray:
        """How far each bound lies above its value, as a share of the value; 0 where a level cannot be met."""
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = (self.bounds - self.values) / np.abs(self.values)
        return np.where(self.bounds <= self.values, 0.0, np.nan_to_num(shares, nan=math.inf, posinf=math.inf))

    def free_range(self) -> tuple[int, int]:
        """The last level that is proven to reach OPT(0), and the last that may. For progress only."""
        tolerance = 2 * self.objective.tolerance(float(self.values[0]))
        free = (self.values >= self.bounds[0] - tolerance).nonzero()[0]
        possible = ((self.bounds >= self.values[0] - tolerance) & (self.bounds > -math.inf)).nonzero()[0]
        return int(free.max(initial=0)), int(possible.max(initial=0))

    def leading_open_levels(self) -> list[int]:
        """The open levels, less those that a proof for an earlier one would close as things stand."""
        leading = []
        waiting = self.gaps() > self.gap if self.gap else self.bounds > self.values
        for level in waiting.nonzero()[0].tolist():
            if waiting[level] and not self.is_closed(level):
                leading.append(level)
                waiting &= ~(self.stricter(level) & (self.values >= self.values[level]))
        return leading

    def outcome(self, level: int) -> Outcome:
        holder = int(self._holder[level])
        value, rows = self._found[holder] if holder >= 0 else (-math.inf, None)
        bound = float(self.bounds[level])
        if rows is None:
            return Outcome(None, value, bound)
        if holder not in self._tolerances:
            self._tolerances[holder] = self.objective.tolerance(value, rows)
        tolerance = self._tolerances[holder]
        if bound < value and bound < value - tolerance - self._bound_tolerance(bound):
            raise SearchError(f"Level {level} has a selection worth {value!r}, above its bound {bound!r}.")
        return Outcome(
            rows, value, value if bound <= value + self.objective.slack(value) else bound, tolerance
        )

    def _bound_tolerance(self, bound: float) -> float:
        """A bound that is a selection's value has that selection's rounding error."""
        return max(
            (self.objective.tolerance(bound, rows) for value, rows in self._found if value == bound),
            default=0.0,
        )


@dataclass(frozen=True)
class LevelView:
    """One level, as an engine sees it."""

    known: LevelBounds
    index: int

    @property
    def quota(self) -> Quota:
        return self.known.quotas[self.index]

    @property
    def rows(self) -> np.ndarray | None:
        return self.known.rows(self.index)

    @property
    def value(self) -> float:
        return float(self.known.values[self.index])

    @property
    def bound(self) -> float:
        return float(self.known.bounds[self.index])

    def add_solution(self, rows: np.ndarray) -> None:
        self.known.add_solution(rows)

    def update_bound(self, bound: float) -> None:
        self.known.update_bound(self.index, bound)
