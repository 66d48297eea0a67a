"""A max-sum problem cut down to some rows, with some of them already chosen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from freewidth.arrays import spans
from freewidth.geometry.distance_sums import distance_sums
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.maxsum.copies import first_copies
from freewidth.objectives.maxsum.objective import MaxSum
from freewidth.objectives.maxsum.relaxation import Model
from freewidth.quota.model import Quota
from freewidth.search.rules import Rules

_FEW_SEATS = 6  # with no more than these left to fill, the longest links give a useful bound


@dataclass(frozen=True)
class Subproblem:
    objective: MaxSum
    chosen: np.ndarray
    worth: float  # of the chosen rows alone
    rows: np.ndarray  # ascending; the others on offer
    gains: np.ndarray  # each one's own, plus its links to the chosen rows
    links: np.ndarray
    shift: float  # taken from the diagonal, it makes `links` concave

    @classmethod
    def of(
        cls,
        objective: MaxSum,
        workers: Workers,
        chosen: np.ndarray,
        rows: np.ndarray,
        shift: float,
        earlier: "Subproblem | None" = None,
    ) -> Job["Subproblem"]:
        """The links that an `earlier` one holds are not measured again."""
        space, links = objective.space, (yield from _links(objective, workers, rows, earlier))
        gains = np.zeros(len(rows)) if objective.gains is None else objective.gains[rows]
        if len(chosen):
            weights = np.full(len(chosen), objective.pair_weight)
            gains = gains + (yield from distance_sums(space, workers, chosen, weights, rows))
        worth = objective.value(chosen) if len(chosen) else 0.0
        return cls(objective, chosen, worth, rows, gains, links, shift)

    @cached_property
    def _scales(self) -> tuple[float, float]:
        if not len(self.rows):
            return 1.0, 0.0
        link, gain = float(self.links.mean()) + self.shift, float(np.abs(self.gains).max())
        steepest = link * self.objective.k + gain
        return max(link / 2, float(np.ptp(self.gains)) / 8, 1e-3 * steepest) or 1.0, 1e-14 * steepest

    @cached_property
    def _longest(self) -> np.ndarray:
        size, longest = len(self.rows), np.empty((len(self.rows), min(_FEW_SEATS - 1, len(self.rows))))
        for span in spans(size, 256):
            top = np.partition(self.links[span], size - longest.shape[1])[:, size - longest.shape[1] :]
            longest[span] = np.sort(top)[:, ::-1].cumsum(axis=1) / 2
        return longest

    def rules(self, quota: Quota) -> Rules:
        if len(self.chosen):
            counts = self.objective.membership.counts(self.chosen)
            quota = Quota(quota.floors - counts, quota.caps - counts)
        return Rules.of(self.objective.membership, quota, self.objective.k - len(self.chosen), self.rows)

    def model(self, quota: Quota) -> Model:
        diagonal, rules = np.full(len(self.rows), -self.shift), self.rules(quota)
        margin = self.objective.tuning.rounding_margin
        return Model(self.links, self.links, diagonal, self._longest, rules, *self._scales, margin)

    def places(self, rows: np.ndarray) -> np.ndarray | None:
        """Where the rows of a selection stand, the chosen ones aside; None unless all are on offer."""
        if len(self.chosen):
            rows = np.setdiff1d(rows, self.chosen)
        places = np.minimum(self.rows.searchsorted(rows), len(self.rows) - 1)
        return places if (self.rows[places] == rows).all() else None

    def selection(self, places: np.ndarray) -> np.ndarray:
        return np.concatenate([self.chosen, self.rows[places]])

    def twins(self, rules: Rules) -> np.ndarray:
        """A number for each row, the same for rows that can take each other's place under the rules."""
        if (self._copies == np.arange(len(self.rows))).all():
            return self._copies
        traits = np.column_stack([self._copies, rules.binding_sets()])
        return np.unique(traits, axis=0, return_inverse=True)[1]

    @cached_property
    def _copies(self) -> np.ndarray:
        alike = (self.links == 0) & (self.gains == self.gains[:, None])
        return first_copies(self.links, alike) if len(alike) else np.arange(0)


def _links(
    objective: MaxSum, workers: Workers, rows: np.ndarray, earlier: Subproblem | None
) -> Job[np.ndarray]:
    space, links, fresh = objective.space, np.empty((len(rows), len(rows))), np.arange(len(rows))
    if earlier is not None:
        _, here, there = np.intersect1d(rows, earlier.rows, assume_unique=True, return_indices=True)
        if 2 * len(here) > len(rows):
            links[np.ix_(here, here)] = earlier.links[np.ix_(there, there)]
            fresh = np.delete(fresh, here)
            yield 3 * len(here) ** 2

    def fill(span: slice) -> None:
        lengths = space.block(rows[fresh[span]], rows)
        lengths *= objective.pair_weight
        links[fresh[span]] = lengths

    if len(fresh):
        yield from workers.sweep(fill, len(fresh), 1 + len(rows) * space.pair_work // 2)
    if len(fresh) < len(rows):
        links[:, fresh] = links[fresh].T
    return links
