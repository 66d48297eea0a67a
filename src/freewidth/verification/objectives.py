"""The checker's own twin of each objective: one class, and one line in `TWINS`.

The checker always maximises, so the twin of a minimised objective gives the negative of its value.
The integer programs are imported where they are run, since diagnostics only enumerate.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import comb, fsum
from typing import Self

import numpy as np

from freewidth.pool.model import Pool
from freewidth.records import Header, Sense
from freewidth.verification.distances import angular_rounding, distance_matrix
from freewidth.verification.enumeration import over_nearest, over_pairs, over_rows
from freewidth.verification.task import Limits, Task

SCORE_ROUNDING = 2.0**-52  # of each score in a selection, as scores of either sign can cancel
_AT_ONCE = 1 << 22


class Twin(ABC):
    sense: Sense = "max"
    uses_distances = True
    gains: np.ndarray | None = None  # what each row's score adds to the value
    keeps_whole = True  # whether whole distances give whole values

    def clients(self) -> int:
        """How many rows a selection's value depends on, besides its own."""
        return 0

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


@dataclass(frozen=True)
class Coverage(Twin):
    """Minus some figure of the distances from all rows to their nearest picks."""

    everyone: np.ndarray  # the features of all rows
    sites: np.ndarray  # each candidate's row among them
    weights: np.ndarray
    sense = "min"

    @classmethod
    def of(cls, pool: Pool) -> Self:
        everyone = pool.everyone
        return cls(
            everyone.features,
            pool.places,
            np.ones(everyone.size) if everyone.weights is None else everyone.weights,
        )

    @abstractmethod
    def figure(self, nearest: np.ndarray) -> np.ndarray:
        """Of distances whose last axis runs over the clients."""

    def clients(self) -> int:
        return len(self.everyone)

    def to_picks(self, task: Task, rows: np.ndarray) -> Iterator[np.ndarray]:
        """[clients, picks], a block of clients at a time."""
        clients = np.arange(self.clients())
        for block in np.array_split(
            clients, 1 + len(clients) * max(len(rows), self.everyone.shape[1]) // _AT_ONCE
        ):
            yield distance_matrix(self.everyone, task.metric, block, self.sites[rows])

    def nearest(self, task: Task, rows: np.ndarray) -> np.ndarray:
        return np.concatenate([block.min(axis=1) for block in self.to_picks(task, rows)])

    def to_candidates(self, task: Task) -> np.ndarray:
        return np.concatenate(list(self.to_picks(task, np.arange(task.size))))

    def value(self, task: Task, rows: np.ndarray) -> float:
        return -float(self.figure(self.nearest(task, rows)))

    def all_values(self, task: Task) -> np.ndarray:
        return -over_nearest(self.to_candidates(task).T, task.k, self.figure)

    def rounding(self, task: Task, value: float, rows: np.ndarray) -> float:
        return angular_rounding(task.metric, abs(value))


class KMedoids(Coverage):
    keeps_whole = False

    def figure(self, nearest: np.ndarray) -> np.ndarray:
        return nearest @ self.weights / fsum(self.weights)

    def beat(self, task: Task, distances: np.ndarray, limits: Limits, value: float) -> np.ndarray | None:
        from freewidth.verification.coverage_programs import beat_kmedoids

        return beat_kmedoids(
            task, self.to_candidates(task) * (self.weights / fsum(self.weights))[:, None], limits, -value
        )


class KCenter(Coverage):
    def figure(self, nearest: np.ndarray) -> np.ndarray:
        return nearest.max(axis=-1)

    def beat(self, task: Task, distances: np.ndarray, limits: Limits, value: float) -> np.ndarray | None:
        from freewidth.verification.coverage_programs import beat_kcenter

        return beat_kcenter(task, self.to_candidates(task), limits, -value)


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
    "lottery": lambda record, pool: Score(),  # its value is the draw's, and is checked with the draw
    "kmedoids": lambda record, pool: KMedoids.of(pool),
    "kcenter": lambda record, pool: KCenter.of(pool),
}


def task_of(record: Header, pool: Pool) -> Task:
    if record.objective not in TWINS:
        raise ValueError(f"there is no objective {record.objective!r}")
    twin = TWINS[record.objective](record, pool)
    if record.sense != twin.sense:
        raise ValueError(f"the sense of {record.objective} is {twin.sense}, not {record.sense}")
    return Task.of(pool, record.k, twin)
