"""The search tree on one core. A branch that takes long earns a larger diagonal of its own."""

from dataclasses import dataclass, replace

import numpy as np

from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.maxsum.branching import Find, Late, Stack, explore
from freewidth.objectives.maxsum.cutoff import Cutoff
from freewidth.objectives.maxsum.reformulation import eigenvalue_work, larger_diagonal
from freewidth.objectives.maxsum.relaxation import Model, free_items, root_rows
from freewidth.objectives.maxsum.squares import squared, tangent_and_seats
from freewidth.objectives.maxsum.subproblem import Subproblem
from freewidth.search.frontier import Frontier

_SHRINKAGE = 0.8  # a diagonal is sought again only for a branch with this part of the items, or less


@dataclass(frozen=True)
class _Branch:
    stack: Stack
    model: Model  # it is concave on the items that are free in the stack
    retry_below: float  # the number of free items at which a larger diagonal is worth seeking
    work: int = 0


class Tree:
    def __init__(
        self,
        workers: Workers,
        cutoff: Cutoff,
        core: Subproblem,
        model: Model,
        fractions: np.ndarray,
        duals: np.ndarray,
    ) -> None:
        self._workers, self._cutoff, self._core = workers, cutoff, core
        self._twins, self._tuning = core.twins(model.rules), core.objective.tuning
        self._threshold, self._lead = cutoff.value, cutoff.lead
        self._late, self._fractions = Late(model, 0), fractions
        self._until_squares = self._tuning.before_squares * model.links.size
        if model.quadratic is not model.links:  # a lifted model is tighter than the squares
            self._until_squares = np.inf
        wholes, reals = root_rows(model, core.worth, core.gains, fractions, duals)
        self._frontier = Frontier(workers, _Branch((wholes[None], reals[None]), model, np.inf))

    @property
    def uses_squares(self) -> bool:
        return self._late.seats > 0

    def search(self, budget: float) -> Job[bool]:
        """Offer each selection above the cutoff; say whether the whole core has been searched."""
        while self._frontier and budget > 0:
            if self._until_squares <= 0:
                self._take_up_squares()
            self._threshold, self._lead = self._cutoff.value, self._cutoff.lead
            finds, work = self._frontier.advance(self._expand)
            for find in finds:
                self._cutoff.level.add_solution(self._core.selection(find.items))
            if self._frontier:
                self._workers.take_over_blas()
            budget -= work
            self._until_squares -= work
            yield work
        return not self._frontier

    def _take_up_squares(self) -> None:
        tangent, seats = tangent_and_seats(self._core, self._fractions)
        if seats > 1:
            self._late = Late(squared(self._late.model, tangent), seats)
        self._until_squares = np.inf

    def _expand(self, branch: _Branch) -> tuple[list[_Branch], Find | None, int]:
        model = branch.model
        budget = max(1, self._tuning.branch_budget + 20 * len(model.links) * model.rules.need)
        (wholes, reals), find, work = explore(
            model, self._late, self._twins, branch.stack, self._threshold, self._lead, budget
        )
        if not len(wholes):
            return [], find, work
        waited, items = branch.work, free_items(model, wholes)
        branch = replace(branch, stack=(wholes, reals), work=waited + work)
        cost = eigenvalue_work(min(len(items), self._tuning.most_for_a_branch))
        if not waited or branch.work < self._tuning.before_branch_diagonal * cost:
            return [branch], find, work
        if 2 < len(items) < min(branch.retry_below, self._tuning.most_for_a_branch):
            return [_with_larger_diagonal(branch, items)], find, work + cost
        parts = [(wholes[node : node + 1], reals[node : node + 1]) for node in range(len(wholes))]
        return [_Branch(part, model, branch.retry_below) for part in parts], find, work


def _with_larger_diagonal(branch: _Branch, items: np.ndarray) -> _Branch:
    """Nodes keep nothing that depends on the reformulation, so it can change in mid-search."""
    model, diagonal = branch.model, branch.model.diagonal.copy()
    diagonal[items] = larger_diagonal(model.quadratic[items].take(items, axis=1), diagonal[items])
    gained = (diagonal - model.diagonal).max() > 1e-6 * model.stiffness
    retry_below = len(items) * (_SHRINKAGE if gained else 0.5)
    return _Branch(branch.stack, model._replace(diagonal=diagonal), retry_below)
