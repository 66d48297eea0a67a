"""A user's terms applied to one pool: the quota at any level."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from freewidth.errors import InputError
from freewidth.options import Request
from freewidth.phrases import quoted
from freewidth.pool.model import Grouping
from freewidth.quota.amounts import Amount
from freewidth.quota.apportion import apportion
from freewidth.quota.model import Membership, Quota
from freewidth.quota.names import GroupNames
from freewidth.records import RuleKind, WrittenRule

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
        self.written: list[WrittenRule] = []
        self.absent: list[Amount] = []  # harmless limits on labels that the pool lacks
        self._least, self._most = self._every(0), self._every(k)
        self.floors = self._apply("floor", self._least, terms.at_least, terms.floors)
        self.caps = self._apply("cap", self._most, terms.at_most, terms.group_caps)
        self.targets = self._targets()
        self.apportioned = self._apportioned()

    def unrestricted(self) -> Quota:
        return Quota(self._every(0), self._every(self.k))

    def at_levels(self, levels: Sequence[int]) -> list[Quota]:
        """The quota that forces each of these numbers of seats."""
        floors = np.tile(self._least, (len(levels), 1))
        for name, sets in zip(self.names.labels, self.membership.columns, strict=False):
            if name in self.apportioned:
                limits = self._least[sets], self._most[sets]
                floors[:, sets] = apportion(self._weights(sets), levels, self.terms.apportion, *limits)
        return [
            Quota(row, self._most) if seats else self.unrestricted()
            for seats, row in zip(levels, floors, strict=True)
        ]

    def cap_levels(self) -> range:
        """From k down to the smallest cap under which every column's groups could hold k rows."""
        fewest_groups = min(len(labels) for labels in self.names.labels.values())
        return range(self.k, -(-self.k // fewest_groups) - 1, -1)

    def capped(self, cap: int) -> Quota:
        return Quota(self._least, self._every(cap))

    def explicit(self) -> Quota:
        """The floors and caps that were given, with no seats apportioned."""
        return Quota(self._least, self._most)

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

    def _apply(
        self, kind: RuleKind, limits: np.ndarray, blankets: Sequence[Amount], named: Sequence[Amount]
    ) -> dict[int, int]:
        """Fill in `limits`, a narrower rule replacing a wider one. Gives those of the groups named."""
        is_floor, names = kind == "floor", self.names
        seats = partial(Amount.as_floor if is_floor else Amount.as_cap, k=self.k)
        sets_of = dict(zip(names.labels, self.membership.columns, strict=False))
        for entry in sorted(blankets, key=lambda entry: entry.column is not None):
            column = entry.column and names.column(entry.column, "--at-least" if is_floor else "--at-most")
            limits[sets_of[column] if column else slice(None)] = seats(entry)
            self.written.append(entry.written(kind, column, None))
        found, absent = names.resolve_sparing(named, f"--{kind}", lambda e: not (is_floor and e.amount))
        for index, entry in found.items():
            if seats(entry) > self.k:
                raise InputError(
                    f"{entry.origin or '--floor'} gives {names.spoken(index)} {seats(entry):,} seats and "
                    f"there are {self.k:,}. Lower the floor or raise k."
                )
            limits[index] = seats(entry)
            self.written.append(entry.written(kind, *names.pairs[index]))
        self.written += [entry.written(kind, entry.column, entry.name) for entry in absent]
        self.absent += absent
        return {index: seats(entry) for index, entry in found.items()}

    def _apportioned(self) -> list[str]:
        """The columns whose seats are apportioned. Beside targets, one with only rules keeps to those."""
        if not self.terms.apportions:
            return []
        targeted = {self.names.pairs[index][0] for index in self.targets}
        ruled = {rule["column"] for rule in self.written} - targeted if targeted else set()
        return [column for column in self.names.labels if column not in ruled]

    def _targets(self) -> dict[int, Fraction]:
        """The share of every set in each column that has targets."""
        if isinstance(self.terms.shares, str):
            return {}
        given = self.names.resolve(self.terms.shares, "--shares")
        targets: dict[int, Fraction] = {}
        for name, column in zip(self.names.labels, self.membership.columns, strict=True):
            sets = range(column.start, column.stop)
            if any(index in given for index in sets):
                shares = _shares(name, [given.get(index) for index in sets], self._pool_weights[column])
                targets |= zip(sets, shares, strict=True)
        return targets


def _shares(column: str, entries: Sequence[Amount | None], sizes: Sequence[int]) -> list[Fraction]:
    """One column's shares. Groups that are not named divide what is left by their sizes."""
    named = [entry for entry in entries if entry]
    total = sum((entry.amount for entry in named), Fraction(0))
    names_all = len(named) == len(entries)
    are_counts = all(not entry.is_share and entry.amount.denominator == 1 for entry in named)
    is_rounded = abs(1 - total) <= _rounding_slack(named) and (names_all or total > 1)
    if total and (abs(1 - total) <= SHARE_SLACK or is_rounded or (are_counts and names_all)):
        return [entry.amount / total if entry else Fraction(0) for entry in entries]
    if total > 1 or names_all:
        raise InputError(
            f"The --shares of {quoted(column)} add up to {float(total):.10g}, not 1. Write each share "
            "between 0 and 1, as in 0.25, 25% or 1/4, or give every group of the column a count."
        )
    rest = [0 if entry else size for entry, size in zip(entries, sizes, strict=True)]
    rest = rest if any(rest) else [int(not entry) for entry in entries]
    unit = (1 - total) / sum(rest)
    return [entry.amount if entry else unit * size for entry, size in zip(entries, rest, strict=True)]


def _rounding_slack(shares: Sequence[Amount]) -> Fraction:
    """How far from 1 shares can add up through rounding to the digits written, or to whole percents."""
    for digits in range(2, 7):
        if all((share.amount * 10**digits).denominator == 1 for share in shares):
            return Fraction(len(shares), 2 * 10**digits)
    return SHARE_SLACK
