"""The checker's own twin of each objective: one class, and one line in `TWINS`.

The checker always maximises, so the twin of a minimised objective gives the negative of its value.
The integer programs are imported where they are run, since diagnostics only enumerate.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from math import comb, fsum

import numpy as np

from freewidth.pool.model import Pool
from freewidth.records import Header, Sense
from freewidth.verification.distances import angular_rounding
from freewidth.verification.enumeration import over_pairs, over_rows
from freewidth.verification.task import Limits, Task

SCORE_ROUNDING = 2.0**-52  # of each score in a selection, as scores of either sign can cancel


class Twin(ABC):
    sense: Sense = "max"
    uses_distances = True
    gains: np.ndarray | None = None  # what each row's score adds to the value

    @abstractmethod
    def value(self, task: Task, rows: np.ndarray) -> float: ...

    @abstractmethod
    def all_values(self, task: Task) -> np.ndarray:
        """The value of every selection, in the order of `enumeration`."""

    @abstractmethod
    def beat(self, task: Task, distances: np.ndarray, limits: Limits, value: float) -> np.ndarray | None:
        """By integer program: a selection worth more than `value`, or None if there is none."""

    @abstractmethod
    def rounding(self, task: Task, value: float, rows: np.ndarray) -> float:
        """How far rounding can move this value of these rows, beyond the relative tolerance."""


@dataclass(frozen=True)
class MaxMin(Twin):
    included_pairs: bool = False  # whether a pair of included rows can set the smallest distance

    def value(self, task: Task, rows: np.ndarray) -> float:
        return float(self._counted(task, rows, task.distances(rows))[np.triu_indices(len(rows), 1)].min())

    def all_values(self, task: Task) -> np.ndarray:
        rows = np.arange(task.size)
        return over_pairs(self._counted(task, rows, task.distances(rows)), task.k, np.minimum, np.inf)

    def beat(self, task: Task, distances: np.ndarray, limits: Limits, value: float) -> np.ndarray | None:
        from freewidth.verification.maxmin_program import beat_maxmin

        return beat_maxmin(task, self._counted(task, np.arange(task.size), distances), limits, value)

    def rounding(self, task: Task, value: float, rows: np.ndarray) -> float:
        return angular_rounding(task.metric, abs(value))

    def _counted(self, task: Task, rows: np.ndarray, distances: np.ndarray) -> np.ndarray:
        if self.included_pairs or not 1 < len(task.included) < task.k:
            return distances
        included = np.isin(rows, task.included)
        return np.where(included[:, None] & included, np.inf, distances)


@dataclass(frozen=True)
class Score(Twin):
    """The sum of the gains. Without any, every selection is worth 0."""

    gains: np.ndarray | None = None
    uses_distances = False

    def value(self, task: Task, rows: np.ndarray) -> float:
        return fsum(task.gains_of(rows))

    def all_values(self, task: Task) -> np.ndarray:
        return over_rows(task.gains_of(np.arange(task.size)), task.k)

    def beat(self, task: Task, distances: np.ndarray, limits: Limits, value: float) -> np.ndarray | None:
        from freewidth.verification.program import best_by_gains

        rows = best_by_gains(task, limits)
        return rows if rows is not None and task.value(rows) > value else None

    def rounding(self, task: Task, value: float, rows: np.ndarray) -> float:
        return SCORE_ROUNDING * fsum(np.abs(task.gains_of(rows)))


@dataclass(frozen=True)
class MaxSum(Score):
    """`pair_weight` times the sum of distances, plus the gains in a blend."""

    pair_weight: float = 1.0
    uses_distances = True

    def value(self, task: Task, rows: np.ndarray) -> float:
        pairs = task.distances(rows)[np.triu_indices(len(rows), 1)]
        return super().value(task, rows) + self.pair_weight * float(pairs.sum())

    def all_values(self, task: Task) -> np.ndarray:
        values = over_pairs(self.pair_weight * task.distances(np.arange(task.size)), task.k, np.add, 0.0)
        return values if self.gains is None else values + super().all_values(task)

    def beat(self, task: Task, distances: np.ndarray, limits: Limits, value: float) -> np.ndarray | None:
        from freewidth.verification.maxsum_program import beat_maxsum

        return beat_maxsum(task, self.pair_weight * distances, limits, value)

    def rounding(self, task: Task, value: float, rows: np.ndarray) -> float:
        weight = self.pair_weight * comb(task.k, 2)
        return super().rounding(task, value, rows) + weight * angular_rounding(
            task.metric, abs(value) / weight
        )


def _score_or_blend(record: Header, pool: Pool) -> Twin:
    k, request = record.k, record.input["request"]
    if pool.scores is None:
        raise ValueError("no score column is named")
    if request["diversity"] is None:
        return Score((-pool.scores if request["lower_is_better"] else pool.scores) / k)
    blend, weight = record.input["blend"], request["diversity"]
    span, typical = blend["score_best"] - blend["score_worst"], blend["distance_scale"]
    gains = (pool.scores - blend["score_worst"]) / (span or np.inf) * ((1 - weight) / k)
    pair_weight = weight / comb(k, 2) / typical if typical else 0.0
    return MaxSum(gains, pair_weight) if pair_weight else Score(gains)


TWINS: dict[str, Callable[[Header, Pool], Twin]] = {
    "maxmin": lambda record, pool: MaxMin(record.input["request"].get("included_pairs", True)),
    "maxsum": lambda record, pool: MaxSum(),
    "score": _score_or_blend,
}


def task_of(record: Header, pool: Pool) -> Task:
    if record.objective not in TWINS:
        raise ValueError(f"there is no objective {record.objective!r}")
    twin = TWINS[record.objective](record, pool)
    if record.sense != twin.sense:
        raise ValueError(f"the sense of {record.objective} is {twin.sense}, not {record.sense}")
    return Task.of(pool, record.k, twin)
