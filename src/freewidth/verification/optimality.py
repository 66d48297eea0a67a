"""Recheck what a result says cannot be done: meet an infeasible quota, or beat an optimum or a bound."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from freewidth.verification.claims import Claim, Ruling, rule_on
from freewidth.verification.outcome import Check
from freewidth.verification.restatement import Cell, Restatement
from freewidth.verification.task import Limits

# The check that covers each status. Infeasibility is quick to settle, so it goes first.
CHECK_OF = {"infeasible": "infeasibility", "optimal": "optimality", "bounded": "bounds", "unknown": "bounds"}
NAMES = ("infeasibility", "optimality", "bounds")


@dataclass(frozen=True)
class _Question:
    name: str
    cell: Cell
    asked: Restatement
    answer: Ruling | int  # or the number of the claim that settles it


def recheck(pools: Sequence[tuple[str, Restatement]], seconds: float) -> list[Check]:
    """A check for each kind of claim that these results make. Each comes with a prefix for its faults."""
    claims: list[Claim] = []
    questions = [
        _Question(prefix + cell.name, cell, asked, answer)
        for prefix, asked in pools
        for cell, answer in _pose(asked, claims)
    ]
    rulings = rule_on(claims, seconds)
    checks = []
    for name in NAMES:
        ruled = [
            (each, each.answer if isinstance(each.answer, Ruling) else rulings[each.answer])
            for each in questions
            if CHECK_OF[each.cell.level.status] == name
        ]
        if ruled:
            checks.append(_check(name, ruled))
    return checks


def _pose(asked: Restatement, claims: list[Claim]) -> Iterator[tuple[Cell, Ruling | int]]:
    """Adds to `claims` only those that do not follow from one before them."""
    first = len(claims)
    features = asked.task.features[:, :0]
    any_selection = replace(asked.task, features=features, maxmin=False, gains=None, pair_weight=0.0)
    for cell in sorted(asked.cells, key=lambda cell: cell.level.status != "infeasible"):
        if cell.level.status == "infeasible":
            if _fails_by_counting(asked, cell.limits):
                yield cell, Ruling("counting")
                continue
            claim = Claim(any_selection, cell.limits, -inf)
        elif cell.level.bound is None:
            continue
        else:
            claim = Claim(asked.task, cell.limits, asked.ceiling(cell.level, cell.level.bound))
        # A tighter quota cannot do better.
        for number in range(first, len(claims)):
            if claims[number].ceiling == claim.ceiling and claim.limits.within(claims[number].limits):
                break
        else:
            number = len(claims)
            claims.append(claim)
        yield cell, number


def _fails_by_counting(asked: Restatement, limits: Limits) -> bool:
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


def _check(name: str, ruled: Sequence[tuple[_Question, Ruling]]) -> Check:
    for question, ruling in ruled:
        rows = ruling.counterexample
        if rows is not None and question.cell.limits.admit(question.asked.task.counts(rows)):
            return Check(name, "failed", _refutation(question, rows))
    open_ones = [ruling for _, ruling in ruled if ruling.route is None or ruling.counterexample is not None]
    if open_ones:
        obstacle = open_ones[0].obstacle or "it rests on a claim that failed"
        return Check(
            name, "not run", f"{obstacle}; {len(ruled) - len(open_ones)} of {len(ruled)} claims confirmed"
        )
    routes = " and ".join(sorted({str(ruling.route) for _, ruling in ruled}))
    return Check(name, "passed", f"{len(ruled)} of {len(ruled)} claims confirmed by {routes}")


def _refutation(question: _Question, rows: np.ndarray) -> str:
    asked, level = question.asked, question.cell.level
    positions = asked.pool.positions[rows].tolist()
    if level.status == "infeasible":
        return f"{question.name}: rows {positions} meet its quota"
    return f"{question.name}: rows {positions} reach {asked.task.value(rows):.12g}, above {level.bound:.12g}"
