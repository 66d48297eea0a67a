"""The answer that a report opens with."""

import math
from collections.abc import Iterator, Mapping, Sequence

from freewidth.phrases import counted, listed, number_ranges
from freewidth.records import CurveRecord, Header, Level, PerGroup, SelectionRecord
from freewidth.report.assumptions import lost_groups
from freewidth.report.levels import (
    Result,
    estimated_level,
    free_level,
    has_quota,
    is_exact,
    level_name,
    level_number,
    paradox_levels,
)
from freewidth.report.prices import price, score_change, shown_value, standing, unit, value_digits
from freewidth.report.terms import (
    is_diversity,
    level_terms,
    limit_terms,
    no_loss,
    stake,
    what_stopped,
    worsens,
)
from freewidth.report.words import capitalised, label_text, number, percent, sentence

_GROUPS_NAMED, _NAMED_OF_MANY = 8, 4
# A proven ceiling further than this above the loss found says more of the bound than of the quota.
_TELLING_GAP = 0.01


def headline(record: Result) -> str:
    if isinstance(record, SelectionRecord):
        return _selection_headline(record)
    if _leads_with_points(record):
        strictest = record.levels[-1]
        loss = f"{capitalised(_subject(record, strictest))} {score_change(record, strictest)}."
        return f"{_finding(record)} {loss}"
    return _finding(record)


def lead(record: Result) -> list[str]:
    """The sentences under the headline."""
    stopped = ["Interrupted: this is what was known by then."] if record.interrupted else []
    body = _selection_lead(record) if isinstance(record, SelectionRecord) else _curve_lead(record)
    notes = [note for note in record.notes if isinstance(record, SelectionRecord) or not _is_theory(note)]
    return [*stopped, *lost_groups(record.input), *body, *notes]


def theory(curve: CurveRecord) -> Iterator[str]:
    """What follows the level table, for the reader who wants the field's own terms."""
    if curve.free_seats is not None:
        yield f"The highest free level is known as M*. Here M* = {curve.free_seats}."
    elif curve.free_seats_range:
        low, high = curve.free_seats_range
        estimate = curve.free_seats_estimate
        guess = "" if estimate is None else f"; the best estimate is {estimate}"
        yield f"The highest level that loses nothing is known as M*. It lies between {low} and {high}{guess}."
    yield from filter(_is_theory, curve.notes)


def _is_theory(note: str) -> bool:
    return "(the Alabama paradox)" in note


def _leads_with_points(curve: CurveRecord) -> bool:
    return "score" in curve.needs and curve.levels[-1].verdict != "free" and bool(curve.levels[-1].rows)


def _finding(curve: CurveRecord) -> str:
    if curve.free_seats == 0:
        return f"0 of {curve.k} seats are free: none can be reserved without a loss in {stake(curve)}."
    if curve.free_seats is not None:
        amount = "All" if curve.free_seats == curve.k else f"{curve.free_seats} of"
        verb, pronoun = ("is", "it") if curve.free_seats == 1 else ("are", "them")
        return f"{amount} {curve.k} seats {verb} free: reserving {pronoun} {no_loss(curve)}."
    if curve.free_cap is not None:
        return f"A cap of {curve.free_cap} on every group is free: it {no_loss(curve)}."
    if curve.vary == "caps" and all(level.verdict != "unknown" for level in curve.levels):
        return "None of the caps measured is free."
    free = free_level(curve)
    known = ""
    if free and has_quota(free):
        verb = "is" if free.seats == 1 else "are"
        known = (
            f"At least {free.seats} of {curve.k} seats {verb} free. "
            if free.seats
            else f"A cap of {free.cap} on every group is free. "
        )
    return known + (_ceiling(curve) or f"{'The rest' if known else 'What the quota loses'} is not settled.")


def _ceiling(curve: CurveRecord) -> str | None:
    """The most that any level can lose, if every level has a bound."""
    possible = [level for level in curve.levels if level.verdict != "infeasible"]
    ceilings = [level.cost_range[1] for level in possible if level.cost_range]
    if not ceilings or len(ceilings) < len(possible):
        return None
    scope = "at any cap measured" if curve.vary == "caps" else "however many seats it reserves"
    scope = scope if len(possible) == len(curve.levels) else "wherever it can be met"
    ceiling = percent(max(ceilings), math.ceil)
    loss = max(level.cost or 0 for level in possible)
    if max(ceilings) - loss <= _TELLING_GAP:
        return f"The quota {worsens(curve)} by at most {ceiling}, {scope}."
    found = f"{worsens(curve)} by up to {percent(loss, math.ceil)}" if loss else no_loss(curve)
    return f"In the best selections found, the quota {found}. Proven so far: it costs at most {ceiling}."


def _subject(curve: CurveRecord, level: Level) -> str:
    return "the whole quota" if level.seats == curve.k else level_name(level)


def _curve_lead(curve: CurveRecord) -> Iterator[str]:
    free = free_level(curve)
    if curve.baseline.rows:
        yield _yardstick(curve)
    yield level_terms(curve)
    if not curve.proven:
        yield _how_far_proven(curve)
    if estimate := estimated_level(curve):
        yield f"The best selection found at level {estimate.seats} equals the best found with no quota."
        yield from _whose(estimate.floors, f"the seats of level {estimate.seats}")
    elif free and free.rows and has_quota(free):
        if free.seats:
            yield from _whose(free.floors, "the free seats")
        yield from _moved(curve, free)
    if costly := paradox_levels(curve):
        where = f"level{'s' if len(costly) > 1 else ''} {number_ranges(map(level_number, costly))}"
        yield f"Reserving fewer seats is not always free: there is a loss at {where}, as explained below."
    yield from _prices_beyond(curve, estimate or free)
    if curve.max_cost is not None:
        yield _affordable(curve)
    yield from _unseated(curve, curve.levels[-1].floors, curve.shut_out, "the whole quota")
    infeasible = [level for level in curve.levels if level.verdict == "infeasible"]
    if infeasible:
        noun = ("Cap" if curve.vary == "caps" else "Level") + ("s" if len(infeasible) > 1 else "")
        where = f"At {level_name(infeasible[0])}: " if len(infeasible) > 1 else ""
        reason = f" {where}{sentence(infeasible[0].reason)}" if infeasible[0].reason else ""
        yield f"{noun} {number_ranges(map(level_number, infeasible))} cannot be met.{reason}"


def _yardstick(curve: CurveRecord) -> str:
    is_proven = curve.baseline.status == "optimal"
    digits = max(value_digits(curve, level) for level in curve.levels)
    value = f"{shown_value(curve, curve.baseline, digits)}{unit(curve)}"
    best = "at best" if is_proven else "in the best selection found"
    if is_diversity(curve):
        return f"Diversity here is the {curve.noun}. With no quota it is {value} {best}."
    return f"With no quota, the {curve.noun} is {value} {best}."


def _how_far_proven(curve: CurveRecord) -> str:
    if curve.free_seats is not None or curve.free_cap is not None:
        return f"The answer above is proven, but some levels' values are only bounded. {what_stopped(curve)}"
    unsettled = sum(level.verdict == "unknown" for level in curve.levels)
    verb = "is" if unsettled == 1 else "are"
    if not unsettled:
        return f"Some levels' values are only bounded. {what_stopped(curve)}"
    return f"{counted(unsettled, 'level')} {verb} not settled. {what_stopped(curve)}"


def _moved(record: Header, free: Level) -> Iterator[str]:
    if "score" in record.needs and (moved := len(set(free.rows) - set(record.baseline.rows))):
        yield f"Free refers to the score: the quota still changes who holds {counted(moved, 'seat')}."


def _whose(floors: Mapping[str, Mapping[str, int]], subject: str) -> Iterator[str]:
    for column, seats in floors.items():
        holders = [label for label, count in seats.items() if count]
        if not holders:
            continue
        is_many = len(seats) > _GROUPS_NAMED
        if is_many:
            holders.sort(key=lambda label: -seats[label])
        held = [f"{label_text(label)} ({counted(seats[label], 'seat')})" for label in holders]
        if is_many:
            yield f"By {column}, {subject} go to {_some_of(held, len(seats))}."
            continue
        without = [label_text(label) for label, count in seats.items() if not count]
        rest = f" None is reserved for {listed(without)}." if without else ""
        yield f"By {column}, {subject} go to {listed(held)}.{rest}"


def _some_of(names: Sequence[str], groups: int) -> str:
    amount = "all" if len(names) == groups else f"{len(names):,} of"
    return f"{amount} {groups:,} groups: {listed(names, _NAMED_OF_MANY)}"


def _prices_beyond(curve: CurveRecord, edge: Level | None) -> Iterator[str]:
    beyond = curve.levels[curve.levels.index(edge) + 1 :] if edge else curve.levels
    possible = [level for level in beyond if level.verdict != "infeasible"]
    for level in possible[:1] + possible[1:][-1:]:
        is_in_headline = level is curve.levels[-1] and curve.needs == ("score",) and is_exact(curve, level)
        if not is_in_headline:
            yield f"{capitalised(_subject(curve, level))} {price(curve, level)}."


def _affordable(curve: CurveRecord) -> str:
    if curve.vary == "caps":
        reach = f"a cap of {curve.affordable_cap}" if curve.affordable_cap else "no cap"
    else:
        reach = "no level" if curve.affordable_seats is None else f"level {curve.affordable_seats}"
    return f"Within --max-cost {curve.max_cost:g}, {reach} is proven affordable."


def _unseated(
    record: Header, seats: PerGroup, labels_by_column: Mapping[str, Sequence[str]], subject: str
) -> Iterator[str]:
    most_groups = max(map(len, record.groups.values()), default=0)
    if most_groups <= record.k:
        remedy = "--at-least 1 would give every group a seat"
    else:
        remedy = f"--at-least 1 would give every group a seat, but needs -k {most_groups} or more"
    for column, labels in labels_by_column.items():
        if labels:
            texts, groups = list(map(label_text, labels)), len(record.groups[column])
            holders = sum(map(bool, seats.get(column, {}).values()))
            seated = f" seats {holders:,} of {groups:,} groups and"
            is_many = groups > _GROUPS_NAMED
            names = listed(texts, _NAMED_OF_MANY if is_many else _GROUPS_NAMED)
            yield f"By {column}, {subject}{seated if is_many else ''} shuts out {names}; {remedy}."


def _selection_headline(chosen: SelectionRecord) -> str:
    if not chosen.rows:
        return "No selection was found in time."
    done = f"{counted(chosen.k, 'row')} {'chosen' if chosen.needs else 'drawn'}"
    if not has_quota(chosen):
        return f"{done}, with no quota."
    meaning = f": it {no_loss(chosen)}" if chosen.verdict == "free" else ""
    return f"{done}. The quota {price(chosen, chosen)}{meaning}."


def _selection_lead(chosen: SelectionRecord) -> Iterator[str]:
    if not chosen.rows:
        yield f"{what_stopped(chosen)} A looser quota is easier to meet."
        return
    yield standing(chosen, chosen)
    if not chosen.proven:
        yield what_stopped(chosen)
    if chosen.verdict == "free":
        yield from _moved(chosen, chosen)
    if chosen.mean_distance is not None:
        yield f"Mean score: {number(chosen.score)}. Mean distance: {number(chosen.mean_distance)}."
    if chosen.seats and has_quota(chosen):
        amount = "all" if chosen.seats == chosen.k else f"{chosen.seats} of the"
        yield f"The quota reserves {amount} {chosen.k} seats."
        yield from _whose(chosen.floors, "these")
    yield from limit_terms(chosen)
    absent = {
        column: [
            label for label, count in counts.items() if not count and label not in _barred(chosen, column)
        ]
        for column, counts in chosen.counts.items()
        if len(counts) <= chosen.k or chosen.seats  # under a cap on households, most get no seat
    }
    yield from _unseated(chosen, chosen.counts, absent, "this selection")


def _barred(level: Level, column: str) -> set[str]:
    return {label for label, cap in level.caps.get(column, {}).items() if cap == 0}
