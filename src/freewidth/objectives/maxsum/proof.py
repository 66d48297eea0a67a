"""The proof on the rows left in doubt. The bound is tightened only when a search has run long."""

import math

import numpy as np

from freewidth.arrays import union
from freewidth.geometry.distance import JACCARD
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.maxsum import reformulation
from freewidth.objectives.maxsum.cutoff import Cutoff
from freewidth.objectives.maxsum.lift import Lifts
from freewidth.objectives.maxsum.relaxation import Model, Relaxed, relax_root
from freewidth.objectives.maxsum.subproblem import Subproblem
from freewidth.objectives.maxsum.tree import Tree
from freewidth.search.engine import Proved, SearchError

_MOST_LIFTS = 3


def narrowed(
    workers: Workers, wider: Subproblem, root: Relaxed, room: float, others: np.ndarray
) -> Job[tuple[Subproblem, Relaxed]]:
    """Choose or drop each row whose reduced cost leaves no choice, and add the other rows."""
    doubtful = np.abs(root.reduced_costs) < room
    rows = union(wider.rows[doubtful], others)
    fractions = np.zeros(len(rows))
    fractions[np.searchsorted(rows, wider.rows[doubtful])] = root.fractions[doubtful]
    certain = np.flatnonzero(root.reduced_costs >= room)
    core = yield from Subproblem.of(
        wider.objective, workers, wider.selection(certain), rows, wider.shift, wider
    )
    return core, root._replace(fractions=fractions)


def prove(workers: Workers, cutoff: Cutoff, core: Subproblem, root: Relaxed, lifts: Lifts) -> Job[Proved]:
    """Search above the cutoff, given that every better selection lies in the core."""
    quota, tuning = cutoff.level.quota, core.objective.tuning
    model, kept = core.model(quota), lifts.kept_for(quota)
    if model.rules.need < 0:
        return cutoff.proved
    lifted = None if kept is None or not len(core.rows) else kept.applied_to(model, core.rows)
    if (
        lifted is None
        and core.objective.space.geometry.kind == JACCARD
        and 0 < model.rules.need < len(core.rows)
    ):
        if (
            yield from Tree(workers, cutoff, core, model, root.fractions, root.duals).search(
                tuning.before_bit_lift
            )
        ):
            return cutoff.proved
        lifted, root = yield from _with_bit_lift(workers, cutoff, core, model, root, lifts)
    most = tuning.most_for_a_branch
    while lifted is None and (size := len(core.rows)) > most and 0 < model.rules.need < size:
        tree = Tree(workers, cutoff, core, model, root.fractions, root.duals)
        budget = tuning.before_diagonal * reformulation.eigenvalue_work(size)
        # The squares gain nothing from a larger diagonal, so their search is given longer.
        if (yield from _search(tree, budget, lifts)) or (
            tree.uses_squares and (yield from _search(tree, 3 * budget, lifts))
        ):
            return cutoff.proved
        diagonal = yield from reformulation.larger_diagonal_by_trial(model.quadratic, model.diagonal)
        model = model._replace(diagonal=diagonal)
        root = yield from _relax(cutoff, core, model, root)
        room = root.bound - cutoff.value
        if room <= 0:
            return cutoff.proved
        if np.count_nonzero(np.abs(root.reduced_costs) < room) > 0.8 * size:
            break
        wider = core.rows
        core, root = yield from narrowed(workers, core, root, room, core.rows[:0])
        model = core.model(quota)._replace(diagonal=diagonal[np.searchsorted(wider, core.rows)])
        if model.rules.need < 0:
            return cutoff.proved
    return (yield from _search_and_lift(workers, cutoff, core, lifted or model, root, lifts))


def _with_bit_lift(
    workers: Workers, cutoff: Cutoff, core: Subproblem, model: Model, root: Relaxed, lifts: Lifts
) -> Job[tuple[Model | None, Relaxed]]:
    """The lifted model, if it lowers the bound."""
    workers.take_over_blas()
    raised = yield from lifts.by_bits(core, model, root.fractions, cutoff.value)
    lifted = raised.applied_to(model, core.rows)
    assert lifted is not None
    after = yield from _relax(cutoff, core, lifted, root)
    is_better = after.bound - cutoff.value <= core.objective.tuning.worthwhile_bits * (
        root.bound - cutoff.value
    )
    return (lifted, after) if is_better else (None, root)


def _search_and_lift(
    workers: Workers, cutoff: Cutoff, core: Subproblem, model: Model, root: Relaxed, lifts: Lifts
) -> Job[Proved]:
    tree, size = Tree(workers, cutoff, core, model, root.fractions, root.duals), len(core.rows)
    tuning = core.objective.tuning
    if 0 < model.rules.need < size <= reformulation.MOST_FOR_EIGENVALUES:
        budget = tuning.least_before_lift + tuning.before_lift * reformulation.eigenvalue_work(size)
        for _ in range(_MOST_LIFTS):
            if (yield from _search(tree, budget, lifts)):
                return cutoff.proved
            diagonal = reformulation.larger_diagonal(model.quadratic, model.diagonal)
            before = yield from _relax(cutoff, core, model._replace(diagonal=diagonal), root)
            raised = yield from lifts.lift(
                core, cutoff.level.quota, before.fractions, model.quadratic is model.links
            )
            lifted = raised.applied_to(model, core.rows)
            assert lifted is not None
            root = yield from _relax(cutoff, core, lifted, before)
            if root.bound - cutoff.value > tuning.worthwhile * (before.bound - cutoff.value):
                if model.quadratic is model.links:
                    lifts.forget(cutoff.level.quota)
                break
            model, budget = lifted, 10 * budget
            tree = Tree(workers, cutoff, core, model, root.fractions, root.duals)
    if not (yield from tree.search(math.inf)):
        raise SearchError("A search without a budget left branches open.")
    return cutoff.proved


def _search(tree: Tree, budget: float, lifts: Lifts) -> Job[bool]:
    for work in tree.search(budget):
        yield work
        yield from lifts.carry_on_for_baseline()
    return (yield from tree.search(0))


def _relax(cutoff: Cutoff, core: Subproblem, model: Model, earlier: Relaxed) -> Job[Relaxed]:
    root = yield from relax_root(
        model, core.worth, core.gains, earlier.fractions, earlier.duals, cutoff.value
    )
    cutoff.record(root.bound)
    return root
