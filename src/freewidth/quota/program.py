"""Quotas on several columns as small integer programs. Importing this loads SciPy, so import it late."""

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array, eye_array, hstack

from freewidth.quota.model import Membership, Quota

# HiGHS compares costs to about 1e-6, so gains are stretched until that is below our own tolerance.
GAIN_SPAN = 1e7
HIGHS_INFEASIBLE = 2


def any_counts(membership: Membership, quota: Quota, k: int, lowest: np.ndarray) -> np.ndarray | None:
    """Counts per cell, none below `lowest`, that make k rows and meet the quota."""
    constraints = _constraints(_incidence(membership.cell_sets, membership.set_count), quota, k)
    return _minimise(np.zeros(len(lowest)), constraints, Bounds(lowest, membership.cell_sizes))


def best_rows(
    sets: np.ndarray, quota: Quota, k: int, gains: np.ndarray, lottery: np.ndarray, forced: np.ndarray
) -> np.ndarray | None:
    """A mask of the k candidates with the best total gain; of equal totals, the lowest lottery ranks."""
    constraints = _constraints(_incidence(sets, len(quota.floors)), quota, k)
    bounds = Bounds(forced.astype(float), 1)
    behind = gains.max() - gains
    costs = behind * (GAIN_SPAN / behind.max()) if behind.any() else behind
    best = _minimise(costs, constraints, bounds)
    if best is None:
        return None
    # Rows of equal gain are one class. Holding each class's count keeps the total exactly, with no
    # tolerance involved, and leaves the lottery to say which of its rows are taken.
    values, class_of = np.unique(gains, return_inverse=True)
    taken = np.bincount(class_of, best)
    if ((taken > 0) & (taken < np.bincount(class_of))).any():
        same_total = LinearConstraint(_incidence(class_of[:, None], len(values)), taken, taken)
        drawn = _minimise(lottery.astype(float), [*constraints, same_total], bounds)
        assert drawn is not None, "the first answer meets these constraints"
        best = drawn
    return best.astype(bool)


def nearest_counts(membership: Membership, quota: Quota, k: int) -> np.ndarray:
    """The counts per set of a selection that misses the floors and caps by the fewest seats in all."""
    cells, sets = len(membership.cell_sizes), membership.set_count
    held, slack, nothing = _incidence(membership.cell_sets, sets), eye_array(sets), csr_array((sets, sets))
    is_cell = np.arange(cells + 2 * sets) < cells
    constraints = [
        LinearConstraint(hstack([held, slack, nothing]), lb=quota.floors),
        LinearConstraint(hstack([held, nothing, -slack]), ub=quota.caps),
        LinearConstraint(is_cell.astype(float), k, k),
    ]
    lowest = np.concatenate([membership.included_cells, np.zeros(2 * sets)])
    highest = np.concatenate([membership.cell_sizes, np.full(2 * sets, np.inf)])
    solution = _minimise((~is_cell).astype(float), constraints, Bounds(lowest, highest))
    assert solution is not None, "with slack on every range, any k rows will do"
    return membership.set_totals(solution[:cells])


def _incidence(sets: np.ndarray, set_count: int) -> csr_array:
    """The 0/1 matrix [sets, variables], from the sets that each variable lies in."""
    variables = np.repeat(np.arange(len(sets)), sets.shape[1])
    return csr_array((np.ones(sets.size), (sets.ravel(), variables)), shape=(set_count, len(sets)))


def _constraints(incidence: csr_array, quota: Quota, k: int) -> list[LinearConstraint]:
    return [
        LinearConstraint(incidence, quota.floors, quota.caps),
        LinearConstraint(np.ones(incidence.shape[1]), k, k),
    ]


def _minimise(costs: np.ndarray, constraints: list[LinearConstraint], bounds: Bounds) -> np.ndarray | None:
    # These programs have few rows, and presolving their many parallel columns costs more than it saves.
    options = {"mip_rel_gap": 0.0, "presolve": False}
    result = milp(costs, constraints=constraints, bounds=bounds, integrality=1, options=options)
    if result.status == HIGHS_INFEASIBLE:
        return None
    if not result.success:
        raise RuntimeError(f"HiGHS could not settle a quota: {result.message}")
    return np.rint(result.x).astype(np.int64)
