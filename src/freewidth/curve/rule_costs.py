"""What each floor and cap of one quota costs: the gain from dropping that rule alone."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from freewidth.curve.instance import Instance
from freewidth.errors import InputError
from freewidth.quota.model import Quota
from freewidth.records import RuleCost, RuleKind
from freewidth.search.objective import Outcome

MOST_RULES = 1000  # each is a level of the search


class Relaxation(NamedTuple):
    kind: RuleKind
    set: int
    limit: int
    quota: Quota  # without this rule


def relaxations_of(instance: Instance, quota: Quota) -> list[Relaxation]:
    """One for each rule that some selection could break."""
    k, membership = instance.request.k, instance.scheme.membership
    floored = np.flatnonzero(quota.floors > membership.counts(membership.included)).tolist()
    capped = np.flatnonzero(quota.caps < np.minimum(k, membership.set_sizes)).tolist()
    if (count := len(floored) + len(capped)) > MOST_RULES:
        raise InputError(
            f"--explain prices up to {MOST_RULES:,} floors and caps, and here are {count:,}. Leave it out."
        )
    sets = np.arange(membership.set_count)
    return [
        Relaxation(
            "floor", at, int(quota.floors[at]), Quota(np.where(sets == at, 0, quota.floors), quota.caps)
        )
        for at in floored
    ] + [
        Relaxation("cap", at, int(quota.caps[at]), Quota(quota.floors, np.where(sets == at, k, quota.caps)))
        for at in capped
    ]


def rule_costs(
    instance: Instance, chosen: Outcome, relaxations: Sequence[Relaxation], relaxed: Sequence[Outcome]
) -> Iterator[RuleCost]:
    """A rule binds if the selection is at its limit, or if dropping it is not proven to gain nothing."""
    if chosen.rows is None:
        return
    counts, in_units = instance.scheme.membership.counts(chosen.rows), instance.objective.in_units

    for rule, outcome in zip(relaxations, relaxed, strict=True):
        ends = ((outcome.value, chosen.value), (outcome.value, chosen.bound), (outcome.bound, chosen.value))
        gain, low, high = (
            float(in_units(without) - in_units(held))
            if without > held + chosen.tolerance + outcome.tolerance
            else 0.0
            for without, held in ends
        )
        if high or counts[rule.set] == rule.limit:
            column, label = instance.scheme.names.pairs[rule.set]
            yield RuleCost(
                column=column,
                label=label,
                kind=rule.kind,
                limit=rule.limit,
                gain=gain,
                gain_range=(low, high if math.isfinite(high) else None),
            )
