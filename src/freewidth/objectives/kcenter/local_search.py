"""Better selections: cover the critical rows within a smaller radius, and add the clients left out."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from freewidth.deadline import Deadline
from freewidth.kernels.bitset import pack
from freewidth.kernels.random_state import new_random_state
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.kcenter.critical import CriticalRows
from freewidth.objectives.kcenter.kinds import Kinds
from freewidth.objectives.kcenter.objective import KCenter
from freewidth.objectives.kcenter.weighting import Walk, swap_until_covered
from freewidth.quota.model import Quota
from freewidth.quota.pick import rows_meeting
from freewidth.search.engine import LevelState
from freewidth.search.rules import Rules


@dataclass
class Trail:
    """Where the search under one quota stands."""

    kinds: Kinds
    stride: float
    picks: np.ndarray | None = None  # they meet the quota. The included rows are left out
    value: float = -np.inf  # of the level, when the picks were last brought up to it
    weights: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    idle: int = 0  # the work since it last covered the critical rows


class LocalSearch:
    def __init__(
        self,
        objective: KCenter,
        critical: CriticalRows,
        workers: Workers,
        rng: np.random.Generator,
        deadline: Deadline,
    ) -> None:
        self._objective, self._critical, self._workers = objective, critical, workers
        self._tuning, self._deadline, self._random_state = objective.tuning, deadline, new_random_state(rng)
        self._trails: dict[bytes, Trail] = {}

    def trail(self, quota: Quota) -> Trail:
        if (key := quota.floors.tobytes() + quota.caps.tobytes()) not in self._trails:
            kinds = Kinds.of(self._objective.membership, quota, self._objective.k)
            self._trails[key] = Trail(kinds, self._tuning.first_stride)
        return self._trails[key]

    def go_on_from(self, level: LevelState, rows: np.ndarray) -> None:
        trail = self.trail(level.quota)
        trail.picks, trail.value = np.setdiff1d(rows, self._objective.membership.included), level.value
        trail.idle = 0

    def improve(self, level: LevelState, start: np.ndarray, work: int) -> Job[None]:
        if level.rows is None or (start is not level.rows and self.trail(level.quota).picks is None):
            if (rows := (yield from self._mended(level.quota, start))) is None:
                return
            yield from self._critical.try_out(level, rows, np.inf)
            self.go_on_from(level, rows)
        descent = self._descend(level, lambda trail: work <= 0)
        for spent in descent:
            work -= spent
            yield spent

    def until_stuck(self, level: LevelState, patience: int) -> Job[None]:
        """Go on until even the least gain has eluded this much work."""
        return self._descend(level, lambda trail: trail.stride == 0 and trail.idle >= patience)

    def _descend(self, level: LevelState, is_done: Callable[[Trail], bool]) -> Job[None]:
        objective, trail = self._objective, self.trail(level.quota)
        while self._tuning.local_search and trail.kinds.rules.need and not is_done(trail):
            if (any_gain := level.value + objective.slack(level.value) / 2) >= min(level.bound, 0.0):
                return
            if trail.picks is None or trail.value != level.value:
                assert level.rows is not None
                self.go_on_from(level, level.rows)
            stride = min(trail.stride * -level.value, (level.bound - level.value) / 2)
            yield from self._cover_everyone(level, trail, -max(any_gain, level.value + stride), is_done)

    def _cover_everyone(
        self, level: LevelState, trail: Trail, limit: float, is_done: Callable[[Trail], bool]
    ) -> Job[None]:
        """Look for picks with every client nearer than `limit`, or shorten the stride."""
        included, tuning = self._objective.membership.included, self._tuning
        while trail.value == level.value and not is_done(trail):
            picks = yield from self._cover_critical_rows(level, trail, limit, is_done)
            if picks is None:
                if trail.stride and trail.idle >= tuning.patience:
                    trail.stride = trail.stride / 2 if trail.stride >= 2 * tuning.least_stride else 0.0
                    trail.value = -np.inf
                return
            before = level.value
            misses = yield from self._critical.try_out(level, np.append(included, picks), limit)
            trail.idle = 0
            if level.value > before:
                trail.value, trail.weights = level.value, trail.weights[:0]
            if not misses or -level.value < limit:
                return

    def _cover_critical_rows(
        self, level: LevelState, trail: Trail, limit: float, is_done: Callable[[Trail], bool]
    ) -> Job[np.ndarray | None]:
        assert trail.picks is not None
        cover = yield from self._critical.quick_cover(limit, trail.kinds, trail.picks)
        membership, seats = self._objective.membership, trail.kinds.rules
        sets = membership.cell_sets[membership.cell_of[cover.columns]]
        rules = Rules(seats.need, sets, seats.column_starts, seats.floors, seats.caps)
        weights = np.ones(len(cover.is_open), np.int64)
        weights[: len(trail.weights)] = trail.weights[: len(weights)]
        walk, trail.weights = Walk.of(cover.by_column, pack(cover.is_open), weights, rules), weights
        yield 100_000 + 20 * cover.by_column.size
        while walk.uncovered.any():
            budget = min(self._workers.longest_slice, 1 + self._tuning.patience + trail.idle // 8)
            work = swap_until_covered(walk, rules, self._random_state, budget)
            trail.picks, trail.idle = cover.columns[walk.picks], trail.idle + work
            yield work
            out_of_patience = trail.stride and trail.idle >= self._tuning.patience
            is_moot = trail.value != level.value or level.bound <= -limit
            if walk.uncovered.any() and (out_of_patience or is_moot or is_done(trail)):
                return None
        return cover.columns[walk.picks]

    def _mended(self, quota: Quota, start: np.ndarray) -> Job[np.ndarray | None]:
        """A selection under the quota. Each pick that must go gives way to the nearest row that may come."""
        objective, cell_of = self._objective, self._objective.membership.cell_of
        rows = rows_meeting(objective.membership, quota, objective.k, start, None, self._deadline)
        if rows is None:
            return None
        staying, everyone = np.intersect1d(rows, start), np.arange(len(cell_of))
        owed = np.bincount(cell_of[np.setdiff1d(rows, start)], minlength=len(objective.membership.cell_sizes))
        for leaver in np.setdiff1d(start, rows):
            wanted = owed[cell_of] > 0
            wanted[staying] = False
            lengths = objective.space.block(np.array([leaver]), everyone[wanted])[0]
            staying = np.append(staying, everyone[wanted][lengths.argmin()])
            owed[cell_of[staying[-1]]] -= 1
            yield 20_000 + 5 * len(cell_of) + len(lengths) * objective.space.pair_work
        return staying
