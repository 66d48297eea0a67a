"""The integer programs that ask one question: does any selection under these limits beat this value?

They have no time limit and HiGHS may print, so `claims` runs them in a process of their own.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from freewidth.verification.task import Limits, Task

INFEASIBLE = 2  # the status that scipy.optimize gives it
# HiGHS stops at an absolute gap of 1e-6, so scores are stretched until that is far below our tolerance.
_SCORE_SPREAD = 1e7


class UndecidedError(Exception):
    """HiGHS gave neither a solution nor a proof that there is none."""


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
    if answer.status == INFEASIBLE:
        return None
    if not answer.success:
        raise UndecidedError(answer.message)
    return rows[answer.x > 0.5]


def best_by_gains(task: Task, limits: Limits) -> np.ndarray | None:
    """The selection with the largest total gain, distances aside; None if the limits cannot be met."""
    rows = task.leaders
    gains = task.gains_of(rows) - task.gains_of(rows).min()
    return choose(task, limits, rows, gains=gains * (_SCORE_SPREAD / gains.max()) if gains.any() else None)
