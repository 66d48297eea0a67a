"""A subproblem: some sites are open, some are closed, and regions may have floors and caps of their own."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from freewidth.arrays import largest
from freewidth.kernels.workers import SLICE, Job, Workers
from freewidth.objectives.kmedoids import relaxation
from freewidth.objectives.kmedoids.columns import Columns
from freewidth.objectives.kmedoids.entries import Entries
from freewidth.objectives.kmedoids.relaxation import Ascent, Choice
from freewidth.objectives.kmedoids.tuning import KMedoidsTuning
from freewidth.search.rules import Rules

_IN_USE = 0.003  # a smaller fraction is only the trace of an early choice
_FIRST_STRIDE = 0.1
_FIRST_ACTIVE = 6  # one site in this many takes part in the first round
_BOX = 0.1  # of the way to its cap, as far as a multiplier may rise in one round
_SET_SCALE = 1.5  # of a set's multipliers, in what one more pick would save
_LEAST_SHARE = 0.02  # of a step in the running averages, which lengthen from round to round


class Scales(NamedTuple):
    """The sizes that multipliers are expected to have."""

    clients: np.ndarray
    seat: float  # what one more pick would save


class Priced(NamedTuple):
    bound: float  # no selection of the node costs less, rounding allowed for
    reduced_costs: np.ndarray  # what deciding each site the other way adds to that
    is_chosen: np.ndarray


class _Round(NamedTuple):
    """Where a round of steps began, and the value that it reached among its own sites."""

    multipliers: np.ndarray
    set_multipliers: np.ndarray
    bound: float
    reached: float


@dataclass
class Node:
    """Its arrays are replaced and never changed in place, so that children can share them."""

    sites: np.ndarray  # undecided
    opened: np.ndarray
    rules: Rules  # what is left to meet, over `sites`
    column: int  # of the rules: the one that the relaxation keeps
    margin: float  # the relative error of a sum with one term for each multiplier
    ceilings: np.ndarray  # for each client: the lowest cost that an open site lists
    multipliers: np.ndarray  # of the clients
    direction: np.ndarray
    set_multipliers: np.ndarray  # [floors or caps, sets]
    set_direction: np.ndarray
    fractions: np.ndarray
    bound: float = 0.0
    stride: float = _FIRST_STRIDE
    active: int = 0  # how many sites take part in a round, if more than the least
    regions: int = 0
    rounds: int = 0
    last_round: _Round | None = None
    caps: np.ndarray | None = None  # of the columns that the ceilings were read from

    @classmethod
    def root(
        cls,
        sites: np.ndarray,
        opened: np.ndarray,
        rules: Rules,
        margin: float,
        ceilings: np.ndarray,
        multipliers: np.ndarray,
    ) -> "Node":
        """`rules` are over all the candidates, and do not yet count the open ones."""
        rules = rules.after(opened).among(sites)
        tightness = rules.floors.clip(min=0) + (rules.caps < rules.need)
        column = int(np.add.reduceat(tightness, rules.column_starts[:-1]).argmax())
        zeros = np.zeros((2, len(rules.floors)))
        direction, fractions = np.zeros(len(ceilings)), np.zeros(len(sites))
        return cls(
            sites, opened, rules, column, margin, ceilings, multipliers, direction, zeros, zeros, fractions
        )

    @property
    def in_use(self) -> np.ndarray:
        return self.fractions > _IN_USE

    # Bounds

    def price(self, workers: Workers, columns: Columns) -> Job[tuple[Priced, np.ndarray]]:
        """The bound at the node's multipliers, and the sites' prices before the sets' are added."""
        self.multipliers = multipliers = np.minimum(self.multipliers, np.minimum(self.ceilings, columns.caps))
        prices, sites = np.empty(len(self.sites)), self.sites
        yield from workers.sweep(
            lambda span: relaxation.fill_prices(columns, sites[span], multipliers, prices[span]),
            len(sites),
            100 + columns.entries(sites) // max(1, len(sites)),
        )
        return self.priced(prices), prices

    def priced(self, prices: np.ndarray) -> Priced:
        rules, (for_floors, for_caps), margin = self.rules, self.set_multipliers, self.margin
        choice = Choice.empty(rules, self.column)
        choice.prices[:] = prices * (1 + margin)  # none is positive
        if self.set_multipliers.any():
            choice.prices[:] += (for_caps * (1 - margin) - for_floors * (1 + margin))[rules.sets].sum(axis=1)
        if not relaxation.choose(rules, choice):
            return Priced(math.inf, np.zeros(len(prices)), np.zeros(len(prices), np.bool_))
        terms = np.concatenate(
            [
                [self.multipliers.sum()],
                choice.prices[choice.chosen],
                for_floors * rules.floors,
                -for_caps * rules.caps,
            ]
        )
        reduced_costs, is_chosen = relaxation.reduced_costs(rules, choice)
        bound = float(terms.sum() - margin * np.abs(terms).sum())
        return Priced(bound, reduced_costs * (1 - margin), is_chosen)

    def ascend(
        self,
        columns: Columns,
        priced: Priced,
        scales: Scales,
        goal: float,
        enough: float,
        tuning: KMedoidsTuning,
    ) -> Job[None]:
        """A round of steps among the likeliest sites. Only the next pricing shows what it has gained."""
        bound = self._react(priced.bound, goal)
        is_active = self._likeliest(priced, tuning)
        start = _Round(self.multipliers, self.set_multipliers, bound, bound)
        sites, rules = self.sites[is_active], self.rules.among(is_active)
        multipliers, size = self.multipliers, len(self.multipliers)
        # Steps stay in a box, so that most entries can be left out.
        highs = multipliers + _BOX * (columns.caps - multipliers) + 0.01 * scales.clients
        highs = np.minimum(highs, np.minimum(columns.caps, self.ceilings))
        entries = Entries.empty(len(sites), listed := columns.entries(sites))
        relaxation.trim(columns, sites, highs, entries)
        yield 150_000 + 2 * listed
        is_relaxed = np.array([rules.floors > 0, rules.caps < rules.need])
        is_relaxed[:, rules.column_starts[self.column] : rules.column_starts[self.column + 1]] = False
        ascent = Ascent(
            np.append(multipliers, self.set_multipliers * is_relaxed),
            np.append(self.direction, self.set_direction),
            self.fractions[is_active],
            np.append(highs, np.where(is_relaxed, np.inf, 0.0)),
            np.append(scales.clients, is_relaxed * (_SET_SCALE * scales.seat)),
            np.concatenate([np.ones(size), rules.floors, -rules.caps]),
            *np.empty((2, size + is_relaxed.size)),
        )
        choice, step_work = (
            Choice.empty(rules, self.column),
            int(entries.starts[-1]) + 5 * size + 40 * len(sites),
        )
        left, value = min(tuning.steps, 30 + 8 * self.rounds), -math.inf
        while left and value < enough:
            steps, is_fresh = min(left, max(4, SLICE // step_work)), not ascent.fractions.any()
            value, self.stride = relaxation.ascend(
                entries,
                rules,
                choice,
                ascent,
                self.stride,
                goal,
                enough,
                steps,
                is_fresh,
                max(_LEAST_SHARE, 0.5 / (3 + self.rounds)),
            )
            left -= steps
            yield steps * step_work
        self.multipliers, self.set_multipliers = ascent.centre[:size], ascent.centre[size:].reshape(2, -1)
        self.direction, self.set_direction = ascent.direction[:size], ascent.direction[size:].reshape(2, -1)
        self.fractions = np.zeros(len(self.sites))
        self.fractions[is_active] = ascent.fractions
        self.last_round = start._replace(reached=value)

    def _react(self, bound: float, goal: float) -> float:
        """Use more sites if the others undid the last round's gain, and go back if the bound fell."""
        if (last := self.last_round) is None:
            return bound
        gained, lost = bound - last.bound, last.reached - bound
        if lost > max(gained, 0.05 * (goal - bound)):
            self.active = min(len(self.sites), self.active * 3 // 2)
        elif lost <= gained / 10:
            self.active = self.active * 5 // 6
        if gained < 0 and goal > last.bound:
            share = 0.5 * (goal - last.bound) / (goal - bound)
            self.multipliers = last.multipliers + share * (self.multipliers - last.multipliers)
            self.set_multipliers = last.set_multipliers + share * (
                self.set_multipliers - last.set_multipliers
            )
            self.stride /= 2
            return last.bound + share * gained  # at least, as the bound is concave
        return bound

    def _likeliest(self, priced: Priced, tuning: KMedoidsTuning) -> np.ndarray:
        self.active = max(
            self.active or len(self.sites) // _FIRST_ACTIVE, 3 * self.rules.need + tuning.fewest_active, 1
        )
        self.rounds += 1
        return self.draw(priced, self.active, np.random.default_rng(self.rounds))

    def draw(self, priced: Priced, count: int, rng: np.random.Generator) -> np.ndarray:
        """A mask: the sites in use, and a draw that favours low reduced costs (the lowest huddle)."""
        if count >= len(self.sites):
            return np.ones(len(self.sites), np.bool_)
        is_drawn = priced.is_chosen | self.in_use
        order = np.argsort(np.where(is_drawn, -np.inf, priced.reduced_costs))
        keys = np.arange(len(order)) ** 1.5 * rng.exponential(size=len(order))
        is_drawn[order[largest(-keys, count)]] = True
        return is_drawn

    def rounded(self) -> np.ndarray:
        """The sites with the largest fractions, and the open ones. They may break the relaxed columns."""
        choice = Choice.empty(self.rules, self.column)
        choice.prices[:] = -self.fractions
        is_met = relaxation.choose(self.rules, choice)
        return np.append(
            self.opened, self.sites[choice.chosen if is_met else largest(self.fractions, self.rules.need)]
        )

    # Decisions

    def among(self, kept: np.ndarray) -> "Node":
        """With the other sites closed."""
        return replace(
            self, sites=self.sites[kept], rules=self.rules.among(kept), fractions=self.fractions[kept]
        )

    def opening(self, columns: Columns, opens: np.ndarray) -> "Node":
        """With the sites of this mask open."""
        sites, rules = self.sites[opens], self.rules.after(np.flatnonzero(opens))
        ceilings = _lowered(self.ceilings, columns, sites)
        return replace(self, opened=np.append(self.opened, sites), rules=rules, ceilings=ceilings).among(
            ~opens
        )

    def reading(self, columns: Columns) -> "Node":
        """Fit for these columns. Under higher caps the open sites list more clients, whose ceilings fall."""
        if columns.caps is self.caps:
            return self
        return replace(self, ceilings=_lowered(self.ceilings, columns, self.opened), caps=columns.caps)

    def with_region(self, inside: np.ndarray, floor: int, cap: int) -> "Node":
        """With one more column of rules, whose sets are this region and the rest."""
        rules, first, zeros = self.rules, len(self.rules.floors), np.zeros((2, 2))
        return replace(
            self,
            rules=Rules(
                rules.need,
                np.column_stack([rules.sets, first + inside]),
                np.append(rules.column_starts, first + 2),
                np.append(rules.floors, [0, floor]),
                np.append(rules.caps, [rules.need, cap]),
            ),
            set_multipliers=np.hstack([self.set_multipliers, zeros]),
            set_direction=np.hstack([self.set_direction, zeros]),
            regions=self.regions + 1,
        )

    def within_caps(self) -> "Node | None":
        """Without the sites of full sets; None if counting shows that the rules cannot be met."""
        has_room = (self.rules.caps > 0)[self.rules.sets].all(axis=1)
        node = self if has_room.all() else self.among(has_room)
        rules = node.rules
        fewest = rules.floors.clip(min=0)
        most = np.minimum(rules.caps, np.bincount(rules.sets.ravel(), minlength=len(fewest)))
        starts = rules.column_starts[:-1]
        if (fewest > most).any() or np.add.reduceat(fewest, starts).max() > rules.need:
            return None
        return node if np.add.reduceat(most, starts).min() >= rules.need else None


def _lowered(ceilings: np.ndarray, columns: Columns, sites: np.ndarray) -> np.ndarray:
    ceilings = ceilings.copy()
    for site in sites.tolist():
        span = slice(columns.starts[site], columns.stops[site])
        clients = columns.clients[span]
        ceilings[clients] = np.minimum(ceilings[clients], columns.costs[span])
    return ceilings
