"""Better max-min selections, by tabu search on the whole pool or on a bench of promising rows."""

import numpy as np

from freewidth.arrays import best_of_each, spans, union
from freewidth.geometry.float32 import Float32Distances
from freewidth.kernels.workers import SLICE, WORTH_A_THREAD, Job, Shared, Workers
from freewidth.objectives.maxmin.objective import MaxMin
from freewidth.objectives.maxmin.tabu import Tabu
from freewidth.search.engine import LevelState
from freewidth.search.rules import Rules

# How much a deep clash outweighs a shallow one. No one value suits both the plane and many dimensions.
_SLOPES = (0.0, 4.0, 32.0)
# Up to this size the matrix of all rows is made at once. Beyond it, it is used only if a proof has made it.
WHOLE_POOL_ROWS = 3200
_LEAST_BENCH = 1200
_MOST_BENCH = 5000
_MOST_COMBED = 3000
# A bench is walked for this many times the work of building it.
_BENCH_LIFE = 3


class Scout:
    def __init__(self, objective: MaxMin, workers: Workers, rng: np.random.Generator) -> None:
        self._objective, self._workers, self._rng = objective, workers, rng
        self._bench: Float32Distances | None = None
        self.all_rows = Shared(_matrix(objective, workers, None))
        self._life = 0
        self._walks = 0

    def roam(self, level: LevelState, start: np.ndarray, work: int) -> Job[None]:
        if self.all_rows.done or self._objective.space.size <= WHOLE_POOL_ROWS:
            self._bench = None
            yield from self._walk(level, (yield from self.all_rows.result()), start, work)
            return
        while work > 0:
            if self._bench is None or self._life <= 0 or not np.isin(start, self._bench.rows).all():
                self._bench = None
                self._bench, cost = yield from self._new_bench(start, work)
                self._life, work = _BENCH_LIFE * cost, max(work - cost, work // 2)
            part = min(work, self._life)
            self._life, work = self._life - part, work - part
            start = yield from self._walk(level, self._bench, start, part)

    def comb(
        self,
        level: LevelState,
        rough: Float32Distances,
        core: np.ndarray,
        start: np.ndarray | None,
        above: float,
    ) -> Job[None]:
        """A short walk among some rows of a matrix, from a start among them or else from a random one."""
        k, included = self._objective.k, self._objective.membership.included
        if not k < len(core) <= _MOST_COMBED:
            return
        part = Float32Distances(
            rough.space, rough.rows[core], rough.matrix[core[:, None], core], rough.unit, rough.margin
        )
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
        rough = yield from _matrix(self._objective, self._workers, union(start, near_rows))
        yield from self._walk(level, rough, start, 20 * len(start) * len(rough.rows))

    def _walk(
        self, level: LevelState, rough: Float32Distances, start: np.ndarray, work: int, above: float = 0.0
    ) -> Job[np.ndarray]:
        """Walk from `start` on every thread; return the last better selection, or else where a walk ended."""
        objective, included = self._objective, self._objective.membership.included
        if len(included):
            start = np.concatenate([included, np.setdiff1d(start, included)])
        places = rough.places(start)
        rules = Rules.of(objective.membership, level.quota, objective.k, rough.rows)
        threads = self._workers.count if work > WORTH_A_THREAD else 1
        walks = [Tabu(rough.matrix, rules, places, self._rng, len(included)) for _ in range(threads)]
        best = None
        while work > 0 and level.value < level.bound:
            settle = level.rows is None
            aim = rough.proxy(objective.value(start) if settle else max(level.value, above)) + rough.margin
            enough, part = rough.proxy(level.bound) * (1 - 1e-7), min(work, SLICE)
            self._walks += 1
            slopes = [_SLOPES[(self._walks + thread) % len(_SLOPES)] for thread in range(threads)]
            results = self._workers.map(
                lambda thread: walks[thread].run(aim, settle, enough, slopes[thread], part),  # noqa: B023
                range(threads),
            )
            for found, _ in results:
                if found is not None:
                    best = rough.rows[found]
                    level.add_solution(best)
            done = max(done for _, done in results) + objective.valuing_work
            work -= max(done, part)
            yield done
        return rough.rows[walks[0].members] if best is None else best

    def _new_bench(self, start: np.ndarray, work: int) -> Job[tuple[Float32Distances, int]]:
        """The selection, the best replacements for each member, the best of each cell, and some at random."""
        space, membership, k = self._objective.space, self._objective.membership, self._objective.k
        size = min(max(_LEAST_BENCH, min(_MOST_BENCH, 8 * k), 2 * k), space.size)
        examined = max(4 * size, work // (k * space.pair_work * _BENCH_LIFE))
        rows = (
            np.arange(space.size) if examined >= space.size else self._rng.integers(space.size, size=examined)
        )
        nearest, room = np.empty(len(rows), np.int64), np.empty(len(rows))

        def survey(span: slice) -> None:
            for piece in spans(span.stop - span.start, max(8, (1 << 16) // k)):
                lengths = space.block(rows[span][piece], start)
                nearest[span][piece] = closest = lengths.argmin(axis=1)
                lengths[np.arange(len(lengths)), closest] = np.inf
                room[span][piece] = lengths.min(
                    axis=1
                )  # what the row would have in its nearest member's place

        work_each = k * (space.pair_work // 2 + 1) + 50
        yield from self._workers.sweep(survey, len(rows), work_each)
        spare = max(0, size - k)
        chosen = [
            start,
            rows[best_of_each(nearest, room, 1 + spare // 2 // k)],
            rows[best_of_each(membership.cell_of[rows], room, 1 + spare // 4 // len(membership.cell_sizes))][
                : 2 * size
            ],
            self._rng.integers(space.size, size=spare // 4),
        ]
        rough = yield from _matrix(self._objective, self._workers, union(*chosen))
        return rough, (
            len(rows) * work_each + len(rough.rows) ** 2 * space.pair_work // 3
        ) // self._workers.count


def _matrix(objective: MaxMin, workers: Workers, rows: np.ndarray | None) -> Job[Float32Distances]:
    """The matrix of these rows, or of all, with the rows of each cell together."""
    rows = np.arange(objective.space.size) if rows is None else rows
    by_cell = rows[np.argsort(objective.membership.cell_of[rows], kind="stable")]
    rough = yield from Float32Distances.among(objective.space, workers, by_cell)
    if len(objective.earlier_batch):
        rough.set_apart(np.flatnonzero(np.isin(by_cell, objective.earlier_batch)))
    return rough
