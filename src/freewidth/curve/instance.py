"""A request as it meets one pool: the objective to search, and the scheme that gives the quotas."""

import math
from dataclasses import dataclass

from freewidth.errors import InputError
from freewidth.options import Request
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
        return cls(pool, request, seed, objective, Scheme(pool.groupings, membership, request, k))

    def shown(self, value: float) -> float | None:
        """The search's value or bound as results give it. This is where a cost gets its sign back."""
        if not math.isfinite(value):
            return None
        sign, shown = -1 if self.request.entry.sense == "min" else 1, self.objective.in_units(value)
        is_whole = self.objective.is_exact(value) and shown == value
        return sign * math.floor(shown) if is_whole else sign * float(shown) + 0.0
