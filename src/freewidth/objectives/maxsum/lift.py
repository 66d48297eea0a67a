"""A concave reformulation raised above the links between near rows, which good selections avoid anyway.

Any matrix that is concave and no smaller than the links gives a valid bound. The best one is the dual of
the doubly non-negative relaxation, in which Y stands for xxᵀ. It is approached here by the splitting method
of Oliveira, Wolkowicz and Xu (2018), in single precision. Nothing rests on that method: its answer is raised
to the links and made concave afterwards.
"""

from dataclasses import dataclass

import numpy as np

from freewidth.kernels.workers import Job, Shared
from freewidth.objectives.maxsum.bit_lift import lift_by_bits
from freewidth.objectives.maxsum.reformulation import concave_diagonal, eigenvalue_work, project
from freewidth.objectives.maxsum.relaxation import Model
from freewidth.objectives.maxsum.subproblem import Subproblem
from freewidth.quota.model import Quota

_CORNER = 3.0  # Y is bordered by this multiple of x
_PENALTY = 15.0
_DAMPING = 0.85
_LATER_STEPS = 20
_MOST_KEPT = 24


@dataclass(frozen=True)
class Lifted:
    rows: np.ndarray
    quadratic: np.ndarray
    diagonal: np.ndarray

    def applied_to(self, model: Model, rows: np.ndarray) -> Model | None:
        """A lift is valid on any subset of its rows, under any quota."""
        places = np.searchsorted(self.rows, rows).clip(max=len(self.rows) - 1)
        if (self.rows[places] != rows).any():
            return None
        if len(rows) == len(self.rows):
            return model._replace(quadratic=self.quadratic, diagonal=self.diagonal)
        quadratic = self.quadratic[places].take(places, axis=1)
        return model._replace(quadratic=quadratic, diagonal=self.diagonal[places])


class Lifts:
    """Makes one lift at a time, each from where the last one ended, and keeps one for each quota."""

    def __init__(self) -> None:
        self._last: _Splitting | None = None
        self._under_way: Shared[None] | None = None
        self._is_for_baseline = False
        self._kept: dict[int, Lifted] = {}
        self._by_bits: tuple[np.ndarray, Shared[tuple[np.ndarray, np.ndarray]]] | None = None

    def by_bits(self, core: Subproblem, model: Model, fractions: np.ndarray, cutoff: float) -> Job[Lifted]:
        """One serves every quota whose rows in doubt it holds."""
        if self._by_bits is None or not np.isin(core.rows, self._by_bits[0]).all():
            self._by_bits = core.rows, Shared(lift_by_bits(core, model, fractions, cutoff))
        rows, job = self._by_bits
        return Lifted(rows, *(yield from job.result()))

    def kept_for(self, quota: Quota) -> Lifted | None:
        return self._kept.get(id(quota))

    def carry_on_for_baseline(self) -> Job[None]:
        """Every verdict waits for OPT(0), so other searches lend their time to a lift without floors."""
        if self._under_way is not None and self._is_for_baseline:
            yield from self._under_way.result()

    def forget(self, quota: Quota) -> None:
        self._kept.pop(id(quota), None)

    def lift(self, core: Subproblem, quota: Quota, fractions: np.ndarray, is_first: bool) -> Job[Lifted]:
        """A search's first lift is the one that another search has made for the quota, if that will serve."""
        while self._under_way is not None:
            yield from self._under_way.result()
        if is_first and (kept := self.kept_for(quota)) is not None and np.isin(core.rows, kept.rows).all():
            return kept
        done: list[Lifted] = []
        self._is_for_baseline = not quota.floors.any()
        self._under_way = Shared(self._lift(core, quota, fractions, done))
        yield from self._under_way.result()
        return done[0]

    def _lift(self, core: Subproblem, quota: Quota, fractions: np.ndarray, done: list[Lifted]) -> Job[None]:
        splitting = _Splitting(core.rows, core.model(quota), core.gains, fractions)
        resumed = self._last is not None and splitting.resume(self._last)
        steps = _LATER_STEPS if resumed else core.objective.tuning.first_lift_steps
        done.append(Lifted(core.rows, *(yield from splitting.improve(steps))))
        if len(self._kept) >= _MOST_KEPT:
            self._kept.popitem()
        self._kept[id(quota)], self._last, self._under_way = done[0], splitting, None


class _Splitting:
    def __init__(self, rows: np.ndarray, model: Model, gains: np.ndarray, fractions: np.ndarray) -> None:
        self._rows, self._model, size = rows, model, len(gains)
        self._unit = float(model.links[~np.eye(size, dtype=np.bool_)].std()) or 1.0
        self._objective = np.zeros((size + 1, size + 1), np.float32)
        self._objective[1:, 1:] = (model.links / 2 + np.diag(gains - gains.mean())) / self._unit
        # Σx = need confines the bordered matrix to the face that this vector annuls.
        normal = np.concatenate(([-model.rules.need / _CORNER], np.ones(size)))
        self._normal = (normal / np.linalg.norm(normal)).astype(np.float32)
        border = np.concatenate(([_CORNER], fractions)).astype(np.float32)
        self._point = np.outer(border, border)
        self._set_fractions(self._point, fractions)
        self._dual = self._objective.copy()
        self._quota_duals = np.zeros(len(model.rules.floors))

    def resume(self, earlier: "_Splitting") -> bool:
        """Start where another run ended, if it had the same seats and nearly all the same rows."""
        _, here, there = np.intersect1d(self._rows, earlier._rows, assume_unique=True, return_indices=True)
        if earlier._model.rules.need != self._model.rules.need or len(here) < 0.98 * len(self._rows):
            return False
        here, there = np.concatenate(([0], here + 1)), np.concatenate(([0], there + 1))
        self._point[np.ix_(here, here)] = earlier._point[np.ix_(there, there)]
        self._dual[np.ix_(here, here)] += (earlier._dual - earlier._objective)[np.ix_(there, there)]
        return True

    def improve(self, steps: int) -> Job[tuple[np.ndarray, np.ndarray]]:
        """Take some more steps, and return a valid matrix and its diagonal."""
        for _ in range(steps):
            semidefinite = self._nearest_semidefinite(self._point + self._dual / _PENALTY)
            self._dual += _DAMPING * _PENALTY * (self._point - semidefinite)
            self._point = self._nearest_allowed(semidefinite + (self._objective - self._dual) / _PENALTY)
            self._dual += _DAMPING * _PENALTY * (self._point - semidefinite)
            yield eigenvalue_work(len(self._point))
        dual = self._unit * self._dual[1:, 1:].astype(np.float64)
        quadratic = np.maximum(dual + dual.T, self._model.links)
        np.fill_diagonal(quadratic, 0)
        return quadratic, concave_diagonal(quadratic, 2 * dual.diagonal())

    def _nearest_semidefinite(self, matrix: np.ndarray) -> np.ndarray:
        from scipy.linalg import eigh  # NumPy's would work in double precision

        project(matrix, self._normal)
        values, vectors = eigh(matrix.T, overwrite_a=True, check_finite=False, driver="evd")
        roots = vectors[:, values > 0] * np.sqrt(values[values > 0])
        return roots @ roots.T

    def _nearest_allowed(self, matrix: np.ndarray) -> np.ndarray:
        """No entry below zero, and the same fractions in the border and the diagonal, inside the quota."""
        rules = self._model.rules
        wanted = (matrix.diagonal()[1:] + 2 * _CORNER * matrix[0, 1:]) / (1 + 2 * _CORNER**2)
        sets, columns = rules.sets.ravel(), rules.sets.shape[1]
        for _ in range(4):
            fractions = np.clip(wanted + self._quota_duals[rules.sets].sum(axis=1), 0, 1)
            loads = np.bincount(sets, fractions.repeat(columns), len(self._quota_duals))
            give = columns * (2 + np.bincount(sets, (fractions > 0).repeat(columns), len(self._quota_duals)))
            plain_loads = loads - give * self._quota_duals
            self._quota_duals = (np.clip(plain_loads, rules.floors, rules.caps) - plain_loads) / give
        np.maximum(matrix, 0, out=matrix)
        self._set_fractions(matrix, fractions)
        return matrix

    @staticmethod
    def _set_fractions(matrix: np.ndarray, fractions: np.ndarray) -> None:
        matrix[0, 1:] = matrix[1:, 0] = _CORNER * fractions
        np.fill_diagonal(matrix, np.concatenate(([_CORNER**2], fractions)))
