"""Checks that statuses, verdicts, costs and the summary follow from the values and bounds as stated."""

from collections.abc import Iterator
from math import inf

import numpy as np

from freewidth.records import CurveRecord, Greedy, Level
from freewidth.verification.faults import differs
from freewidth.verification.instance import RELATIVE_TOLERANCE, Instance

_COST_TOLERANCE = 4 * RELATIVE_TOLERANCE


def _span(level: Level) -> tuple[float, float]:
    """The least and the most that the level's optimum can be."""
    unbounded = -inf if level.status == "infeasible" else inf
    return -inf if level.value is None else level.value, unbounded if level.bound is None else level.bound


def statuses(asked: Instance) -> Iterator[str]:
    """Each status fits its value and bound, and no selection in the result breaks another level's bound."""
    known = {claimed.level.rows: claimed.name for claimed in asked.levels if claimed.level.rows}
    if asked.record.greedy:
        known.setdefault(asked.record.greedy.rows, "greedy")
    witnesses = [
        (asked.value_at(rows), asked.task.counts(asked.rows_at(rows)), known[rows]) for rows in known
    ]
    worth = np.array(
        [value - asked.margin(value, rows) for (value, _, _), rows in zip(witnesses, known, strict=True)]
    )
    held = np.array([counts for _, counts, _ in witnesses]).reshape(len(witnesses), len(asked.groups))
    for claimed in asked.levels:
        level, (value, bound) = claimed.level, _span(claimed.level)
        fits = {"optimal": value == bound, "infeasible": bound == -inf}.get(level.status, value < bound)
        if not fits:
            figures = f"value {asked.sign * value} and bound {asked.sign * bound}"
            yield f"{claimed.name} is {level.status} with {figures}"
        better = np.flatnonzero(worth > (bound if bound == -inf else asked.ceiling(level, bound)))
        meets = ((held[better] >= claimed.limits.floors) & (held[better] <= claimed.limits.caps)).all(axis=1)
        if meets.any():
            value, _, name = witnesses[better[meets][0]]
            yield f"{claimed.name}: {name} meets its quota with {asked.sign * value}, beyond its bound"


def _reaches(asked: Instance, level: Level | Greedy, value: float, target: float) -> bool:
    """Whether a level's value or bound is, within rounding, as large as the baseline's."""
    return value + asked.margin_of(level) >= target - asked.margin_of(asked.record.baseline)


def verdicts(asked: Instance) -> Iterator[str]:
    best, best_bound = _span(asked.record.baseline)
    fewest, most = asked.count_ranges()
    for claimed in asked.levels:
        value, bound = _span(claimed.level)
        if np.all(claimed.limits.floors <= fewest) and np.all(claimed.limits.caps >= most):
            verdict = "free"  # the quota rules nothing out
        elif claimed.level.status == "infeasible":
            verdict = "infeasible"
        elif _reaches(asked, claimed.level, value, best_bound):
            verdict = "free"
        else:
            verdict = "unknown" if _reaches(asked, claimed.level, bound, best) else "costs"
        yield from differs(f"{claimed.name}: verdict", claimed.level.verdict, verdict)


def costs(asked: Instance) -> Iterator[str]:
    best, best_bound = _span(asked.record.baseline)
    zero = asked.margin_of(asked.record.baseline)

    def cost(level: Level | Greedy) -> float | None:
        if level.value is None:
            return None
        if _reaches(asked, level, level.value, best):
            return 0.0
        return asked.sign * (1 - level.value / best) if asked.sign * best > zero else None

    def cost_range(level: Level) -> tuple[float, float] | None:
        value, bound = _span(level)
        if value == -inf:
            return None
        if asked.sign < 0 and -best_bound <= zero:
            return None
        if asked.sign > 0 and best <= zero:
            return (0.0, 1.0) if abs(value) <= asked.margin_of(level) and zero < best_bound else None
        least, most = (
            [asked.sign * (1 - each / end) for end in (best, best_bound)] for each in (bound, value)
        )
        low = 0.0 if _reaches(asked, level, bound, best) else min(least)
        return low, max(low, *most)

    for claimed in asked.levels:
        level, free = claimed.level, claimed.level.verdict == "free"
        # A score far below zero costs many times the whole of OPT(0).
        within = _COST_TOLERANCE * max([1.0, *(level.cost_range or ())])
        yield from differs(f"{claimed.name}: cost", level.cost, 0.0 if free else cost(level), within)
        expected = (0.0, 0.0) if free else cost_range(level)
        yield from differs(f"{claimed.name}: cost_range", level.cost_range, expected, within)
    if greedy := asked.record.greedy:
        yield from differs("greedy: shortfall", greedy.shortfall, cost(greedy), _COST_TOLERANCE)


def summary(asked: Instance) -> Iterator[str]:
    record = asked.record
    proven = all(claimed.level.status in ("optimal", "infeasible") for claimed in asked.levels)
    yield from differs("proven", record.proven, proven)
    if not isinstance(record, CurveRecord):
        if asked.request["seats"] == "free" and (record.seats or not asked.request.get("rules")):
            yield from differs("the verdict at the free level", record.verdict, "free")
        return
    by_floors = asked.request["vary"] == "floors"
    expected = {
        **dict.fromkeys(
            ("free_seats", "free_width", "free_through", "free_seats_range", "free_seats_estimate")
        ),
        **{
            "free_cap": None,
            "affordable_seats": None,
            "affordable_cap": None,
            "first_seat": {},
            "shut_out": {},
        },
        "vary": asked.request["vary"],
        "max_cost": asked.request["max_cost"],
        **(_floors_summary(asked, record) if by_floors else _caps_summary(record)),
    }
    if record.max_cost is not None:
        limit = record.max_cost * (1 + RELATIVE_TOLERANCE)
        for level in record.levels:
            if level.cost_range and level.cost_range[1] <= limit:
                expected |= {"affordable_seats": level.seats, "affordable_cap": level.cap}
    for name, value in expected.items():
        yield from differs(name, getattr(record, name), value)
    if by_floors and _span(record.levels[0]) != _span(record.baseline):
        yield "level 0 and the baseline differ"


def _floors_summary(asked: Instance, record: CurveRecord) -> dict[str, object]:
    levels, best = list(enumerate(record.levels)), _span(record.baseline)[0]
    free = max((seats for seats, level in levels if level.verdict == "free"), default=0)
    possible = max((seats for seats, level in levels if level.verdict in ("free", "unknown")), default=0)
    as_good = [
        seats
        for seats, level in levels
        if level.value is not None and _reaches(asked, level, level.value, best)
    ]
    through: int | None = record.k
    for seats, level in reversed(levels):
        if level.verdict != "free":
            through = None if level.verdict == "unknown" else seats - 1
    floors = np.array([claimed.limits.floors for claimed in asked.levels[1:]])
    shut_out = asked.by_name(floors[-1], keep=floors[-1] == 0)
    return {
        "free_seats": free if free == possible else None,
        "free_width": free / record.k if free == possible else None,
        "free_through": through,
        "free_seats_range": (free, possible),
        "free_seats_estimate": max([free, *as_good]),
        "first_seat": asked.by_name([next(iter(np.flatnonzero(seats).tolist()), None) for seats in floors.T]),
        "shut_out": {column: tuple(labels) for column, labels in shut_out.items()},
    }


def _caps_summary(record: CurveRecord) -> dict[str, object]:
    open_caps = {
        level.cap or 0: level.verdict for level in record.levels if level.verdict in ("free", "unknown")
    }
    return {"free_cap": min(open_caps) if open_caps and open_caps[min(open_caps)] == "free" else None}
