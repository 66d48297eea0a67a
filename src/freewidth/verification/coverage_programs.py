"""k-centre as set cover, and k-medoids by Benders cuts. Both add rows only as an answer shows the need."""

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from freewidth.verification.program import UndecidedError, choose, is_infeasible, quota_rows
from freewidth.verification.task import Limits, Task

_ROWS_A_ROUND = 8
# The total to beat is stretched to this size, so that HiGHS's absolute tolerances lie far below our own.
_TOTAL = 1e6
_SLACK = 1e-6  # in those units, for each client


def beat_kcenter(task: Task, distances: np.ndarray, limits: Limits, radius: float) -> np.ndarray | None:
    """A selection with every client nearer than `radius`, or None. `distances` is [clients, candidates]."""
    covers, needed, everyone = distances < radius, [0], np.arange(task.size)
    while True:
        rows = choose(
            task, limits, everyone, [LinearConstraint(sparse.csr_array(covers[needed]).astype(float), 1)]
        )
        if rows is None:
            return None
        nearest = distances[:, rows].min(axis=1)
        if nearest.max() < radius:
            return rows
        for _ in range(_ROWS_A_ROUND):  # missed clients that share no candidate
            if nearest[client := int(nearest.argmax())] >= radius:
                needed.append(client)
                nearest[client] = nearest[covers[:, covers[client]].any(axis=1)] = -np.inf


def beat_kmedoids(task: Task, costs: np.ndarray, limits: Limits, total: float) -> np.ndarray | None:
    """A selection whose clients' least costs sum to less than `total`, or None.

    For any level D, a client pays at least D − Σ (D − cost)⁺ · picked. These cuts only understate, so no
    selection is cheaper than the program's optimum (Duran-Mateluna, Ales and Elloumi, 2023).
    """
    if total <= 0:
        return None
    # A client that pays more than the total rules a selection out, however much more it is.
    costs = np.minimum(costs, 2 * total) * (_TOTAL / total)
    clients, size = costs.shape
    order = costs.argsort(axis=1)
    quota = quota_rows(task, limits, np.arange(size))
    counts = LinearConstraint(
        sparse.hstack([quota.A, sparse.csr_array((len(quota.lb), clients))]), quota.lb, quota.ub
    )
    is_pick = np.arange(size + clients) < size
    bounds = Bounds(
        np.isin(np.arange(size + clients), task.included).astype(float), np.where(is_pick, 1, np.inf)
    )
    cuts: list[LinearConstraint] = []
    picked, paid, whole = np.full(size, task.k / size), np.zeros(clients), False
    while True:
        # The best cut has the level at which the client's cheapest candidates add up to one pick.
        enough = (picked[order].cumsum(axis=1) >= 1 - 1e-9).argmax(axis=1)
        levels = costs[np.arange(clients), order[np.arange(clients), enough]]
        savings = np.maximum(levels[:, None] - costs, 0)
        short = np.flatnonzero(levels - savings @ picked > paid + _SLACK)
        if len(short):
            rows = sparse.hstack(
                [sparse.csr_array(savings[short]), sparse.eye_array(clients, format="csr")[short]]
            )
            cuts.append(LinearConstraint(rows, levels[short], np.inf))
        elif whole:
            raise UndecidedError("a selection lies within its tolerance of the value")
        whole = whole or not len(short)  # the linear program comes first, as its cuts are cheap
        answer = milp(
            (~is_pick).astype(float),
            constraints=[counts, *cuts],
            bounds=bounds,
            integrality=is_pick * whole,
            options={"mip_rel_gap": 0.0},
        )
        if is_infeasible(answer) or (answer.success and answer.fun >= _TOTAL):
            return None
        if not answer.success:
            raise UndecidedError(answer.message)
        picked, paid = answer.x[:size].round() if whole else answer.x[:size], answer.x[size:]
        if whole and costs[:, picked > 0].min(axis=1).sum() < _TOTAL:
            return np.flatnonzero(picked)
