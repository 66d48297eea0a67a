"""Max-sum by tangent cuts (Spiers, Bui and Loxton, 2023).

Adding a constant to the diagonal of the distance matrix shifts every selection's value alike, and a low
enough one makes the value concave on Σx = k. A tangent plane then lies above every selection, so a
selection that beats a value must reach that value on every tangent.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.linalg import eigvalsh
from scipy.optimize import LinearConstraint, linprog

from freewidth.verification.program import UndecidedError, choose, is_infeasible, quota_rows
from freewidth.verification.task import Limits, Task

# In units of the largest term. Every cut is loosened by this much, so HiGHS's own tolerances
# can only let a selection through to the exact comparison, never hide one from it.
_SLACK = 1e-5
_RELAXATION_ROUNDS = 60
_RELAXATION_GAP = 1e-5
_CANDIDATES_PER_SOLVE = 2_000


def beat_maxsum(task: Task, distances: np.ndarray, limits: Limits, value: float) -> np.ndarray | None:
    """A selection worth more than `value`, or None if there is none. `distances` are already weighted."""
    rows = np.arange(task.size)
    while True:
        tangents = _Tangents(task, distances, rows)
        promising = _promising(task, limits, rows, tangents, value)
        if promising.sum() < task.k:
            return None
        if promising.all():
            break
        rows = rows[promising]
    near_misses: list[np.ndarray] = []  # ruled out by name, since a tangent may not cut them off
    while True:
        cuts = [tangents.reaching(value)]
        if near_misses:
            cuts.append(LinearConstraint(np.array(near_misses), -np.inf, task.k - 1))
        chosen = choose(task, limits, rows, cuts)
        if chosen is None:
            return None
        # Each solve starts from nothing, so the candidates that lie a swap away are dealt with first.
        waiting = [np.isin(rows, chosen)]
        seen = {waiting[0].tobytes()}
        for number, point in enumerate(waiting):
            if number and not tangents.let_through(point, value):
                continue
            if task.value(rows[point]) > value:
                return rows[point]
            tangents.cut_off(point.astype(float), value)
            if not number or tangents.let_through(point, value):
                near_misses.append(point.astype(float))
            for other in _swaps(task, limits, rows, point, tangents, value):
                if len(waiting) < _CANDIDATES_PER_SOLVE and other.tobytes() not in seen:
                    seen.add(other.tobytes())
                    waiting.append(other)


def _swaps(
    task: Task, limits: Limits, rows: np.ndarray, point: np.ndarray, tangents: "_Tangents", value: float
) -> Iterator[np.ndarray]:
    """The selections one swap from `point` that meet the limits and reach `value` on every tangent."""
    cuts = tangents.reaching(value)
    room = cuts.A @ point - cuts.lb
    for leaving in np.flatnonzero(point & ~np.isin(rows, task.included)):
        reach = ((room - cuts.A[:, leaving])[:, None] + cuts.A >= 0).all(axis=0)
        for entering in np.flatnonzero(reach & ~point):
            other = point.copy()
            other[[leaving, entering]] = False, True
            if limits.admit(task.counts(rows[other])):
                yield other


class _Tangents:
    """Planes `slopes @ x + heights` above the value of every selection among `rows`, divided by `unit`."""

    def __init__(self, task: Task, distances: np.ndarray, rows: np.ndarray) -> None:
        pairs, gains = distances[np.ix_(rows, rows)], task.gains_of(rows)
        self.unit = max(float(pairs.max()), float(np.ptp(gains))) or 1.0
        pairs /= self.unit
        shift = _largest_curvature(pairs) + 1e-10 * len(rows)
        self._quadratic = pairs - shift * np.eye(len(rows))
        self._linear = (gains - gains.min()) / self.unit
        self._constant = task.k * (shift / 2 + gains.min() / self.unit)
        self.slopes = np.empty((0, len(rows)))
        self.heights = np.empty(0)
        self.peak = np.full(len(rows), task.k / len(rows))  # the best point of the relaxation so far

    def add(self, point: np.ndarray) -> None:
        pull = self._quadratic @ point
        self.slopes = np.vstack([self.slopes, pull + self._linear])
        self.heights = np.append(self.heights, self._constant - pull @ point / 2)

    def best_between(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        step = end - start
        pull = self._quadratic @ step
        rise, bend = pull @ start + self._linear @ step, -(pull @ step)
        return start + step * (np.clip(rise / bend, 0, 1) if bend > 0 else 1.0)

    def worth(self, point: np.ndarray) -> float:
        return float(point @ self._quadratic @ point / 2 + self._linear @ point + self._constant)

    def cut_off(self, point: np.ndarray, value: float) -> None:
        """Add the tangent where the way from the peak to `point` falls to `value`. It touches the region
        that is worth more, so it cuts deeper than the tangent at `point` (Veinott's supporting plane)."""
        target, step = value / self.unit - 2 * _SLACK, point - self.peak
        above, bend = self.worth(self.peak) - target, -(step @ self._quadratic @ step)
        if above > 0 and bend > 0 and self.worth(point) < target:
            rise = step @ (self._quadratic @ self.peak + self._linear)
            point = self.peak + step * (rise + np.sqrt(rise**2 + 2 * bend * above)) / bend
        self.add(point)

    def let_through(self, point: np.ndarray, value: float) -> bool:
        return bool((self.slopes @ point + self.heights >= value / self.unit - _SLACK).all())

    def reaching(self, value: float) -> LinearConstraint:
        return LinearConstraint(self.slopes, value / self.unit - self.heights - _SLACK, np.inf)


def _largest_curvature(pairs: np.ndarray) -> float:
    """The largest eigenvalue of the matrix over directions that sum to zero."""
    means = pairs.mean(axis=0)
    # The last term sends the direction of all ones, which no step takes, to the bottom of the spectrum.
    centred = pairs - means - means[:, None] + means.mean() - 1.0
    return float(eigvalsh(centred, subset_by_index=[len(pairs) - 1] * 2)[0])


def _promising(task: Task, limits: Limits, rows: np.ndarray, tangents: _Tangents, value: float) -> np.ndarray:
    """Which rows may lie in a selection worth more than `value`, by the reduced costs of the linear
    relaxation. Adds the tangents that it finds on the way."""
    quota = quota_rows(task, limits, rows)
    counts = sparse.hstack([sparse.vstack([quota.A, -quota.A]), np.zeros((2 * len(quota.lb), 1))])
    forced = np.isin(rows, task.included)
    bounds = [*((float(low), 1.0) for low in forced), (None, None)]
    target = value / tangents.unit - _SLACK
    promising = np.ones(len(rows), bool)
    tangents.add(tangents.peak)
    for round_number in range(_RELAXATION_ROUNDS):
        planes = np.column_stack([-tangents.slopes, np.ones(len(tangents.heights))])
        relaxed = linprog(
            np.append(np.zeros(len(rows)), -1.0),
            A_ub=sparse.vstack([counts, planes]),
            b_ub=np.concatenate([quota.ub, -quota.lb, tangents.heights]),
            bounds=bounds,
        )
        if is_infeasible(relaxed) or (relaxed.success and -relaxed.fun < target):
            return np.zeros(len(rows), bool)
        if not relaxed.success:
            raise UndecidedError(relaxed.message)
        bound, point = -relaxed.fun, relaxed.x[:-1]
        promising &= forced | (bound - relaxed.lower.marginals[:-1] >= target)
        if promising.sum() <= len(rows) / 2:
            break  # Fewer rows allow a tighter diagonal, so it pays to start again on them.
        tangents.peak = tangents.best_between(tangents.peak, point) if round_number else point
        tangents.add(tangents.peak)
        if bound - tangents.worth(tangents.peak) <= _RELAXATION_GAP * abs(bound):
            break
        tangents.add(point)
    return promising
