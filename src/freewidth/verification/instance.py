"""What a result says was asked, worked out again from its pool and its recorded options."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import fsum, isfinite, lcm
from typing import Any

import numpy as np

from freewidth.pool.model import Pool
from freewidth.records import CurveRecord, Greedy, Level, PerGroup, SelectionRecord
from freewidth.verification.apportionment import seats_by_level
from freewidth.verification.objectives import task_of
from freewidth.verification.rules import limits_given
from freewidth.verification.task import Limits

RELATIVE_TOLERANCE = 1e-9
_ENTRIES_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class ClaimedLevel:
    """A level of the result, beside what it should have been asked."""

    name: str
    level: Level
    limits: Limits
    seats: int | None = None
    cap: int | None = None


class Instance:
    def __init__(self, record: CurveRecord | SelectionRecord, pool: Pool) -> None:
        self.sign = 1 if record.sense == "max" else -1  # from here on, a larger value is better
        self.record: CurveRecord | SelectionRecord = record if self.sign > 0 else _negated(record)
        self.pool = pool
        self.request = record.input["request"]
        self.groups = [(grouping.name, label) for grouping in pool.groupings for label in grouping.labels]
        self.task = task_of(record, pool)
        self.sizes = np.array(self._totals(len), np.int64)
        self.levels = self._levels()  # the baseline first
        self._values: dict[tuple[int, ...], float] = {}

    def by_name(self, amounts: Sequence[Any] | np.ndarray, keep: np.ndarray | None = None) -> PerGroup:
        named: dict[str, dict[str, Any]] = {}
        for place, ((column, label), amount) in enumerate(zip(self.groups, amounts, strict=True)):
            if keep is None or keep[place]:
                named.setdefault(column, {})[label] = amount
        return named

    def members(self) -> Iterator[np.ndarray]:
        """Each group's rows in the whole pool, candidates or not."""
        for grouping in self.pool.everyone.groupings:
            ends = np.cumsum(np.bincount(grouping.codes, minlength=len(grouping.labels)))
            yield from np.split(np.argsort(grouping.codes, kind="stable"), ends[:-1])

    def _totals(self, figure: Callable[[np.ndarray], Any]) -> list[Any]:
        return [figure(rows) for rows in self.members()]

    def rows_at(self, positions: Sequence[int]) -> np.ndarray:
        """The pool's rows at these positions of the data. They must be in the pool."""
        return np.searchsorted(self.pool.positions, np.array(positions, np.int64))

    def value_at(self, positions: tuple[int, ...]) -> float:
        if positions not in self._values:
            self._values[positions] = self.task.value(self.rows_at(positions))
        return self._values[positions]

    def margin(self, value: float, positions: tuple[int, ...] = ()) -> float:
        """How far a value may lie from the true one. Two values are equal if these margins overlap."""
        if not isfinite(value) or self._is_exact(value):
            return 0.0
        rounding = self.task.objective.rounding(self.task, value, self.rows_at(positions))
        return max(RELATIVE_TOLERANCE * abs(value) / 2, rounding)

    def margin_of(self, level: Level | Greedy) -> float:
        return 0.0 if level.value is None else self.margin(level.value, level.rows)

    def ceiling(self, level: Level, bound: float) -> float:
        """What a selection must exceed to break a level's bound. A bound that was shared between levels can
        be off by the tolerance at each end."""
        return bound + (
            0.5 if self._is_exact(bound) and abs(bound) < 2**52 else 4 * self.margin(bound, level.rows)
        )

    def count_ranges(self) -> tuple[np.ndarray, np.ndarray]:
        """The fewest and the most rows of each group that any selection holds."""
        task, included = self.task, self.task.counts(self.task.included)
        sizes = task.counts(np.arange(task.size))
        fewest = np.maximum(included, task.k - (task.size - sizes))
        return fewest, np.minimum(sizes, included + task.k - len(task.included))

    def _is_exact(self, value: float) -> bool:
        return self._whole and abs(value) < 2**53

    @cached_property
    def _whole(self) -> bool:
        """Whether all values are whole numbers."""
        features, metric, twin = self.pool.everyone.features, self.task.metric, self.task.objective
        on_a_line = metric == "euclidean" and features.shape[1] == 1
        if (
            twin.gains is not None
            or not twin.keeps_whole
            or not (on_a_line or metric in ("sqeuclidean", "manhattan", "precomputed"))
        ):
            return False
        blocks = np.array_split(features, 1 + features.size // _ENTRIES_AT_ONCE)
        return all(np.array_equal(block, np.rint(block)) for block in blocks)

    def _levels(self) -> list[ClaimedLevel]:
        record, request, unlimited = self.record, self.request, self.task.no_limits
        if isinstance(record, SelectionRecord):
            seats, limits = self._selection_quota(record)
            baseline = ClaimedLevel("the baseline", record.baseline, unlimited, None if seats is None else 0)
            return [baseline, ClaimedLevel("the selection", record, limits, seats)]
        asked: list[tuple[str, Limits, int | None, int | None]]
        if request["vary"] == "floors":
            asked = [(f"level {seats}", limits, seats, None) for seats, limits in enumerate(self._by_level())]
            baseline = ClaimedLevel("the baseline", record.baseline, unlimited, 0)
        else:
            fewest_groups = min(len(grouping.labels) for grouping in self.pool.groupings)
            caps = request["caps"] or [
                cap for cap in range(record.k, 0, -1) if cap * fewest_groups >= record.k
            ]
            asked = [(f"cap {cap}", self._uniform(cap), None, cap) for cap in caps]
            baseline = ClaimedLevel("the baseline", record.baseline, unlimited)
        if len(asked) != len(record.levels):
            raise ValueError(f"there are {len(record.levels)} levels, and there should be {len(asked)}")
        return [
            baseline,
            *(
                ClaimedLevel(name, level, limits, seats, cap)
                for level, (name, limits, seats, cap) in zip(record.levels, asked, strict=True)
            ),
        ]

    def _selection_quota(self, record: SelectionRecord) -> tuple[int | None, Limits]:
        request = self.request
        if not self.groups:
            return None, self.task.no_limits
        if not self._apportioned:
            return None, self._given
        asked = request["seats"]
        seats = record.k if asked is None else record.seats if asked == "free" else asked
        if seats is None or seats not in range(record.k + 1):
            raise ValueError(f"there is no level {seats}")
        # Results without `rules` dropped the given limits at level 0.
        return seats, self._given if not seats and "rules" in request else self._by_level()[seats]

    @cached_property
    def _given(self) -> Limits:
        return limits_given(self.request, self.groups, self.record.k)

    @cached_property
    def _apportioned(self) -> list[str]:
        named = self.request["floors"] or self.request["group_caps"]
        return self.request.get("apportioned", [] if named else [each.name for each in self.pool.groupings])

    def _uniform(self, cap: int) -> Limits:
        return Limits(self._given.floors, np.full(len(self.groups), cap))

    def _by_level(self) -> list[Limits]:
        request, k = self.request, self.record.k
        amounts, weights = self.sizes.tolist(), self.pool.everyone.weights
        if request["shares"] == "weight" and weights is not None:
            amounts = self._totals(lambda rows: Fraction(format(fsum(weights[rows]), ".15g")))
        sizes = self.by_name(amounts)
        floors, caps = np.tile(self._given.floors, (k + 1, 1)), self._given.caps
        for column in self._apportioned:
            own = [place for place, group in enumerate(self.groups) if group[0] == column]
            limits = self._given.floors[own].tolist(), caps[own].tolist()
            floors[:, own] = seats_by_level(
                self._weights(column, sizes[column]), k, request["apportion"], *limits
            )
        return [self.task.no_limits, *(Limits(row, caps) for row in floors[1:])]

    def _weights(self, column: str, sizes: Mapping[str, int]) -> list[int]:
        shares = self.request["shares"]
        if shares == "equal":
            return [1] * len(sizes)
        named = sizes if isinstance(shares, str) else shares.get(column, sizes)
        targets = [Fraction(named[label]) for label in sizes]
        common = lcm(*(target.denominator for target in targets))
        return [int(target * common) for target in targets]


def _negated(record: Any) -> Any:
    """A result, level or greedy selection with the sign of every value and bound turned."""
    parts = vars(record)
    turned = {name: -parts[name] for name in ("value", "bound") if parts.get(name) is not None}
    turned |= {name: _negated(parts[name]) for name in ("baseline", "greedy") if parts.get(name)}
    if "levels" in parts:
        turned["levels"] = tuple(map(_negated, parts["levels"]))
    return replace(record, **turned)
