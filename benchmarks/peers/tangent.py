"""Max-sum by tangent cuts on HiGHS, after Spiers, Bui and Loxton (2023).

For distances of negative type, ½xᵀDx ≤ xᵀDy − ½yᵀDy for any two selections x and y.
"""

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from benchmarks.peers.levels import TOLERANCE, Instance, closed

TIME_LIMIT = 1  # milp's status
# At weight 1, HiGHS ends many of these programs in "Solve error".
OBJECTIVE_WEIGHT = 10


class TangentCuts:
    """The variables are x and then the bound. Every level keeps the cuts of the levels before it."""

    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._cuts: dict[frozenset[int], tuple[np.ndarray, float]] = {}

    def update_bound(self, floors: np.ndarray, bound: float) -> float:
        instance = self._instance
        self._cut_at(instance.greedy(floors))
        while instance.seconds_left and not closed(instance.best(floors), bound):
            master = self._solve_master(floors)
            if master.status == TIME_LIMIT:
                break
            if not master.success:  # a peer that gave up must not be counted at its cap
                raise RuntimeError(f"HiGHS failed: {master.message}")
            bound = min(bound, -master.mip_dual_bound / OBJECTIVE_WEIGHT)
            rows = np.flatnonzero(master.x[:-1] > 0.5)
            if frozenset(rows.tolist()) in self._cuts:  # its cut is exact there, so nothing is better
                return instance.best(floors)
            self._cut_at(rows)
            self._cut_at(instance.polish(rows, floors))
        return bound

    def _cut_at(self, rows: np.ndarray) -> None:
        instance = self._instance
        instance.keep(rows)
        slope = instance.distances[rows].sum(axis=0)
        self._cuts[frozenset(rows.tolist())] = np.append(slope, -1), instance.value(rows)

    def _solve_master(self, floors: np.ndarray):
        instance = self._instance
        is_row = np.append(np.ones(len(instance.groups)), 0)
        in_group = np.append(instance.groups, -1) == np.arange(len(floors))[:, None]
        slopes, offsets = zip(*self._cuts.values(), strict=True)
        return milp(
            (is_row - 1) * OBJECTIVE_WEIGHT,
            integrality=is_row,
            bounds=Bounds(0, np.where(is_row, 1, np.inf)),
            constraints=[
                LinearConstraint(is_row, instance.k, instance.k),
                LinearConstraint(in_group.astype(float), lb=floors),
                LinearConstraint(np.array(slopes), lb=offsets),
            ],
            options={"time_limit": instance.seconds_left, "mip_rel_gap": TOLERANCE / 10},
        )
