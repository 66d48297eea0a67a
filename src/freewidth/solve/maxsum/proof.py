"""Branch and bound on the rows left in doubt, with a tighter hull once the search has earned one."""

import numpy as np

from freewidth.solve.crew import Crew, Job
from freewidth.solve.engine import Goal
from freewidth.solve.frontier import Frontier
from freewidth.solve.maxsum.branching import Find, Rows, explore
from freewidth.solve.maxsum.hull import nearest_link_weights, with_largest_diagonal
from freewidth.solve.maxsum.part import Part
from freewidth.solve.maxsum.relaxation import root_rows
from freewidth.solve.problem import Problem

_NODE_BUDGET = 2_000_000
# Above this an eigenvalue problem takes too long to finish between two looks at the clock.
MOST_FOR_EIGENVALUES = 1100


def cutoff_for(problem: Problem, value: float, target: float) -> float:
    """A branch whose computed bound is at most this holds nothing above both the value and the target."""
    floor = max(value, target)
    if problem.whole:
        return float(np.floor(floor)) + 1 - max(problem.rounding, 1e-6)
    return floor + problem.slack(value) / 2


def prove(
    core: Part, goal: Goal, target: float, shares: np.ndarray, multipliers: np.ndarray, crew: Crew
) -> Job[None]:
    """Search all of the core, offering every selection that beats both the goal's best and the target."""
    model, twins, size = core.model(goal.quota), core.twins(), len(core.rows)
    cutoff = cutoff_for(core.problem, goal.value, target)

    def expand(rows: Rows) -> tuple[list[Rows], Find | None, int]:
        return explore(model, twins, rows, cutoff, max(1, _NODE_BUDGET + 20 * size * model.rules.need))

    frontier = Frontier(crew, expand, root_rows(model, core.worth, core.gains, shares, multipliers))
    spent, diagonal_due = 0, size**3 // 10 if 2 < size <= MOST_FOR_EIGENVALUES else np.inf
    while frontier:
        cutoff = cutoff_for(core.problem, goal.value, target)
        finds, work = frontier.advance()
        for find in finds:
            goal.offer(core.selection(find.items))
        spent += work
        yield work
        # Nodes keep nothing that depends on the hull, so it can change in mid-search.
        if frontier and spent > diagonal_due:
            model = model._replace(hull=with_largest_diagonal(model.hull, nearest_link_weights(core.links)))
            yield int(diagonal_due)
            diagonal_due = np.inf
