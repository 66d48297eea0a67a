"""The answer that a report opens with."""

import math
from collections.abc import Iterator, Mapping, Sequence

from freewidth.phrases import counted, listed, number_ranges
from freewidth.records import CurveRecord, Header, Level, SelectionRecord
from freewidth.report.assumptions import lost_groups
from freewidth.report.levels import (
    Result,
    estimated_level,
    free_level,
    has_quota,
    is_blend,
    level_name,
    level_number,
)
from freewidth.report.prices import price, score_change, shown_value, standing, unit
from freewidth.report.words import capitalised, label_text, number, percent, sentence

_UNSEATED_NAMED = 8
# A proven ceiling further than this above the loss found says more of the bound than of the quota.
_TELLING_GAP = 0.01


def headline(record: Result) -> str:
    if isinstance(record, SelectionRecord):
        return _selection_headline(record)
    finding = _finding(record)
    strictest = record.levels[-1]
    if "score" in record.needs and strictest.verdict != "free" and strictest.rows:
        return f"{capitalised(_subject(record, strictest))} {score_change(record, strictest)}; {finding}."
    return f"{capitalised(finding)}."


def lead(record: Result) -> list[str]:
    """The sentences under the headline."""
    stopped = ["Interrupted: this is what was known by then."] if record.interrupted else []
    body = _selection_lead(record) if isinstance(record, SelectionRecord) else _curve_lead(record)
    return [*stopped, *lost_groups(record.input), *body, *record.notes]


def _finding(curve: CurveRecord) -> str:
    if curve.free_seats is not None:
        amount = "all" if curve.free_seats == curve.k else f"{curve.free_seats} of"
        verb = "is" if curve.free_seats == 1 else "are"
        return f"{amount} {curve.k} seats {verb} free (M* = {curve.free_seats})"
    if curve.free_cap is not None:
        return f"a cap of {curve.free_cap} on every group is free, the tightest such cap measured"
    if curve.vary == "caps" and all(level.verdict != "unknown" for level in curve.levels):
        return "none of the caps measured is free"
    estimate = (
        "" if curve.free_seats_estimate is None else f"; best estimate M* = {curve.free_seats_estimate}"
    )
    possible = [level for level in curve.levels if level.verdict != "infeasible"]
    ceilings = [level.cost_range[1] for level in possible if level.cost_range]
    if ceilings and len(ceilings) == len(possible):
        subject = "every level" if len(possible) == len(curve.levels) else "every level that can be met"
        ceiling = percent(max(ceilings), math.ceil)
        loss = max(level.cost or 0 for level in possible)
        if max(ceilings) - loss <= _TELLING_GAP:
            return f"{subject} costs at most {ceiling}{estimate}"
        found = f"lose up to {percent(loss, math.ceil)}" if loss else "lose nothing"
        where = "in the blend, " if is_blend(curve) else ""
        proven = f"Proven so far: {subject} costs at most {ceiling}"
        return f"{where}the best selections found {found} to the quota{estimate}. {proven}"
    free = free_level(curve)
    if free and has_quota(free):
        return f"{level_name(free)} is proven free and the rest is not settled{estimate}"
    return f"the curve is not settled{estimate}"


def _subject(curve: CurveRecord, level: Level) -> str:
    return "the whole quota" if level.seats == curve.k else level_name(level)


def _curve_lead(curve: CurveRecord) -> Iterator[str]:
    free = free_level(curve)
    if not curve.proven:
        yield _how_far_proven(curve, free)
    if estimate := estimated_level(curve):
        yield f"The best selection found at level {estimate.seats} equals the best found with no quota."
        yield from _whose(estimate.floors)
    elif free and free.rows and has_quota(free):
        rule = f"Reserving {counted(free.seats, 'seat')}" if free.seats else capitalised(level_name(free))
        best = f", which stays at {shown_value(curve, free)}{unit(curve)}" if free.status == "optimal" else ""
        yield f"{rule} loses nothing in the {curve.noun}{best}."
        if free.seats:
            yield from _whose(free.floors)
        yield from _moved(curve, free)
    yield from _prices_beyond(curve, estimate or free)
    if curve.max_cost is not None:
        yield _affordable(curve)
    yield from _unseated(curve, curve.shut_out, "the whole quota")
    infeasible = [level for level in curve.levels if level.verdict == "infeasible"]
    if infeasible:
        noun = ("Cap" if curve.vary == "caps" else "Level") + ("s" if len(infeasible) > 1 else "")
        where = f"At {level_name(infeasible[0])}: " if len(infeasible) > 1 else ""
        reason = f" {where}{sentence(infeasible[0].reason)}" if infeasible[0].reason else ""
        yield f"{noun} {number_ranges(map(level_number, infeasible))} cannot be met.{reason}"


def _more_time(record: Header) -> str:
    if record.stopped == "gap":
        return "The search stopped at --gap. Lower that"
    if record.stopped == "size":
        return "The proof was too large to hold, so more time will help little. Choose a smaller k or pool"
    return "Let it run longer" if record.interrupted else "Time ran out. Raise --time-limit"


def _how_far_proven(curve: CurveRecord, free: Level | None) -> str:
    remedy = _more_time(curve)
    if curve.free_seats is not None or curve.free_cap is not None:
        return f"That is proven, but some levels' values are only bounded. {remedy} to tighten them."
    if curve.free_seats_range:
        low, high = curve.free_seats_range
        known = f"M*, the most seats that can be reserved at no loss, lies between {low} and {high}"
    else:
        known = f"so far, {level_name(free) if free else 'no cap'} is proven free"
    return f"Not every level is proven: {known}. {remedy} to settle more."


def _moved(record: Header, free: Level) -> Iterator[str]:
    if "score" in record.needs and (moved := len(set(free.rows) - set(record.baseline.rows))):
        yield f"Free refers to the score: the quota still changes who holds {counted(moved, 'seat')}."


def _whose(floors: Mapping[str, Mapping[str, int]]) -> Iterator[str]:
    for column, seats in floors.items():
        held = [f"{label_text(label)} ({counted(count, 'seat')})" for label, count in seats.items() if count]
        without = [label_text(label) for label, count in seats.items() if not count]
        rest = f" None is reserved for {listed(without, _UNSEATED_NAMED)}." if without else ""
        yield f"By {column}, the seats go to {listed(held)}.{rest}"


def _prices_beyond(curve: CurveRecord, edge: Level | None) -> Iterator[str]:
    beyond = curve.levels[curve.levels.index(edge) + 1 :] if edge else curve.levels
    possible = [level for level in beyond if level.verdict != "infeasible"]
    for level in possible[:1] + possible[1:][-1:]:
        yield f"{capitalised(_subject(curve, level))} {price(curve, level)}."


def _affordable(curve: CurveRecord) -> str:
    if curve.vary == "caps":
        reach = f"a cap of {curve.affordable_cap}" if curve.affordable_cap else "no cap"
    else:
        reach = "no level" if curve.affordable_seats is None else f"level {curve.affordable_seats}"
    return f"Within --max-cost {curve.max_cost:g}, {reach} is proven affordable."


def _unseated(record: Header, labels_by_column: Mapping[str, Sequence[str]], subject: str) -> Iterator[str]:
    most_groups = max(map(len, record.groups.values()), default=0)
    if most_groups <= record.k:
        remedy = "--at-least 1 would give every group a seat"
    else:
        remedy = f"--at-least 1 would give every group a seat, but needs -k {most_groups} or more"
    for column, labels in labels_by_column.items():
        if labels:
            names = listed(list(map(label_text, labels)), _UNSEATED_NAMED)
            yield f"By {column}, {subject} shuts out {names}; {remedy}."


def _selection_headline(chosen: SelectionRecord) -> str:
    if not chosen.rows:
        return "No selection was found in time."
    if not has_quota(chosen):
        return f"{chosen.k} rows chosen, with no quota."
    return f"{chosen.k} rows chosen. The quota {price(chosen, chosen)}."


def _selection_lead(chosen: SelectionRecord) -> Iterator[str]:
    if not chosen.rows:
        yield f"{_more_time(chosen)}, or loosen the quota."
        return
    yield standing(chosen, chosen)
    if not chosen.proven:
        yield f"{_more_time(chosen)} to prove more."
    if chosen.verdict == "free":
        yield from _moved(chosen, chosen)
    if chosen.mean_distance is not None:
        yield f"Mean score: {number(chosen.score)}. Mean distance: {number(chosen.mean_distance)}."
    if chosen.seats and has_quota(chosen):
        yield f"The quota reserves {chosen.seats} of the {chosen.k} seats."
        yield from _whose(chosen.floors)
    absent = {
        column: [
            label for label, count in counts.items() if not count and label not in _barred(chosen, column)
        ]
        for column, counts in chosen.counts.items()
        if len(counts) <= chosen.k or chosen.seats  # under a cap on households, most get no seat
    }
    yield from _unseated(chosen, absent, "this selection")


def _barred(level: Level, column: str) -> set[str]:
    return {label for label, cap in level.caps.get(column, {}).items() if cap == 0}
