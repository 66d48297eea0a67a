"""Recheck the range that a result gives for the gain from dropping each floor or cap."""

from math import inf

import numpy as np

from freewidth.records import RuleCost, SelectionRecord
from freewidth.verification.claims import Claim, check_claims
from freewidth.verification.instance import Instance
from freewidth.verification.outcome import Check
from freewidth.verification.task import Limits

NAME = "rule costs"


def rule_costs(asked: Instance, seconds: float) -> Check:
    """Without a rule, no selection may gain more than its range allows, and one must reach its gain."""
    record, limits = asked.record, asked.levels[-1].limits
    assert isinstance(record, SelectionRecord) and record.value is not None, "a selection was explained"
    if record.objective == "lottery":
        return Check(NAME, "not run", "the best chances without each rule are not worked out again")
    sides = {"floor": limits.floors, "cap": limits.caps}
    claims: list[tuple[RuleCost, bool, Claim]] = []  # each with whether it is to be refuted
    for rule in record.rule_costs or ():
        group, (low, high) = (rule.column, rule.label), rule.gain_range
        if group not in asked.groups or sides[rule.kind][at := asked.groups.index(group)] != rule.limit:
            return Check(NAME, "failed", f"the quota has no {rule.kind} of {rule.limit} for {rule.label!r}")
        if not 0 <= low <= rule.gain <= (inf if high is None else high):
            return Check(NAME, "failed", f"the gain for {rule.label!r} lies outside its range")
        dropped = np.arange(len(asked.groups)) == at
        if rule.kind == "floor":
            relaxed = Limits(np.where(dropped, 0, limits.floors), limits.caps)
        else:
            relaxed = Limits(limits.floors, np.where(dropped, record.k, limits.caps))
        if high is not None:
            claims.append(
                (rule, False, Claim(asked.task, relaxed, asked.ceiling(record, record.value + high)))
            )
        if rule.gain:
            reached = record.value + rule.gain
            just_below = reached - max(asked.ceiling(record, reached) - reached, 1e-6 * rule.gain)
            claims.append((rule, True, Claim(asked.task, relaxed, just_below)))
    results = check_claims([claim for _, _, claim in claims], seconds)
    for (rule, is_reached, _), result in zip(claims, results, strict=True):
        if result.route is not None and (result.counterexample is not None) != is_reached:
            side = "less" if is_reached else "more"
            return Check(
                NAME, "failed", f"dropping the {rule.kind} for {rule.label!r} gains {side} than stated"
            )
    if obstacle := next((result.obstacle for result in results if result.route is None), None):
        return Check(NAME, "not run", obstacle)
    return Check(NAME, "passed", "each gain is reached, and none goes beyond its range")
