"""Every level of a quota family on one pool."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from freewidth.curve import notes
from freewidth.curve.header import build_header
from freewidth.curve.instance import Instance
from freewidth.curve.levels import LevelRecords
from freewidth.curve.verdicts import FreeSeats, Verdicts, free_cap, last_affordable
from freewidth.deadline import Deadline
from freewidth.errors import InputError
from freewidth.limits import check_memory
from freewidth.options import Request, SolveParameters
from freewidth.pool.model import Pool
from freewidth.quota.model import Quota
from freewidth.records import CurveRecord
from freewidth.search.solve import solve_levels

NEEDS_GROUPS = (
    "A cost curve needs groups. Name their column with --group, or use select to choose rows without a quota."
)
BYTES_PER_LEVEL_ENTRY = 100  # of a group's floor and count, or of a selected row and its id
SECONDS_PER_LEVEL_ENTRY = 1.5e-7
LEAST_SHARE_FOR_SEARCH, MOST_SHARE_FOR_SERVICE = 0.1, 0.15


def measure_pool(pool: Pool, request: Request, parameters: SolveParameters) -> CurveRecord:
    if not pool.groupings:
        raise InputError(NEEDS_GROUPS)
    deadline = Deadline.after(parameters.time_limit)
    instance = Instance.of(pool, request, parameters.seed)
    quotas = _build_quotas(instance)
    # Writing thousands of groups into thousands of levels takes seconds, which come out of the search's.
    writing = SECONDS_PER_LEVEL_ENTRY * len(quotas) * instance.scheme.membership.set_count
    if instance.objective.is_negated:  # each selection's nearest picks are worked out once more
        valuing = len(quotas) * instance.objective.valuing_work / 1e9
        writing += min(valuing, parameters.time_limit * MOST_SHARE_FOR_SERVICE)
    searching = max(deadline.seconds_left() - writing, parameters.time_limit * LEAST_SHARE_FOR_SEARCH)
    parameters = replace(parameters, time_limit=searching, levels_are_seats=request.vary == "floors")
    solved = solve_levels(instance.objective, quotas, parameters)
    verdicts = Verdicts(instance.objective, quotas, solved)
    build_record = _caps_record if request.vary == "caps" else _floors_record
    record = build_record(instance, verdicts, LevelRecords(instance, verdicts, deadline))
    return (
        _diagnosed(instance, verdicts, record) if request.diagnostics and not record.interrupted else record
    )


def _build_quotas(instance: Instance) -> list[Quota]:
    scheme, k, groups = instance.scheme, instance.request.k, instance.scheme.membership.set_count
    check_memory(f"A curve with k = {k:,} and {groups:,} groups", k * (k + groups) * BYTES_PER_LEVEL_ENTRY)
    if instance.request.vary == "caps":
        return [scheme.unrestricted(), *map(scheme.capped, _cap_levels(instance))]
    return scheme.at_levels(range(k + 1))


def _cap_levels(instance: Instance) -> Sequence[int]:
    return instance.request.caps or instance.scheme.cap_levels()


def _floors_record(instance: Instance, verdicts: Verdicts, records: LevelRecords) -> CurveRecord:
    request, names = instance.request, instance.scheme.names
    levels = tuple(records.level(seats, seats=seats) for seats in range(request.k + 1))
    free, affordable = FreeSeats.of(levels, verdicts), last_affordable(levels, request.max_cost)
    remarks = list(notes.on_paradox(instance.scheme, verdicts.quotas, levels, free.low))
    seated = np.array([quota.floors for quota in verdicts.quotas]) > 0
    first = names.per_group(seated.argmax(axis=0))  # level 0 seats nobody, so it can stand for "never"
    unseated = names.of_some((index, 0) for index in np.flatnonzero(~seated[-1]).tolist())
    return CurveRecord(
        **vars(build_header(instance, verdicts, levels, free.low, remarks)),
        levels=levels,
        free_seats=free.low if free.low == free.high else None,
        free_width=free.low / request.k if free.low == free.high else None,
        free_through=free.through,
        free_seats_range=(free.low, free.high),
        free_seats_estimate=free.estimate,
        max_cost=request.max_cost,
        affordable_seats=affordable.seats if affordable else None,
        first_seat={
            column: {label: at or None for label, at in ats.items()} for column, ats in first.items()
        },
        shut_out={column: tuple(labels) for column, labels in unseated.items()},
    )


def _caps_record(instance: Instance, verdicts: Verdicts, records: LevelRecords) -> CurveRecord:
    levels = tuple(records.level(index, cap=cap) for index, cap in enumerate(_cap_levels(instance), 1))
    affordable = last_affordable(levels, instance.request.max_cost)
    return CurveRecord(
        **vars(build_header(instance, verdicts, (records.level(0), *levels), verdicts.last_free(), [])),
        vary="caps",
        levels=levels,
        free_cap=free_cap(levels),
        max_cost=instance.request.max_cost,
        affordable_cap=affordable.cap if affordable else None,
    )


def _diagnosed(instance: Instance, verdicts: Verdicts, record: CurveRecord) -> CurveRecord:
    from freewidth.analysis.diagnostics import diagnose

    solved = list(zip(verdicts.quotas, verdicts.outcomes, strict=True))
    try:
        found = diagnose(instance.pool, instance.objective, solved, instance.shown, record)
    except KeyboardInterrupt:
        return replace(record, interrupted=True)
    return replace(record, diagnostics=found)
