"""The proof on the rows left in doubt. A tighter hull is worked out only when a search has run long."""

import math

import numpy as np

from freewidth.arrays import union
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.maxsum import hull
from freewidth.objectives.maxsum.lift import Lifts
from freewidth.objectives.maxsum.part import Part
from freewidth.objectives.maxsum.question import Question
from freewidth.objectives.maxsum.relaxation import Model, Relaxed, relax_root
from freewidth.objectives.maxsum.tree import MOST_FOR_A_BRANCH, Tree
from freewidth.search.engine import Proved, SearchError

# In units of one eigenvalue problem on the core.
_BEFORE_DIAGONAL, _BEFORE_LIFT = 0.25, 4.0
_LEAST_BEFORE_LIFT = 100_000_000
_WORTHWHILE = 0.6  # a lifted hull replaces the plain one if it leaves this part of the gap, or less
_MOST_LIFTS = 3


def narrowed(
    workers: Workers, part: Part, root: Relaxed, room: float, others: np.ndarray
) -> Job[tuple[Part, Relaxed]]:
    """Choose or drop each row of the part whose reduced cost leaves no choice, and add the other rows."""
    doubtful = np.abs(root.excess) < room
    rows = union(part.rows[doubtful], others)
    shares = np.zeros(len(rows))
    shares[np.searchsorted(rows, part.rows[doubtful])] = root.shares[doubtful]
    certain = np.flatnonzero(root.excess >= room)
    core = yield from Part.of(part.objective, workers, part.selection(certain), rows, part.shift)
    return core, root._replace(shares=shares)


def prove(workers: Workers, question: Question, core: Part, root: Relaxed, lifts: Lifts) -> Job[Proved]:
    """Answer the question, given that every better selection lies in the core."""
    quota = question.level.quota
    model, kept = core.model(quota), lifts.kept_for(quota)
    if model.rules.need < 0:
        return question.answered
    lifted = None if kept is None or not len(core.rows) else kept.applied_to(model, core.rows)
    while lifted is None and (size := len(core.rows)) > MOST_FOR_A_BRANCH and 0 < model.rules.need < size:
        tree = Tree(workers, question, core, model, root.shares, root.prices)
        if (yield from tree.search(_BEFORE_DIAGONAL * hull.eigenvalue_work(size))):
            return question.answered
        diagonal = yield from hull.larger_diagonal_by_trial(model.hull, model.diagonal)
        model = model._replace(diagonal=diagonal)
        root = yield from _relax(question, core, model, root)
        room = root.bound - question.cutoff
        if room <= 0:
            return question.answered
        if np.count_nonzero(np.abs(root.excess) < room) > 0.8 * size:
            break
        wider = core.rows
        core, root = yield from narrowed(workers, core, root, room, core.rows[:0])
        model = core.model(quota)._replace(diagonal=diagonal[np.searchsorted(wider, core.rows)])
        if model.rules.need < 0:
            return question.answered
    return (yield from _search_and_lift(workers, question, core, lifted or model, root, lifts))


def _search_and_lift(
    workers: Workers, question: Question, core: Part, model: Model, root: Relaxed, lifts: Lifts
) -> Job[Proved]:
    tree, size = Tree(workers, question, core, model, root.shares, root.prices), len(core.rows)
    # A probe is soon given up, so it uses the lifted hull of its level's proof and makes none.
    if question.target == -math.inf and 0 < model.rules.need < size <= hull.MOST_FOR_EIGENVALUES:
        budget = _LEAST_BEFORE_LIFT + _BEFORE_LIFT * hull.eigenvalue_work(size)
        for _ in range(_MOST_LIFTS):
            if (yield from tree.search(budget)):
                return question.answered
            diagonal = hull.larger_diagonal(model.hull, model.diagonal)
            before = yield from _relax(question, core, model._replace(diagonal=diagonal), root)
            raised = yield from lifts.lift(core, question.level.quota, before.shares)
            lifted = raised.applied_to(model, core.rows)
            assert lifted is not None
            root = yield from _relax(question, core, lifted, before)
            if root.bound - question.cutoff > _WORTHWHILE * (before.bound - question.cutoff):
                if model.hull is model.links:
                    lifts.forget(question.level.quota)
                break
            model, budget = lifted, 10 * budget
            tree = Tree(workers, question, core, model, root.shares, root.prices)
    if not (yield from tree.search(math.inf)):
        raise SearchError("A search without a budget left branches open.")
    return question.answered


def _relax(question: Question, core: Part, model: Model, earlier: Relaxed) -> Job[Relaxed]:
    root = yield from relax_root(model, core.worth, core.gains, earlier.shares, question.cutoff)
    question.record(root.bound)
    return root
