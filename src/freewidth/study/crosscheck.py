"""Check every cell of a case by routes that share nothing with the engines."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from freewidth.records import CurveRecord, Level
from freewidth.study.instances import Instance
from freewidth.verification.apportionment import seats_by_level
from freewidth.verification.claims import Claim, check_by_program
from freewidth.verification.enumeration import Enumeration
from freewidth.verification.objectives import MaxMin, MaxSum
from freewidth.verification.task import Limits, Task

PROGRAM_SECONDS = 600.0


@dataclass(frozen=True)
class Tally:
    """`counts` holds the cells by what the engines made of them (`optimal`, `infeasible`, `unsolved`), and
    by the routes that agreed (`enumeration`, `identity`, `integer_program`)."""

    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)

    def record(self, route: str, level: Level, fault: str | None) -> None:
        if fault is None:
            self.counts[route] += 1
        else:
            cell = f"M={level.seats}" if level.cap is None else f"cap {level.cap}"
            self.faults.append(f"{cell}, {route.replace('_', ' ')}: {fault}")


def crosscheck(
    instance: Instance, objective: str, curves: Sequence[CurveRecord], with_program: bool
) -> Tally:
    points, sizes = instance.points, np.bincount(instance.groups)
    task = Task(
        points.astype(float),
        "sqeuclidean",
        instance.k,
        {"maxmin": MaxMin, "maxsum": MaxSum}[objective](),
        instance.groups[None],
        len(sizes),
    )
    floors = np.array(seats_by_level(sizes.tolist(), task.k))
    listed, tally, solved = Enumeration(task), Tally(), []
    for level in (level for curve in curves for level in curve.levels):
        if level.status not in ("optimal", "infeasible"):
            tally.counts["unsolved"] += 1
            continue
        tally.counts[level.status] += 1
        limits = Limits(floors[level.seats or 0], np.full(len(sizes), level.cap or task.k))
        value = -np.inf if level.value is None else level.value
        solved.append((level, Claim(task, limits, value + 0.5)))
        tally.record("enumeration", level, _against_enumeration(listed, limits, level, value))
        if objective == "maxsum" and level.rows:
            chosen = points[list(level.rows)]
            total = instance.k * int((chosen**2).sum()) - int((chosen.sum(axis=0) ** 2).sum())
            tally.record("identity", level, None if total == value else f"{total}, not {value}")
    if with_program:
        # An infeasible cell's ceiling is −inf, which a solver cannot take; no selection is worth less than 0.
        claims = [Claim(task, claim.limits, max(claim.ceiling, -0.5)) for _, claim in solved]
        for (level, _), result in zip(solved, check_by_program(claims, PROGRAM_SECONDS), strict=True):
            better = result.counterexample
            fault = result.obstacle if better is None else f"rows {better.tolist()} do better"
            tally.record("integer_program", level, fault)
    return tally


def _against_enumeration(listed: Enumeration, limits: Limits, level: Level, value: float) -> str | None:
    best, _ = listed.best(limits)
    if best != value:
        return f"{best}, not {value}"
    rows = np.unique(level.rows)
    task = listed.task
    if level.rows and not (
        len(rows) == task.k and limits.admit(task.counts(rows)) and task.value(rows) == value
    ):
        return f"rows {list(level.rows)} do not reach {value} under the quota"
    return None
