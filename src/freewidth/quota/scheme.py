"""A user's terms applied to one pool: the quota at any level."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from freewidth.errors import InputError
from freewidth.options import Request
from freewidth.phrases import quoted
from freewidth.pool.model import Grouping
from freewidth.quota.apportion import apportion
from freewidth.quota.model import Membership, Quota
from freewidth.quota.names import GroupNames

# Shares that were worked out in floating point rarely add up to exactly 1.
SHARE_SLACK = Fraction(1, 10**6)


class Scheme:
    def __init__(
        self,
        groupings: Sequence[Grouping],
        membership: Membership,
        terms: Request,
        k: int,
        pool_weights: Sequence[int] | None = None,
    ) -> None:
        """`pool_weights`, one for each set, replace the sets' sizes where seats follow the pool."""
        self.membership, self.terms, self.k = membership, terms, k
        self._pool_weights = membership.set_sizes.tolist() if pool_weights is None else list(pool_weights)
        self.names = GroupNames(groupings)
        self.floors = {at: int(seats) for at, seats in self.names.resolve(terms.floors, "--floor").items()}
        self.caps = {at: int(seats) for at, seats in self.names.resolve(terms.group_caps, "--cap").items()}
        self.targets = self._targets()
        for index, floor in self.floors.items():
            if floor > k:
                raise InputError(
                    f"--floor gives {self.names.spoken(index)} {floor:,} seats and there are {k:,}. "
                    "Lower the floor or raise k."
                )

    def unrestricted(self) -> Quota:
        return Quota(self._every(0), self._every(self.k))

    def at_levels(self, levels: Sequence[int]) -> list[Quota]:
        """The quota that forces each of these numbers of seats."""
        terms = self.terms
        floors = np.concatenate(
            [
                apportion(self._weights(column), levels, terms.apportion, terms.at_least or 0, terms.at_most)
                for column in self.membership.columns
            ],
            axis=1,
        )
        caps = self._every(terms.at_most or self.k)
        return [
            Quota(row, caps) if seats else self.unrestricted()
            for seats, row in zip(levels, floors, strict=True)
        ]

    def cap_levels(self) -> range:
        """From k down to the smallest cap under which every column's groups could hold k rows."""
        fewest_groups = min(len(labels) for labels in self.names.labels.values())
        return range(self.k, -(-self.k // fewest_groups) - 1, -1)

    def capped(self, cap: int) -> Quota:
        return Quota(self._every(self.terms.at_least or 0), self._every(cap))

    def explicit(self) -> Quota:
        """The floors and caps given by name. `at_least` and `at_most` stand in for those not given."""
        quota = self.capped(self.terms.at_most or self.k)
        quota.floors[list(self.floors)] = list(self.floors.values())
        quota.caps[list(self.caps)] = [min(cap, self.k) for cap in self.caps.values()]
        return quota

    def stated_shares(self) -> str | dict[str, dict[str, str]]:
        """The shares as they are saved, with the pool's own spelling of each label."""
        shares: dict[str, dict[str, str]] = {}
        for index, share in sorted(self.targets.items()):
            column, label = self.names.pairs[index]
            shares.setdefault(column, {})[label] = str(share)
        return self.terms.shares if isinstance(self.terms.shares, str) else shares

    def _every(self, amount: int) -> np.ndarray:
        return np.full(self.membership.set_count, amount, np.int64)

    def _weights(self, column: slice) -> list[int]:
        if self.terms.shares == "equal":
            return [1] * (column.stop - column.start)
        if column.start not in self.targets:
            return self._pool_weights[column]
        shares = [self.targets[index] for index in range(column.start, column.stop)]
        denominator = math.lcm(*(share.denominator for share in shares))
        return [int(share * denominator) for share in shares]

    def _targets(self) -> dict[int, Fraction]:
        """The share of every set in each column that has targets. Groups not named divide what is left."""
        if isinstance(self.terms.shares, str):
            return {}
        targets = self.names.resolve(self.terms.shares, "--shares")
        sizes = self._pool_weights
        for name, column in zip(self.names.labels, self.membership.columns, strict=True):
            sets = range(column.start, column.stop)
            unnamed = [index for index in sets if index not in targets]
            if len(unnamed) == len(sets):
                continue
            left = 1 - sum((targets.get(index, Fraction(0)) for index in sets), Fraction(0))
            if abs(left) <= SHARE_SLACK:
                left = Fraction(0)
            elif left < 0 or not unnamed:
                raise InputError(
                    f"The --shares of {quoted(name)} add up to {float(1 - left):.10g}, not 1. "
                    "Correct them; exact fractions such as 1/3 are accepted."
                )
            unnamed_rows = sum(sizes[index] for index in unnamed)
            targets |= {
                index: left * sizes[index] / unnamed_rows if unnamed_rows else left / len(unnamed)
                for index in unnamed
            }
        return targets
