"""A quota as it bears on the seats that the included rows leave. Candidates alike to it are of one kind."""

from dataclasses import dataclass

import numpy as np

from freewidth.quota.model import Membership, Quota
from freewidth.search.rules import Rules


@dataclass(frozen=True)
class Kinds:
    of_cell: np.ndarray
    rules: Rules  # its items are the kinds. Sets that do not bind may differ within a kind

    @classmethod
    def of(cls, membership: Membership, quota: Quota, k: int) -> "Kinds":
        held, need = membership.counts(membership.included), k - len(membership.included)
        caps = np.where(quota.caps >= membership.set_sizes, need, np.minimum(quota.caps - held, need))
        cells = Rules(
            need, membership.cell_sets, np.array(membership.column_starts), quota.floors - held, caps
        )
        _, examples, of_cell = np.unique(cells.binding_sets(), axis=0, return_index=True, return_inverse=True)
        return cls(of_cell.ravel(), cells.among(examples))

    def shares(self, most: int) -> np.ndarray:
        """[rule, kind]: the picks of a selection that meets the quota sum to at least 0 under each rule.

        A floor f says that a set holds at least the part f / need of the picks, and a cap at most its part.
        Beyond `most` rules, caps are left out first, which only weakens a bound.
        """
        need, sets, _, floors, caps = self.rules
        floored, capped = np.flatnonzero(floors > 0)[:most], np.flatnonzero(caps < need)
        capped = capped[np.argsort(caps[capped], kind="stable")][: most - len(floored)]
        holds = (sets == np.append(floored, capped)[:, None, None]).any(axis=2)
        parts = np.append(floors[floored], caps[capped]) / need
        return np.repeat([1.0, -1.0], [len(floored), len(capped)])[:, None] * (holds - parts[:, None])
