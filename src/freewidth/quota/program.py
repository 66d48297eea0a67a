"""Quotas on several columns as small integer programs. Importing this loads SciPy, so import it late."""

import math
from functools import partial

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, OptimizeResult, linprog, milp
from scipy.sparse import csr_array, eye_array, hstack, vstack

from freewidth.arrays import order_by
from freewidth.deadline import Deadline
from freewidth.quota.highs import in_time
from freewidth.quota.model import USUAL_PICK, Membership, PickTuning, Quota

# HiGHS compares costs to about 1e-6, so gains are stretched until that is below our own tolerance.
GAIN_SPAN = 1e7
RESOLVED_SHARE = 1e-3  # gains down to this share of the largest are told apart well enough in one solve
HIGHS_INFEASIBLE = 2
WHOLE = 1e-9
MOST_ROWS_FOR_SIMPLEX = 2000
BOUND_ROUNDING = 1e-14  # as a share of the terms of a Lagrangian bound


class Unresolved(RuntimeError):
    """A program turns on differences that are smaller than HiGHS can tell."""


class Infeasible(Unresolved):
    """A linear program has no solution."""


def any_counts(
    membership: Membership, quota: Quota, k: int, lowest: np.ndarray, deadline: Deadline
) -> np.ndarray | None:
    """Counts per cell, none below `lowest`, that make k rows and meet the quota."""
    constraints = _constraints(incidence_of(membership.cell_sets, membership.set_count), quota, k)
    return minimise(np.zeros(len(lowest)), constraints, Bounds(lowest, membership.cell_sizes), deadline)


def best_rows(
    sets: np.ndarray,
    quota: Quota,
    k: int,
    cells: np.ndarray,
    gains: np.ndarray,
    lottery: np.ndarray | None,
    deadline: Deadline,
    tuning: PickTuning = USUAL_PICK,
) -> np.ndarray | None:
    """A mask of the k candidates with the best total gain; of equal gains, the lowest lottery ranks.

    Candidates lie in `sets` and `cells`, and come in order of gain, then of lottery rank.
    """
    best = _cheapest(sets, quota, k, cells, _costs(gains), deadline, tuning)
    if best is None:
        return None
    # Rows of equal gain are one class. Holding a class's count keeps its part of the total exactly, with no
    # tolerance involved.
    class_of = np.cumsum(np.diff(gains, prepend=gains[0]) != 0)
    # Large gains hide the differences between small ones from HiGHS. So their classes are held, and the
    # smaller rows are chosen again as one class, at their own scale.
    smaller = np.ones(len(gains), bool)
    while True:
        smaller &= np.abs(gains) < RESOLVED_SHARE * np.abs(gains[smaller]).max()
        if not best[smaller].any() or not np.ptp(gains[smaller]):
            break
        costs = np.zeros(len(gains))
        costs[smaller] = _costs(gains[smaller])
        _choose_again(
            best, sets, quota, cells, np.where(smaller, class_of[-1] + 1, class_of), costs, deadline, tuning
        )
    if lottery is not None:
        costs = lottery / lottery.max(initial=1) * GAIN_SPAN  # tickets are too large for HiGHS
        _choose_again(best, sets, quota, cells, class_of, costs, deadline, tuning)
    return best


def _costs(gains: np.ndarray) -> np.ndarray:
    """How far each of these descending gains lies behind the first, stretched."""
    behind = gains[0] - gains
    return behind / behind[-1] * GAIN_SPAN if behind[-1] else behind


def _choose_again(
    best: np.ndarray,
    sets: np.ndarray,
    quota: Quota,
    cells: np.ndarray,
    class_of: np.ndarray,
    costs: np.ndarray,
    deadline: Deadline,
    tuning: PickTuning,
) -> None:
    """Change `best` to the cheapest rows under the quota that take as many from each class as it does."""
    taken, set_count = np.bincount(class_of, best), len(quota.floors)
    movable = ((taken > 0) & (taken < np.bincount(class_of)))[class_of]
    if not movable.any():
        return
    classes, place = np.unique(class_of[movable], return_inverse=True)
    held = np.bincount(sets[best & ~movable].ravel(), minlength=set_count)
    rest = Quota(np.append(quota.floors - held, taken[classes]), np.append(quota.caps - held, taken[classes]))
    sets_and_class = np.column_stack([sets[movable], set_count + place])
    chains = place * (int(cells.max()) + 1) + cells[movable]
    chosen = _cheapest(
        sets_and_class, rest, int(taken[classes].sum()), chains, costs[movable], deadline, tuning
    )
    if chosen is None:
        raise RuntimeError("HiGHS called a quota infeasible that a known selection meets")
    best[movable] = chosen


def _cheapest(
    sets: np.ndarray,
    quota: Quota,
    k: int,
    chains: np.ndarray,
    costs: np.ndarray,
    deadline: Deadline,
    tuning: PickTuning,
) -> np.ndarray | None:
    """A mask of the k cheapest rows under the quota. A chain's rows share their sets, cheapest first."""
    order = order_by(chains, int(chains.max()) + 1)
    chains, costs, index = chains[order], costs[order], np.arange(len(order))
    # Rows of one chain and one cost are one variable.
    starts_chain = np.diff(chains, prepend=-1) != 0
    starts = starts_chain | (np.diff(costs, prepend=0) != 0)
    first, variable_of = np.flatnonzero(starts), np.cumsum(starts) - 1
    sets, costs, sizes = sets[order[first]], costs[first], np.bincount(variable_of)
    if len(first) <= tuning.solved_whole:
        counts = minimise(
            costs, _constraints(incidence_of(sets, len(quota.floors)), quota, k), Bounds(0, sizes), deadline
        )
    elif (relaxation := _by_runs(sets, quota, k, starts_chain[first], costs, sizes, deadline)) is None:
        return None
    elif np.abs(relaxation[0] - np.rint(relaxation[0])).max() < WHOLE:
        counts = np.rint(relaxation[0])
    else:
        counts = _by_core(sets, quota, k, costs, sizes, relaxation[1], deadline, tuning)
    if counts is None:
        return None
    chosen = np.zeros(len(order), bool)
    chosen[order] = index - first[variable_of] < counts[variable_of]
    return chosen


def _by_runs(
    sets: np.ndarray,
    quota: Quota,
    k: int,
    starts_chain: np.ndarray,
    costs: np.ndarray,
    sizes: np.ndarray,
    deadline: Deadline,
) -> tuple[np.ndarray, np.ndarray] | None:
    """The linear relaxation's counts, and its duals for the sets and for k; None if it is infeasible.

    A run of a chain's variables is one variable at the price of its first, which can only understate. So an
    answer that takes no dearer row is optimal, and otherwise the runs that were underpriced are split.
    """
    index, before = np.arange(len(costs)), np.cumsum(sizes) - sizes
    place = index - np.maximum.accumulate(index * starts_chain)
    starts_run = place & (place - 1) == 0
    low, high = np.append(quota.floors, k), np.append(quota.caps, k)
    while True:
        first, run_of = np.flatnonzero(starts_run), np.cumsum(starts_run) - 1
        matrix = vstack([incidence_of(sets[first], len(quota.floors)), np.ones((1, len(first)))])
        bounds = Bounds(0, np.add.reduceat(sizes, first))
        try:
            taken, duals = relaxed(costs[first], LinearConstraint(matrix, low, high), bounds, deadline)
        except Infeasible:
            return None
        counts = np.clip((taken + before[first])[run_of] - before, 0, sizes)
        if not len(underpriced := run_of[(counts > WHOLE) & ~starts_run]):
            return counts, duals
        starts_run |= np.isin(run_of, underpriced, kind="table")


def _by_core(
    sets: np.ndarray,
    quota: Quota,
    k: int,
    costs: np.ndarray,
    sizes: np.ndarray,
    duals: np.ndarray,
    deadline: Deadline,
    tuning: PickTuning,
) -> np.ndarray | None:
    """The cheapest whole counts, sought among the variables whose reduced cost is nearest to zero.

    Under any duals, a selection costs more than their Lagrangian bound by at least the reduced cost of each
    row that it wrongly takes or leaves. So no variable beyond a known selection's excess needs to move.
    """
    prices, reduced = duals[:-1], costs - duals[:-1][sets].sum(axis=1) - duals[-1]
    distance, usual = np.abs(reduced), np.where(reduced < 0, sizes, 0)
    bound = reduced @ usual + prices @ np.where(prices > 0, quota.floors, quota.caps) + duals[-1] * k
    count, excess = math.ceil(tuning.first_core * len(prices)), np.inf
    while True:
        reach = min(excess, np.partition(distance, count)[count] if count < len(costs) else np.inf)
        core, counts = distance <= reach, np.where(distance <= reach, 0, usual)
        taken = np.flatnonzero(counts)
        held = incidence_of(sets[taken], len(prices)) @ counts[taken]
        rest, left = Quota(quota.floors - held, quota.caps - held), k - int(counts.sum())
        constraints = _constraints(incidence_of(sets[core], len(prices)), rest, left)
        found = minimise(costs[core] - duals[-1], constraints, Bounds(0, sizes[core]), deadline)
        if found is not None:
            counts[core] = found
            excess = costs @ counts - bound + BOUND_ROUNDING * k * (GAIN_SPAN + np.abs(duals).max())
        if excess <= distance[~core].min(initial=np.inf):
            return None if found is None else counts
        count *= 4


def nearest_counts(membership: Membership, quota: Quota, k: int, deadline: Deadline) -> np.ndarray:
    """The counts per set of a selection that misses the floors and caps by the fewest seats in all."""
    cells, sets = len(membership.cell_sizes), membership.set_count
    held, slack, nothing = incidence_of(membership.cell_sets, sets), eye_array(sets), csr_array((sets, sets))
    is_cell = np.arange(cells + 2 * sets) < cells
    constraints = [
        LinearConstraint(hstack([held, slack, nothing]), lb=quota.floors),
        LinearConstraint(hstack([held, nothing, -slack]), ub=quota.caps),
        LinearConstraint(is_cell.astype(float), k, k),
    ]
    lowest = np.concatenate([membership.included_cells, np.zeros(2 * sets)])
    highest = np.concatenate([membership.cell_sizes, np.full(2 * sets, np.inf)])
    solution = minimise((~is_cell).astype(float), constraints, Bounds(lowest, highest), deadline)
    assert solution is not None, "with slack on every range, any k rows will do"
    return membership.set_totals(solution[:cells])


def incidence_of(sets: np.ndarray, set_count: int) -> csr_array:
    """The 0/1 matrix [sets, variables], from the sets that each variable lies in."""
    variables = np.repeat(np.arange(len(sets)), sets.shape[1])
    return csr_array((np.ones(sets.size), (sets.ravel(), variables)), shape=(set_count, len(sets)))


def _constraints(incidence: csr_array, quota: Quota, k: int) -> list[LinearConstraint]:
    return [
        LinearConstraint(incidence, quota.floors, quota.caps),
        LinearConstraint(np.ones(incidence.shape[1]), k, k),
    ]


def minimise(
    costs: np.ndarray,
    constraints: list[LinearConstraint],
    bounds: Bounds,
    deadline: Deadline,
    gap: float = 0.0,
) -> np.ndarray | None:
    """The cheapest whole solution, or one within a relative gap of it; None if there is none."""
    # The linear relaxation is far quicker, and with two columns it is a flow, whose vertices are whole.
    for integrality in (0, 1):
        result = in_time(
            partial(milp, costs, constraints=constraints, bounds=bounds, integrality=integrality),
            len(costs),
            deadline,
            gap,
        )
        if _is_infeasible(result):
            return None
        if result.success and (integrality or np.abs(result.x - np.rint(result.x)).max() < WHOLE):
            return np.rint(result.x).astype(np.int64)
    raise Unresolved(f"HiGHS could not settle a quota: {result.message}")


def relaxed(
    costs: np.ndarray, constraints: LinearConstraint, bounds: Bounds, deadline: Deadline
) -> tuple[np.ndarray, np.ndarray]:
    """The optimum of a linear program, and what raising each constraint's limits would add to it."""
    matrix, low, high = csr_array(constraints.A), constraints.lb, constraints.ub
    equal = np.flatnonzero(low == high)
    upper, lower = (np.flatnonzero((low != high) & np.isfinite(limit)) for limit in (high, low))
    program = partial(
        linprog,
        costs,
        vstack([matrix[upper], -matrix[lower]]),
        np.append(high[upper], -low[lower]),
        matrix[equal],
        low[equal],
        np.column_stack([bounds.lb, bounds.ub]),
        "highs-ipm" if len(low) > MOST_ROWS_FOR_SIMPLEX else "highs",
    )
    result = in_time(program, len(costs), deadline)
    if _is_infeasible(result):
        raise Infeasible
    if not result.success:
        raise Unresolved(f"HiGHS could not settle a linear program: {result.message}")
    duals = np.zeros(len(low))
    duals[equal], duals[upper] = result.eqlin.marginals, result.ineqlin.marginals[: len(upper)]
    duals[lower] -= result.ineqlin.marginals[len(upper) :]
    return result.x, duals


def _is_infeasible(result: OptimizeResult) -> bool:
    """SciPy gives a faulty model the same status."""
    return result.status == HIGHS_INFEASIBLE and "infeasible" in result.message.lower()
