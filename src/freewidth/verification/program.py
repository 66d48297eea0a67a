"""The integer programs that ask one question: does any selection under these limits beat this value?

They have no time limit and HiGHS may print, so `claims` runs them in a process of their own.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, OptimizeResult, milp

from freewidth.verification.task import Limits, Task

INFEASIBLE = 2  # the status that scipy.optimize gives it
# HiGHS stops at an absolute gap of 1e-6, so scores are stretched until that is far below our tolerance.
_SCORE_SPREAD = 1e7
_HUGE = 1e-3  # of the largest gain


class UndecidedError(Exception):
    """HiGHS gave neither a solution nor a proof that there is none."""


def is_infeasible(answer: OptimizeResult) -> bool:
    """SciPy gives a faulty model the same status."""
    return bool(answer.status == INFEASIBLE and "infeasible" in answer.message)


def quota_rows(task: Task, limits: Limits, rows: np.ndarray) -> LinearConstraint:
    """Every group's count range, and k in all, on one variable for each of `rows`."""
    groups = np.vstack([task.groups[:, rows], np.full(len(rows), task.group_count)])
    variables = np.tile(np.arange(len(rows)), len(groups))
    matrix = sparse.csr_array(
        (np.ones(groups.size), (groups.ravel(), variables)), shape=(task.group_count + 1, len(rows))
    )
    return LinearConstraint(matrix, np.append(limits.floors, task.k), np.append(limits.caps, task.k))


def choose(
    task: Task,
    limits: Limits,
    rows: np.ndarray,
    extra: Sequence[LinearConstraint] = (),
    gains: np.ndarray | None = None,
) -> np.ndarray | None:
    """A selection among `rows` that meets the limits and `extra`, the best by `gains` if those are given."""
    forced = np.isin(rows, task.included)
    if len(rows) < task.k or forced.sum() < len(task.included):
        return None
    answer = milp(
        np.zeros(len(rows)) if gains is None else -gains,
        constraints=[quota_rows(task, limits, rows), *extra],
        integrality=np.ones(len(rows)),
        bounds=Bounds(forced.astype(float), 1),
        options={"mip_rel_gap": 0.0},
    )
    if is_infeasible(answer):
        return None
    if not answer.success:
        raise UndecidedError(answer.message)
    return rows[answer.x > 0.5]


def best_by_gains(task: Task, limits: Limits) -> np.ndarray | None:
    """The selection with the largest total gain, distances aside; None if the limits cannot be met.

    HiGHS cannot see small gains beside huge ones. So once it has settled how many rows of each huge gain are
    taken, that is held, and the others are chosen again on their own scale.
    """
    rows = task.leaders
    gains, unsettled, held = task.gains_of(rows), np.ones(len(rows), bool), list[LinearConstraint]()
    while True:
        above = np.where(unsettled, gains - gains[unsettled].min(), 0)
        stretched = above * (_SCORE_SPREAD / above.max()) if above.any() else None
        chosen = choose(task, limits, rows, held, stretched)
        if chosen is None:
            return None
        taken = np.isin(rows, chosen)
        huge = unsettled & (np.abs(gains) >= _HUGE * np.abs(gains[unsettled]).max())
        unsettled &= ~huge
        if not (taken & unsettled).any():
            return chosen
        classes = np.unique(gains[huge], return_inverse=True)[1]
        members = sparse.csr_array(
            (np.ones(len(classes)), (classes, np.flatnonzero(huge))), shape=(classes.max() + 1, len(rows))
        )
        held.append(LinearConstraint(members, members @ taken.astype(float), members @ taken.astype(float)))
