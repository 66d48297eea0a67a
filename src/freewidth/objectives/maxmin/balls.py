"""A bound for large k in Euclidean space: if k − 1 balls cover the pool, two of any k rows share one.

It holds for any centres. They are moved towards the rows that are worst covered, to make the balls small.
"""

import math

import numpy as np

from freewidth.arrays import largest, spans
from freewidth.geometry.space import Space
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.maxmin.objective import MaxMin
from freewidth.search.engine import LevelState

_RIM = 0.7  # rows beyond this part of the largest squared radius may change centre, and move theirs
_MOST_ON_RIM = 30  # for each centre
_SHARPNESS = 14  # of the preference for the worst covered rows
_PATIENCE = 10  # rounds without a smaller radius, before the step is shortened
_FIRST_STEP = 0.3
_OUTDONE = 0.9  # balls are given up once another bound is this part of theirs


def cover_with_balls(objective: MaxMin, workers: Workers, level: LevelState) -> Job[None]:
    """Tighten the level's bound for as long as the balls shrink."""
    assert level.rows is not None
    earlier = objective.earlier_batch
    balls = _Balls(objective.space, workers, earlier, np.setdiff1d(level.rows, earlier)[1:])
    while balls.step >= objective.tuning.last_ball_step:
        level.update_bound(bound := (yield from balls.shrink()))
        if level.bound < _OUTDONE * bound and balls.rounds > _PATIENCE:
            return


class _Balls:
    def __init__(self, space: Space, workers: Workers, apart: np.ndarray, others: np.ndarray) -> None:
        """The first centres. Those kept `apart` never share a ball, as their pairs do not count."""
        self._space, self._workers, self._points = space, workers, space.geometry.points
        self._apart, self._centres = apart, self._points[np.concatenate([apart, others])]
        self._owner = np.zeros(space.size, np.int64)
        self.step, self._rounds_in_vain = _FIRST_STEP, 0
        self._squared_radius, self.rounds = math.inf, 0

    def shrink(self) -> Job[float]:
        """Do one more round, and return the best bound so far."""
        self._workers.take_over_blas()
        everyone, self.rounds = np.arange(self._space.size), self.rounds + 1
        if self._squared_radius == math.inf:
            yield from self._assign(everyone)
        squares = yield from self._squares(everyone)
        on_rim = int((squares >= _RIM * squares.max()).sum())
        rim = largest(squares, min(_MOST_ON_RIM * len(self._centres), on_rim))
        yield from self._assign(rim)
        squares[rim] = yield from self._squares(rim)
        if squares.max() < 0.998 * self._squared_radius:
            self._rounds_in_vain = 0
        elif (rounds := self._rounds_in_vain + 1) % _PATIENCE:
            self._rounds_in_vain = rounds
        else:
            self._rounds_in_vain, self.step = 0, 0.6 * self.step
        self._squared_radius = min(self._squared_radius, float(squares.max()))
        if squares[rim].any():
            yield from self._move(rim, squares[rim])
        return self._space.across(self._space.from_squared(self._squared_radius))

    def _move(self, rows: np.ndarray, squares: np.ndarray) -> Job[None]:
        weights, owners = (squares / squares.max()) ** _SHARPNESS, self._owner[rows]
        drift = np.zeros_like(self._centres)
        np.add.at(drift, owners, weights[:, None] * (self._points[rows] - self._centres[owners]))
        mass = np.bincount(owners, weights, len(drift))
        self._centres += self.step * drift / (mass + 0.3 * mass.mean())[:, None]
        yield 20 * drift.shape[1] * len(rows)

    def _squares(self, rows: np.ndarray) -> Job[np.ndarray]:
        def measure(span: slice) -> np.ndarray:
            offsets = self._points[rows[span]] - self._centres[self._owner[rows[span]]]
            return np.einsum("ij,ij->i", offsets, offsets)

        pieces = yield from self._workers.sweep(measure, len(rows), 20 + 8 * self._points.shape[1])
        return np.concatenate(pieces)

    def _assign(self, rows: np.ndarray) -> Job[None]:
        """Give each row about its nearest centre."""
        origin = self._centres.mean(axis=0)
        centres = self._centres - origin
        halves = np.einsum("ij,ij->i", centres, centres) / 2

        def assign(span: slice) -> None:
            for piece in spans(span.stop - span.start, (1 << 16) // len(centres)):
                part = rows[span][piece]
                self._owner[part] = ((self._points[part] - origin) @ centres.T - halves).argmax(axis=1)

        yield from self._workers.sweep(assign, len(rows), 50 + len(centres) * (2 + centres.shape[1] // 16))
        self._owner[self._apart] = np.arange(len(self._apart))
