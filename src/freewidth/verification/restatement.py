"""What a result says was asked, worked out again from its pool and its recorded options."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import comb, fsum, isfinite, lcm
from typing import Any

import numpy as np

from freewidth.pool.model import Pool
from freewidth.records import CurveRecord, Greedy, Level, PerGroup, SelectionRecord
from freewidth.verification.apportionment import seats_by_level
from freewidth.verification.distances import angular_rounding
from freewidth.verification.task import Limits, Task

RELATIVE_TOLERANCE = 1e-9
SCORE_ROUNDING = 2.0**-52  # of each score in a selection, as scores of either sign can cancel
_CELLS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Cell:
    """A level of the result, beside what it should have been asked."""

    name: str
    level: Level
    limits: Limits
    seats: int | None = None
    cap: int | None = None


class Restatement:
    def __init__(self, record: CurveRecord | SelectionRecord, pool: Pool) -> None:
        self.record, self.pool = record, pool
        self.request: Mapping[str, Any] = record.input["request"]
        self.groups = [(grouping.name, label) for grouping in pool.groupings for label in grouping.labels]
        self.task = task_of(record, pool)
        self.sizes = np.bincount(self.task.groups.ravel(), minlength=len(self.groups))
        self.cells = self._cells()  # the baseline first
        self._values: dict[tuple[int, ...], float] = {}

    def by_name(self, amounts: Sequence[Any] | np.ndarray, keep: np.ndarray | None = None) -> PerGroup:
        named: dict[str, dict[str, Any]] = {}
        for place, ((column, label), amount) in enumerate(zip(self.groups, amounts, strict=True)):
            if keep is None or keep[place]:
                named.setdefault(column, {})[label] = amount
        return named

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
        task, rounding = self.task, 0.0
        if task.gains is not None and positions:
            rounding += SCORE_ROUNDING * fsum(np.abs(task.gains[self.rows_at(positions)]))
        if task.pair_weight:
            pairs = 1 if task.maxmin else comb(task.k, 2)
            mean = abs(value) / task.pair_weight / pairs
            rounding += task.pair_weight * pairs * angular_rounding(task.metric, mean)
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
        fewest = np.maximum(included, task.k - (task.size - self.sizes))
        return fewest, np.minimum(self.sizes, included + task.k - len(task.included))

    def _is_exact(self, value: float) -> bool:
        return self._whole and abs(value) < 2**53

    @cached_property
    def _whole(self) -> bool:
        """Whether all values are whole numbers."""
        features, metric = self.task.features, self.task.metric
        on_a_line = metric == "euclidean" and features.shape[1] == 1
        if self.task.gains is not None or not (
            on_a_line or metric in ("sqeuclidean", "manhattan", "precomputed")
        ):
            return False
        blocks = np.array_split(features, 1 + features.size // _CELLS_AT_ONCE)
        return all(np.array_equal(block, np.rint(block)) for block in blocks)

    def _cells(self) -> list[Cell]:
        record, request, unlimited = self.record, self.request, self.task.no_limits
        if isinstance(record, SelectionRecord):
            seats, limits = self._selection_quota(record)
            baseline = Cell("the baseline", record.baseline, unlimited, None if seats is None else 0)
            return [baseline, Cell("the selection", record, limits, seats)]
        asked: list[tuple[str, Limits, int | None, int | None]]
        if request["vary"] == "floors":
            asked = [(f"level {seats}", limits, seats, None) for seats, limits in enumerate(self._by_level())]
            baseline = Cell("the baseline", record.baseline, unlimited, 0)
        else:
            fewest_groups = min(len(grouping.labels) for grouping in self.pool.groupings)
            caps = request["caps"] or [
                cap for cap in range(record.k, 0, -1) if cap * fewest_groups >= record.k
            ]
            asked = [(f"cap {cap}", self._uniform(cap), None, cap) for cap in caps]
            baseline = Cell("the baseline", record.baseline, unlimited)
        if len(asked) != len(record.levels):
            raise ValueError(f"there are {len(record.levels)} levels, and there should be {len(asked)}")
        return [
            baseline,
            *(
                Cell(name, level, limits, seats, cap)
                for level, (name, limits, seats, cap) in zip(record.levels, asked, strict=True)
            ),
        ]

    def _selection_quota(self, record: SelectionRecord) -> tuple[int | None, Limits]:
        request = self.request
        if not self.groups:
            return None, self.task.no_limits
        if not request["floors"] and not request["group_caps"]:
            seats = {None: record.k, "free": record.seats}.get(request["seats"], request["seats"])
            if seats is None or seats not in range(record.k + 1):
                raise ValueError(f"there is no level {seats}")
            return seats, self._by_level()[seats]
        limits = self._uniform(request["at_most"] or record.k)
        for amounts, named in ((limits.floors, request["floors"]), (limits.caps, request["group_caps"])):
            for column, labels in named.items():
                for label, amount in labels.items():
                    amounts[self.groups.index((column, label))] = min(amount, record.k)
        return None, limits

    def _uniform(self, cap: int) -> Limits:
        return Limits(
            np.full(len(self.groups), self.request["at_least"] or 0), np.full(len(self.groups), cap)
        )

    def _by_level(self) -> list[Limits]:
        request, k = self.request, self.record.k
        rule = (request["apportion"], request["at_least"] or 0, request["at_most"])
        sizes = self.by_name(self.sizes.tolist())
        floors = np.hstack(
            [seats_by_level(self._weights(column, sizes[column]), k, *rule) for column in sizes]
        )
        caps = np.full(len(self.groups), request["at_most"] or k)
        return [self.task.no_limits, *(Limits(row, caps) for row in floors[1:])]

    def _weights(self, column: str, sizes: Mapping[str, int]) -> list[int]:
        shares = self.request["shares"]
        if shares == "equal":
            return [1] * len(sizes)
        if shares == "pool" or column not in shares:
            return list(sizes.values())
        targets = [Fraction(shares[column][label]) for label in sizes]
        common = lcm(*(target.denominator for target in targets))
        return [int(target * common) for target in targets]


def task_of(record: CurveRecord | SelectionRecord, pool: Pool) -> Task:
    k, objective, request = record.k, record.objective, record.input["request"]
    if objective in ("maxmin", "maxsum"):
        task = Task.of(pool, k, objective == "maxmin", None, 1.0)
        return replace(task, included_pairs=request.get("included_pairs", True))
    if objective != "score":
        raise ValueError(f"there is no objective {objective!r}")
    if pool.scores is None:
        raise ValueError("no score column is named")
    if request["diversity"] is None:
        return Task.of(pool, k, False, (-pool.scores if request["lower_is_better"] else pool.scores) / k, 0.0)
    blend, weight = record.input["blend"], request["diversity"]
    span, typical = blend["score_best"] - blend["score_worst"], blend["distance_scale"]
    gains = (pool.scores - blend["score_worst"]) / (span or np.inf) * ((1 - weight) / k)
    return Task.of(pool, k, False, gains, weight / comb(k, 2) / typical if typical else 0.0)
