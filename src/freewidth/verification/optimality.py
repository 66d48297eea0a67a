"""Recheck what a result says cannot be done: meet an infeasible quota, or beat an optimum or a bound."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from freewidth.verification.claims import CheckResult, Claim, check_claims
from freewidth.verification.instance import ClaimedLevel, Instance
from freewidth.verification.objectives import Score
from freewidth.verification.outcome import Check
from freewidth.verification.task import Limits

# The check that covers each status. Infeasibility is quick to settle, so it goes first.
CHECK_OF = {"infeasible": "infeasibility", "optimal": "optimality", "bounded": "bounds", "unknown": "bounds"}
NAMES = ("infeasibility", "optimality", "bounds")


@dataclass(frozen=True)
class _Question:
    name: str
    claimed: ClaimedLevel
    asked: Instance
    answer: CheckResult | int  # or the number of the claim that settles it


def recheck(pools: Sequence[tuple[str, Instance]], seconds: float) -> list[Check]:
    """A check for each kind of claim that these results make. Each comes with a prefix for its faults."""
    claims: list[Claim] = []
    questions = [
        _Question(prefix + claimed.name, claimed, asked, answer)
        for prefix, asked in pools
        for claimed, answer in _pose(asked, claims)
    ]
    results = check_claims(claims, seconds)
    checks = []
    for name in NAMES:
        answered = [
            (each, each.answer if isinstance(each.answer, CheckResult) else results[each.answer])
            for each in questions
            if CHECK_OF[each.claimed.level.status] == name
        ]
        if answered:
            checks.append(_check(name, answered))
    return checks


def _pose(asked: Instance, claims: list[Claim]) -> Iterator[tuple[ClaimedLevel, CheckResult | int]]:
    """Adds to `claims` only those that do not follow from one before them."""
    first = len(claims)
    features = asked.task.features[:, :0]
    any_selection = replace(asked.task, features=features, objective=Score())
    for claimed in sorted(asked.levels, key=lambda claimed: claimed.level.status != "infeasible"):
        if claimed.level.status == "infeasible":
            if _fails_by_counting(asked, claimed.limits):
                yield claimed, CheckResult("counting")
                continue
            claim = Claim(any_selection, claimed.limits, -inf)
        elif claimed.level.bound is None:
            continue
        else:
            claim = Claim(asked.task, claimed.limits, asked.ceiling(claimed.level, claimed.level.bound))
        # A tighter quota cannot do better.
        for number in range(first, len(claims)):
            if claims[number].ceiling == claim.ceiling and claim.limits.within(claims[number].limits):
                break
        else:
            number = len(claims)
            claims.append(claim)
        yield claimed, number


def _fails_by_counting(asked: Instance, limits: Limits) -> bool:
    """Whether some column alone makes the quota impossible."""
    fewest, most = asked.count_ranges()
    fewest, most = np.maximum(fewest, limits.floors), np.minimum(most, limits.caps)
    starts = np.cumsum([0, *(len(grouping.labels) for grouping in asked.pool.groupings)])[:-1]
    k = asked.task.k
    return bool(
        (fewest > most).any()
        or (np.add.reduceat(fewest, starts) > k).any()
        or (np.add.reduceat(most, starts) < k).any()
    )


def _check(name: str, answered: Sequence[tuple[_Question, CheckResult]]) -> Check:
    for question, result in answered:
        rows = result.counterexample
        if rows is not None and question.claimed.limits.admit(question.asked.task.counts(rows)):
            return Check(name, "failed", _refutation(question, rows))
    open_ones = [
        result for _, result in answered if result.route is None or result.counterexample is not None
    ]
    if open_ones:
        obstacle = open_ones[0].obstacle or "it rests on a claim that failed"
        return Check(
            name,
            "not run",
            f"{obstacle}; {len(answered) - len(open_ones)} of {len(answered)} claims confirmed",
        )
    routes = " and ".join(sorted({str(result.route) for _, result in answered}))
    return Check(name, "passed", f"{len(answered)} of {len(answered)} claims confirmed by {routes}")


def _refutation(question: _Question, rows: np.ndarray) -> str:
    asked, level = question.asked, question.claimed.level
    positions = asked.pool.positions[rows].tolist()
    if level.status == "infeasible":
        return f"{question.name}: rows {positions} meet its quota"
    value, bound = asked.sign * asked.task.value(rows), asked.sign * (level.bound or 0)
    side = "above" if asked.sign > 0 else "below"
    return f"{question.name}: rows {positions} reach {value:.12g}, {side} {bound:.12g}"
