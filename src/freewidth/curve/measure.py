"""Every level of a quota family on one pool."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from freewidth.curve import notes, verdicts
from freewidth.curve.goal import Goal
from freewidth.curve.picture import picture_of
from freewidth.curve.records import CurveRecord, Level
from freewidth.curve.request import Request
from freewidth.curve.schedule import Effort
from freewidth.curve.survey import Survey
from freewidth.errors import InputError
from freewidth.pool.limits import check_memory
from freewidth.pool.model import Pool
from freewidth.quota.allowance import countdown
from freewidth.quota.model import Quota
from freewidth.quota.scheme import Scheme

NEEDS_GROUPS = (
    "A cost curve needs groups. Name their column with --group, or use select to choose rows without a quota."
)
BYTES_PER_LEVEL_ENTRY = 100  # of a group's floor and count, or of a selected row and its id
SECONDS_PER_LEVEL_ENTRY = 1.5e-7
LEAST_SHARE_FOR_SEARCH = 0.1


def measure_pool(pool: Pool, request: Request, effort: Effort, projection: bool = True) -> CurveRecord:
    if not pool.groupings:
        raise InputError(NEEDS_GROUPS)
    seconds_left = countdown(effort.time_limit)
    goal = Goal.of(pool, request, effort.seed)
    scheme = Scheme(pool.groupings, goal.problem.membership, request, request.k)
    groups = scheme.membership.set_count
    needed = request.k * (request.k + groups) * BYTES_PER_LEVEL_ENTRY
    check_memory(f"A curve with k = {request.k:,} and {groups:,} groups", needed)
    vary = _vary_caps if request.vary == "caps" else _vary_floors
    fields = vary(goal, scheme, replace(effort, time_limit=seconds_left()))
    if projection:
        fields["projection"] = picture_of(goal, (fields["baseline"], *fields["levels"]))
    proven = all(
        level.status in ("optimal", "infeasible") for level in (fields["baseline"], *fields["levels"])
    )
    return CurveRecord(**fields, proven=proven, vary=request.vary, max_cost=request.max_cost)


def _vary_floors(goal: Goal, scheme: Scheme, effort: Effort) -> dict[str, Any]:
    every_level = range(scheme.k + 1)
    seconds_left = countdown(effort.time_limit)
    quotas = scheme.at_levels(every_level)
    # Writing thousands of groups into thousands of levels takes seconds, which come out of the search's.
    writing = SECONDS_PER_LEVEL_ENTRY * len(quotas) * scheme.membership.set_count
    searching = max(seconds_left() - writing, effort.time_limit * LEAST_SHARE_FOR_SEARCH)
    survey = Survey(goal, scheme, quotas, replace(effort, time_limit=searching))
    levels = tuple(survey.level(seats, seats=seats) for seats in every_level)
    free = verdicts.free_seats(levels, [survey.yardstick.matched_by(found) for found in survey.outcomes])
    top = free["free_seats_range"][0]
    affordable = _affordable(levels, goal.request)
    return {
        **survey.header(top, [*notes.on_paradox(scheme, survey.quotas, levels, top)]),
        **free,
        **_who_is_seated(scheme, survey.quotas),
        "baseline": levels[0],
        "levels": levels,
        "affordable_seats": affordable and affordable.seats,
    }


def _vary_caps(goal: Goal, scheme: Scheme, effort: Effort) -> dict[str, Any]:
    caps = goal.request.caps or scheme.cap_levels()
    survey = Survey(goal, scheme, [scheme.unrestricted(), *map(scheme.capped, caps)], effort)
    levels = tuple(survey.level(index, cap=cap) for index, cap in enumerate(caps, 1))
    affordable = _affordable(levels, goal.request)
    return {
        **survey.header(survey.last_free(), []),
        "baseline": survey.level(0),
        "levels": levels,
        "free_cap": verdicts.free_cap(levels),
        "affordable_cap": affordable and affordable.cap,
    }


def _affordable(levels: Sequence[Level], request: Request) -> Level | None:
    return None if request.max_cost is None else verdicts.last_affordable(levels, request.max_cost)


def _who_is_seated(scheme: Scheme, quotas: Sequence[Quota]) -> dict[str, Any]:
    seated = np.array([quota.floors for quota in quotas]) > 0
    # Level 0 seats nobody, so it can stand for "never".
    first = scheme.names.per_group(seated.argmax(axis=0))
    unseated = scheme.names.of_some((index, 0) for index in np.flatnonzero(~seated[-1]).tolist())
    return {
        "first_seat": {
            column: {label: at or None for label, at in firsts.items()} for column, firsts in first.items()
        },
        "shut_out": {column: tuple(labels) for column, labels in unseated.items()},
    }
