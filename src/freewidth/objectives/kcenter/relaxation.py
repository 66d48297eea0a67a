"""One node's fractional cover, and what its multipliers prove.

A selection is `need` picks. Each is a column of the cover or a filler, which stands for any candidate of
its kind and covers nothing. Take any multipliers y ≥ 0, and let a pick's score be the sum of y over the
rows that it covers plus its shares under the rules. A selection that covers every row and meets the quota
has scores that sum to at least the demand, Σy over the rows. So there is none if `need` times the best
score falls short of that.
"""

from typing import NamedTuple

import numpy as np

from freewidth.arrays import spans
from freewidth.kernels.bitset import words_for
from freewidth.kernels.workers import SLICE, Job
from freewidth.objectives.kcenter import simplex
from freewidth.objectives.kcenter.simplex import Basis, Program

_ROUNDING = 1e-9  # of the multipliers' sum, for each pick. A sum of a few thousand terms is off by far less
_PAST_PERTURBATION = 1 + 2e-5


class Node(NamedTuple):
    """A set cover, and a basis to start from. Fillers follow the columns, and rules come before the rows."""

    columns: np.ndarray  # candidates
    kinds: np.ndarray
    by_row: np.ndarray
    allowed: np.ndarray  # by column
    basic: np.ndarray  # by column and filler
    tight: np.ndarray  # by rule and row


class Relaxation:
    def __init__(self, node: Node, shares: np.ndarray, need: int) -> None:
        self.node, self._need, self._rules = node, need, len(shares)
        fillers, size = shares.shape[1], len(shares) + len(node.by_row) + 1
        self._width = width = len(node.columns) + fillers
        by_row = np.zeros((len(node.by_row) + 1, words_for(width)), np.int64)
        by_row[:-1, : node.by_row.shape[1]] = node.by_row
        kinds = np.append(node.kinds, np.arange(fillers))
        scratch = np.empty(size), np.empty(fillers), np.empty(width + size), np.empty(size)
        self._program = Program(shares, by_row, kinds, *scratch)
        self._basis = Basis.of_surpluses(self._program, np.append(node.allowed, np.ones(fillers, np.bool_)))
        self._copy: Basis | None = None
        self.bound = 0.0

    def _pivot_work(self, basis: Basis) -> int:
        size = len(basis.values)
        tight = int(np.count_nonzero(basis.variables < self._width)) + 1
        return 1000 + 3 * (self._width + size) + tight * (size // 3 + self._width // self._need)

    def solve(self) -> Job[bool]:
        """False if the node is refuted. Otherwise columns that no selection can hold are forbidden."""
        program, basis, size = self._program, self._basis, len(self._basis.values)
        entrants, tight = np.flatnonzero(self.node.basic), np.append(self.node.tight, False)
        for span in spans(len(entrants), 4 * SLICE // (size * (len(entrants) + 1))):
            simplex.bring_in(program, basis, entrants[span], tight)
            yield (span.stop - span.start) * size * len(entrants) // 8
        simplex.price(program, basis)
        self.bound = yield from self._pivot(basis, 1000 + 20 * size)
        scores, shortfall = self._scores(basis)
        if shortfall > 0:
            return False
        # Taking a column in place of one with the best score adds the difference to the shortfall.
        count = len(self.node.columns)
        basis.allowed[:count] &= ~(shortfall + scores.max() - scores[:count] > 0)
        return True

    def _pivot(self, basis: Basis, most: int) -> Job[float]:
        end, bound = simplex.UNFINISHED, 0.0
        while end == simplex.UNFINISHED and most > 0:
            each = self._pivot_work(basis)
            pivots = min(most, 100, 1 + SLICE // each)
            end, done, bound = simplex.pivot(self._program, basis, pivots, self._need * _PAST_PERTURBATION)
            most -= done
            yield 20_000 + (done + 1) * each
        return bound

    def _scores(self, basis: Basis) -> tuple[np.ndarray, float]:
        """Each pick's score, and the demand that the best picks leave unmet. No comparison passes on NaN."""
        multipliers, scores = np.maximum(basis.reduced[self._width :], 0.0), np.empty(self._width)
        simplex.combine(self._program, multipliers, scores)
        scores[~basis.allowed[: self._width]] = -np.inf
        supply = self._need * (scores.max() + _ROUNDING * multipliers.sum())
        return scores, float(multipliers[self._rules :].sum() - supply)

    @property
    def allowed(self) -> np.ndarray:
        return self._basis.allowed[: len(self.node.columns)]

    @property
    def multipliers(self) -> np.ndarray:
        """Of the rows."""
        return self._basis.reduced[self._width + self._rules : -1]

    def support(self) -> tuple[np.ndarray, np.ndarray]:
        """The columns of the fractional cover, and their amounts."""
        basis = self._basis
        used = (basis.variables < len(self.node.columns)) & (basis.values > 1e-6)
        used &= basis.allowed[basis.variables]
        return basis.variables[used], basis.values[used]

    def branch(self, region: np.ndarray, is_required: bool, pivots: int) -> Job[tuple[Node | None, float]]:
        """The node in which some column of a region is picked, or none is; None if refuted. And its bound."""
        program, node, count = self._program, self.node, len(self.node.columns)
        self._copy = copy = self._copy or Basis(*map(np.empty_like, self._basis))
        program.by_row[-1, : len(region)] = region
        simplex.copy_for_branch(program, self._basis, copy, is_required)
        if not is_required:
            copy.values[-1] = np.inf  # the last row is no constraint on this side
        bound = yield from self._pivot(copy, pivots)
        if bound > self._need and self._scores(copy)[1] > 0:
            return None, bound
        basic, tight = copy.positions[: self._width] >= 0, copy.positions[self._width :] < 0
        by_row = np.vstack([node.by_row, region]) if is_required else node.by_row
        tight = tight if is_required else tight[:-1]
        return Node(node.columns, node.kinds, by_row, copy.allowed[:count].copy(), basic, tight), bound
