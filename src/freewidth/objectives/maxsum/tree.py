"""The search tree on one core. A branch that takes long earns a larger diagonal of its own."""

from dataclasses import dataclass, replace

import numpy as np

from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.maxsum import hull
from freewidth.objectives.maxsum.branching import Find, Stack, explore
from freewidth.objectives.maxsum.part import Part
from freewidth.objectives.maxsum.question import Question
from freewidth.objectives.maxsum.relaxation import Model, free_items, root_rows
from freewidth.search.frontier import Frontier

_BRANCH_BUDGET = 1_500_000
# A branch is searched for this many times the work of finding a diagonal before that is done.
_PATIENCE = 1.0
_SHRINKAGE = 0.8  # it is done again only for a branch with this part of the items, or less
MOST_FOR_A_BRANCH = 600


@dataclass(frozen=True)
class _Branch:
    stack: Stack
    model: Model  # its hull is concave on the items that are free in the stack
    retry_below: float  # the number of free items at which a larger diagonal is worth seeking
    work: int = 0


class Tree:
    def __init__(
        self,
        workers: Workers,
        question: Question,
        core: Part,
        model: Model,
        shares: np.ndarray,
        prices: np.ndarray,
    ) -> None:
        self._workers, self._question, self._core, self._twins = (
            workers,
            question,
            core,
            core.twins(model.rules),
        )
        self._cutoff, self._lead = question.cutoff, question.lead
        wholes, reals = root_rows(model, core.worth, core.gains, shares, prices)
        self._frontier = Frontier(workers, _Branch((wholes[None], reals[None]), model, np.inf))

    def search(self, budget: float) -> Job[bool]:
        """Offer each selection above the cutoff; say whether the whole core has been searched."""
        while self._frontier and budget > 0:
            self._cutoff, self._lead = self._question.cutoff, self._question.lead
            finds, work = self._frontier.advance(self._expand)
            for find in finds:
                self._question.level.add_solution(self._core.selection(find.items))
            if self._frontier:
                self._workers.take_over_blas()
            budget -= work
            yield work
        return not self._frontier

    def _expand(self, branch: _Branch) -> tuple[list[_Branch], Find | None, int]:
        model = branch.model
        budget = max(1, _BRANCH_BUDGET + 20 * len(model.links) * model.rules.need)
        (wholes, reals), find, work = explore(
            model, self._twins, branch.stack, self._cutoff, self._lead, budget
        )
        if not len(wholes):
            return [], find, work
        waited, items = branch.work, free_items(model, wholes)
        branch = replace(branch, stack=(wholes, reals), work=waited + work)
        cost = hull.eigenvalue_work(min(len(items), MOST_FOR_A_BRANCH))
        if not waited or branch.work < _PATIENCE * cost:
            return [branch], find, work
        if 2 < len(items) < min(branch.retry_below, MOST_FOR_A_BRANCH):
            return [_with_larger_diagonal(branch, items)], find, work + cost
        parts = [(wholes[node : node + 1], reals[node : node + 1]) for node in range(len(wholes))]
        return [_Branch(part, model, branch.retry_below) for part in parts], find, work


def _with_larger_diagonal(branch: _Branch, items: np.ndarray) -> _Branch:
    """Nodes keep nothing that depends on the hull, so it can change in mid-search."""
    model, diagonal = branch.model, branch.model.diagonal.copy()
    diagonal[items] = hull.larger_diagonal(model.hull[items].take(items, axis=1), diagonal[items])
    gained = (diagonal - model.diagonal).max() > 1e-6 * model.stiffness
    return _Branch(
        branch.stack, model._replace(diagonal=diagonal), len(items) * (_SHRINKAGE if gained else 0.5)
    )
