"""Better max-min selections, by tabu search (Glover, 1989) on the whole pool or on a candidate list."""

from dataclasses import replace

import numpy as np

from freewidth.arrays import best_of_each, spans, union
from freewidth.geometry.float32 import Float32Distances
from freewidth.kernels.workers import SLICE, WORTH_A_THREAD, Job, Shared, Workers
from freewidth.objectives.maxmin.objective import MaxMin
from freewidth.objectives.maxmin.tabu import Tabu
from freewidth.quota.model import Quota
from freewidth.search.engine import LevelState
from freewidth.search.rules import Rules

# How much a deep clash outweighs a shallow one. No one value suits both the plane and many dimensions.
_SLOPES = (0.0, 4.0, 32.0)
_SHORTEST_LIST, _ROWS_PER_SEAT, _LONGEST_LIST = 1200, 32, 4000
_LARGEST_CORE = 3000
# A candidate list is walked for this many times the work of building it.
_LIST_LIFE = 3


class LocalSearch:
    def __init__(self, objective: MaxMin, workers: Workers, rng: np.random.Generator) -> None:
        self._objective, self._workers, self._rng = objective, workers, rng
        self._list: Float32Distances | None = None  # the candidate list
        self.all_rows = Shared(_matrix(objective, workers, None))
        self._life = 0
        self._walks = 0
        self.guiding_clusters = 0  # how fine the guide is
        self._favoured = self._rims = np.empty(0, np.int64)

    def guide(self, clusters: int, favoured: np.ndarray, rims: np.ndarray) -> None:
        """Draw candidate lists from the rims of clusters, and from rows that a relaxation favours.

        A plain sample of a large pool misses most of its outlying rows, which are the likeliest picks.
        """
        self.guiding_clusters, self._favoured, self._rims = clusters, favoured, rims

    def improve(self, level: LevelState, start: np.ndarray, work: int, above: float = 0.0) -> Job[None]:
        if self.all_rows.done or self._objective.space.size <= self._objective.tuning.whole_pool_rows:
            self._list = None
            yield from self._walk(level, (yield from self.all_rows.result()), start, work, above)
            return
        while work > 0 and level.value < level.bound:
            if self._list is None or self._life <= 0 or not np.isin(start, self._list.rows).all():
                self._list = None
                self._list, cost = yield from self._new_candidate_list(level.quota, start, work)
                self._life, work = _LIST_LIFE * cost, max(work - cost, work // 2)
            part = min(work, self._life)
            self._life, work = self._life - part, work - part
            start = yield from self._walk(level, self._list, start, part, above)

    def improve_among(
        self,
        level: LevelState,
        distances: Float32Distances,
        core: np.ndarray,
        start: np.ndarray | None,
        above: float,
    ) -> Job[None]:
        """A short walk among some rows of a matrix, from a start among them or else from a random one."""
        k, included = self._objective.k, self._objective.membership.included
        if not k < len(core) <= _LARGEST_CORE:
            return
        part = replace(distances, rows=distances.rows[core], matrix=distances.matrix[core[:, None], core])
        yield 3 * len(core) ** 2
        if start is None:
            others = self._rng.permutation(np.setdiff1d(part.rows, included))
            if len(others) + len(included) > len(core):
                return
            start = np.concatenate([included, others[: k - len(included)]])
        yield from self._walk(level, part, start, 20 * k * (len(core) + 200), above)

    def polish(self, level: LevelState, start: np.ndarray, near_rows: np.ndarray) -> Job[None]:
        """Offer a selection, and what a short walk among the rows near it makes of it."""
        level.add_solution(start)
        distances = yield from _matrix(self._objective, self._workers, union(start, near_rows))
        yield from self._walk(level, distances, start, 20 * len(start) * len(distances.rows))

    def _walk(
        self, level: LevelState, distances: Float32Distances, start: np.ndarray, work: int, above: float = 0.0
    ) -> Job[np.ndarray]:
        """Walk from `start` on every thread; return the last better selection, or else where a walk ended."""
        objective, included = self._objective, self._objective.membership.included
        if not objective.tuning.local_search:
            return start
        if len(included):
            start = np.concatenate([included, np.setdiff1d(start, included)])
        places = distances.places(start)
        rules = Rules.of(objective.membership, level.quota, objective.k, distances.rows)
        threads = self._workers.count if work > WORTH_A_THREAD else 1
        walks = [Tabu(distances.matrix, rules, places, self._rng, len(included)) for _ in range(threads)]
        best = None
        while work > 0 and level.value < level.bound:
            settle = level.rows is None
            to_beat = objective.value(start) if settle else max(level.value, above)
            aim = distances.proxy(to_beat) + distances.margin
            enough, part = distances.proxy(level.bound) * (1 - 1e-7), min(work, SLICE)
            self._walks += 1
            slopes = [_SLOPES[(self._walks + thread) % len(_SLOPES)] for thread in range(threads)]
            results = self._workers.map(
                lambda thread: walks[thread].run(aim, settle, enough, slopes[thread], part),  # noqa: B023
                range(threads),
            )
            for found, _ in results:
                if found is not None:
                    best = distances.rows[found]
                    level.add_solution(best)
            done = max(done for _, done in results) + objective.valuing_work
            work -= max(done, part)
            yield done
        return distances.rows[walks[0].members] if best is None else best

    def _new_candidate_list(
        self, quota: Quota, start: np.ndarray, work: int
    ) -> Job[tuple[Float32Distances, int]]:
        """The selection, the best replacements for each member, the best of each cell, and some at random."""
        space, membership, k = self._objective.space, self._objective.membership, self._objective.k
        size = min(max(_SHORTEST_LIST, min(_LONGEST_LIST, _ROWS_PER_SEAT * k), 2 * k), space.size)
        examined = max(4 * size, work // (k * space.pair_work * _LIST_LIFE))
        if len(self._rims):
            rows = union(self._rims, self._rng.integers(space.size, size=len(self._rims) // 3))
        else:
            is_sampled = examined < space.size
            rows = self._rng.integers(space.size, size=examined) if is_sampled else np.arange(space.size)
        nearest, room = np.empty(len(rows), np.int64), np.empty(len(rows))

        def measure(span: slice) -> None:
            for piece in spans(span.stop - span.start, max(8, (1 << 16) // k)):
                lengths = space.block(rows[span][piece], start)
                nearest[span][piece] = closest = lengths.argmin(axis=1)
                lengths[np.arange(len(lengths)), closest] = np.inf
                room[span][piece] = lengths.min(axis=1)  # if the row took its nearest member's place

        work_each = k * (space.pair_work // 2 + 1) + 50
        yield from self._workers.sweep(measure, len(rows), work_each)
        spare = max(0, size - k)
        # Under floors, a member needs replacements from other cells too.
        classes = min(len(membership.cell_sizes), max(1, spare // (8 * k))) if quota.floors.any() else 1
        replaced = nearest * classes + membership.cell_of[rows] % classes
        by_member = best_of_each(replaced, room, 1 + spare // 2 // (k * classes))
        by_cell = best_of_each(membership.cell_of[rows], room, 1 + spare // 4 // len(membership.cell_sizes))
        drawn = self._rng.integers(space.size, size=spare // 4)
        if len(self._favoured):
            drawn = self._rng.permutation(self._favoured)[: spare // 4]
        chosen = union(start, rows[by_member], rows[by_cell[: 2 * size]], drawn)
        distances = yield from _matrix(self._objective, self._workers, chosen)
        cost = len(rows) * work_each + len(distances.rows) ** 2 * space.pair_work // 3
        return distances, cost // self._workers.count


def _matrix(objective: MaxMin, workers: Workers, rows: np.ndarray | None) -> Job[Float32Distances]:
    """The matrix of these rows, or of all, with the rows of each cell together."""
    rows = np.arange(objective.space.size) if rows is None else rows
    by_cell = rows[np.argsort(objective.membership.cell_of[rows], kind="stable")]
    distances = yield from Float32Distances.among(objective.space, workers, by_cell, objective.tuning.float32)
    if len(objective.earlier_batch):
        distances.set_apart(np.flatnonzero(np.isin(by_cell, objective.earlier_batch)))
    return distances
