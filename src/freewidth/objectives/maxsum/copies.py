"""No selection can use more than k copies of one row, and tables of categories hold thousands."""

import numpy as np

from freewidth.arrays import spans
from freewidth.kernels.workers import Job
from freewidth.objectives.maxsum.objective import MaxSum

_MOST_SORTED = 2_000_000


def first_copies(matrix: np.ndarray, alike: np.ndarray) -> np.ndarray:
    """For each row, the first that is flagged as `alike` if the two are equal throughout, or else itself."""
    firsts = alike.argmax(axis=1)
    for row in np.flatnonzero(firsts != np.arange(len(firsts))):
        if (matrix[row] != matrix[firsts[row]]).any():
            firsts[row] = row
    return firsts


def without_surplus_copies(objective: MaxSum, rows: np.ndarray, marks: np.ndarray) -> Job[np.ndarray]:
    """Drop each row that follows k exact copies in its cell. Copies are looked for among equal `marks`."""
    if len(rows) > _MOST_SORTED:
        return rows
    k, geometry, cell_of = objective.k, objective.space.geometry, objective.membership.cell_of
    order = np.lexsort((marks, cell_of[rows]))
    rows, marks = rows[order], marks[order]
    yield 100 * len(rows)
    repeats = np.zeros(len(rows), np.bool_)  # whether a row is a copy of the one before
    suspects = np.flatnonzero(marks[1:] == marks[:-1]) + 1
    traits = [cell_of[:, None], geometry.points, geometry.words]
    traits += [] if objective.gains is None else [objective.gains[:, None]]
    for span in spans(len(suspects), (1 << 20) // geometry.columns):
        here, before = rows[suspects[span]], rows[suspects[span] - 1]
        equal = [(trait[here] == trait[before]).all(axis=1) for trait in traits]
        repeats[suspects[span]] = np.all(equal, axis=0)
        yield 10 << 20
    places = np.arange(len(rows))
    return rows[places - np.maximum.accumulate(np.where(repeats, 0, places)) < k]
