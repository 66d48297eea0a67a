"""The largest distance from a row of the pool to its nearest pick (vertex p-centre), negated."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from freewidth.arrays import spans, union
from freewidth.deadline import Deadline
from freewidth.geometry.space import ROUNDING
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.coverage import Coverage
from freewidth.objectives.kcenter.greedy import pick_greedily
from freewidth.objectives.kcenter.tuning import KCenterTuning
from freewidth.quota.model import Quota
from freewidth.search.engine import Engine

_LARGEST_SAMPLE = 100_000
_ENTRIES_AT_ONCE = 1 << 20


@dataclass(frozen=True, kw_only=True)
class KCenter(Coverage):
    tuning: KCenterTuning = field(default_factory=KCenterTuning)
    _last_valued: dict[bytes, tuple[int, float]] = field(default_factory=dict, init=False, compare=False)

    def value(self, rows: np.ndarray) -> float:
        return 0.0 - self._worst_off(rows)[1]

    def _worst_off(self, rows: np.ndarray) -> tuple[int, float]:
        """The client farthest from the picks, and how far. It is often asked for twice in a row."""
        if (worst := self._last_valued.get(key := rows.tobytes())) is None:
            lengths = self.assignment(rows)[1]
            self._last_valued.clear()
            self._last_valued[key] = worst = int(lengths.argmax()), float(lengths.max())
        return worst

    def engine(self, workers: Workers, rng: np.random.Generator, deadline: Deadline) -> Engine:
        from freewidth.objectives.kcenter.engine import KCenterEngine

        return KCenterEngine(self, workers, rng, deadline)

    @cached_property
    def whole(self) -> bool:
        return self.clients.whole

    def rounding_error(self, value: float, rows: np.ndarray | None) -> float:
        return self.clients.rounding_error(abs(value), 1)

    def greedy(self, workers: Workers, quota: Quota | None = None) -> Job[np.ndarray | None]:
        return pick_greedily(self, workers, quota)

    def quick_start(self, workers: Workers, rng: np.random.Generator, work: int) -> Job[np.ndarray | None]:
        """Greedy on a sample of the candidates, which stands for the clients too."""
        size = max(2 * self.k, work // (self.k * self.clients.pair_work))
        if size >= self.clients.size:
            return None
        drawn = rng.integers(self.space.size, size=min(size, _LARGEST_SAMPLE))
        sample = union(drawn, np.arange(self.k), self.membership.included)
        few = self.among(sample)
        few = replace(few, clients=few.space, sites=np.arange(len(sample)), weights=np.ones(len(sample)))
        return sample[(yield from few.greedy(workers))]

    def bound_from_greedy(self, rows: np.ndarray) -> float:
        """The worst-off client needs some candidate. And of it and the k picks, two share a centre."""
        clients = self.clients
        worst = np.array([self._worst_off(np.sort(rows))[0]])
        radius = float(clients.block(worst, self.sites).min())
        if not clients.is_matrix:
            apart = clients.smallest_and_total(np.append(self.sites[rows], worst))[0]
            apart = (apart - 3 * clients.rounding_error(apart, 1)) * (1 - ROUNDING)
            radius = max(radius, apart / (4 if clients.is_square_of_metric else 2))
        return 0.0 - radius

    def break_ties(self, workers: Workers, quota: Quota, rows: np.ndarray, value: float) -> Job[np.ndarray]:
        from freewidth.objectives.kcenter.ties import serve_the_rest

        return serve_the_rest(self, workers, quota, rows)

    def values_after_swaps(
        self, rows: np.ndarray, lengths: np.ndarray, value: float
    ) -> tuple[np.ndarray, np.ndarray]:
        clients, sites = self.clients, self.sites
        if clients.size > len(sites):
            lengths = clients.block(sites[rows], np.arange(clients.size))
        seats, first = lengths.argmin(axis=0), lengths.min(axis=0)
        second = np.partition(lengths, 1, axis=0)[1] if self.k > 1 else np.full(clients.size, np.inf)
        # Only a row that is nearer to the worst-off client can shorten the radius.
        helps = clients.block(first.argmax(keepdims=True), sites)[0] < first.max()
        entrants, by_seat = np.setdiff1d(np.flatnonzero(helps), rows), np.argsort(seats, kind="stable")
        serving, starts = np.unique(seats[by_seat], return_index=True)
        first, second, radii = first[by_seat], second[by_seat], np.zeros((self.k, len(entrants)))
        for span in spans(len(entrants), _ENTRIES_AT_ONCE // clients.size):
            block = clients.block(sites[entrants[span]], by_seat)
            radii[serving, span] = np.maximum.reduceat(np.minimum(block, second), starts, axis=1).T
            radii[:, span] = np.maximum(radii[:, span], np.minimum(block, first).max(axis=1))
        return entrants, -radii


OBJECTIVE = KCenter
