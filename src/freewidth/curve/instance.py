"""A request as it meets one pool: the objective to search, and the scheme that gives the quotas."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from freewidth.errors import InputError
from freewidth.options import Request
from freewidth.phrases import counted
from freewidth.pool.model import Pool
from freewidth.quota.membership import membership_of
from freewidth.quota.scheme import Scheme
from freewidth.search.objective import Objective


@dataclass(frozen=True)
class Instance:
    pool: Pool  # with its rows as the objective numbers them, which need not be the order they came in
    request: Request
    seed: int
    objective: Objective
    scheme: Scheme

    @classmethod
    def of(cls, pool: Pool, request: Request, seed: int) -> "Instance":
        k = request.k
        if k > pool.size and pool.wider is not None:
            raise InputError(
                f"k is {k:,} and --candidates allows only {counted(pool.size, 'row')}. Choose a smaller k."
            )
        if k > pool.size:
            raise InputError(f"k is {k:,} and the pool has only {pool.size:,} rows. Choose a smaller k.")
        if len(pool.included) > k:
            raise InputError(
                f"--include names {len(pool.included):,} rows and k is {k:,}. Include fewer rows or raise k."
            )
        kind = request.entry.load()
        pool = kind.arrange(pool, seed)
        membership = membership_of(pool)
        objective = kind.of(pool, membership, request)
        scheme = Scheme(pool.groupings, membership, request, k, _pool_weights(pool, request))
        return cls(pool, request, seed, objective, scheme)

    def shown(self, value: float) -> float | None:
        """The search's value or bound as results give it. This is where a cost gets its sign back."""
        if not math.isfinite(value):
            return None
        sign, shown = -1 if self.request.entry.sense == "min" else 1, self.objective.in_units(value)
        is_whole = self.objective.is_exact(value) and shown == value
        return sign * math.floor(shown) if is_whole else sign * float(shown) + 0.0


def group_sizes(pool: Pool) -> np.ndarray:
    """The rows of each set, candidates or not."""
    columns = [np.bincount(each.codes, minlength=len(each.labels)) for each in pool.everyone.groupings]
    return np.concatenate(columns or [np.array([pool.everyone.size])])


def _pool_weights(pool: Pool, request: Request) -> list[int] | None:
    """Whole numbers in proportion to each set's part of the pool, unless its candidates give that."""
    everyone = pool.everyone
    if request.shares != "weight" or everyone.weights is None:
        return None if pool.wider is None else group_sizes(pool).tolist()
    totals = []
    for grouping in everyone.groupings:
        ends = np.cumsum(np.bincount(grouping.codes, minlength=len(grouping.labels)))[:-1]
        parts = np.split(everyone.weights[np.argsort(grouping.codes)], ends)
        # Fifteen digits are the decimals as they were written, so that 0.1 + 0.2 ties with 0.3.
        totals += [Fraction(f"{math.fsum(part.tolist()):.15g}") for part in parts]
    common = math.lcm(*(total.denominator for total in totals))
    return [int(total * common) for total in totals]
