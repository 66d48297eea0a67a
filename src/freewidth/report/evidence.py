"""The sections on how far to trust an answer: greedy's shortfall, diagnostics and resampling."""

from collections.abc import Iterator

from freewidth.phrases import counted, listed
from freewidth.records import CurveRecord, Header, Heuristics
from freewidth.report.document import Block, TextTable
from freewidth.report.prices import unit
from freewidth.report.words import DIGITS, digits_apart, number, percent


def greedy_shortfall(record: Header) -> Iterator[Block]:
    greedy, best = record.greedy, record.baseline
    if greedy is None or best.value is None:
        return
    shortcut = "farthest-first greedy" if record.sense == "max" else "adding one pick at a time"
    digits = digits_apart(greedy.value, best.value) if greedy.shortfall != 0 else DIGITS
    opening = (
        f"With no quota, the usual shortcut ({shortcut}) reaches {number(greedy.value, digits)}{unit(record)}"
    )
    yardstick = "the optimum" if best.status == "optimal" else "the best value found"
    behind = best.value - greedy.value if record.sense == "max" else greedy.value - best.value
    if greedy.shortfall == 0 or behind <= 0:
        yield f"{opening}, which equals {yardstick}."
        return
    gap = percent(greedy.shortfall) if greedy.shortfall else number(behind)
    yield (
        f"{opening}, which is {gap} short of {yardstick}, {number(best.value, digits)}{unit(record)}. "
        "That is the shortcut's own error, and no part of what a quota loses."
    )


def diagnostics(curve: CurveRecord, limit: int) -> Iterator[Block]:
    found = curve.diagnostics
    if not found:
        return
    if found["cost_exponent"] is not None:
        yield f"Cost exponent: {found['cost_exponent']:z.2f}. Cost grows like (M - M*) to this power."
    if alignments := [
        f"{name} {value:.3f}" for name, value in found["alignment"].items() if value is not None
    ]:
        yield (
            f"Alignment: {listed(alignments)}. That is the mean distance within groups over the mean "
            f"between them, on {counted(found['alignment_rows'], 'row')}. "
            "At 1, rows are no closer to their own group than to others."
        )
    if found["optima"] is not None:
        yield f"Optimal selections with no quota: {found['optima']:,}."
    if levels := found["levels"]:
        stride = -(-len(levels) // limit)
        yield TextTable(
            ["Cap" if curve.vary == "caps" else "Level", "Greedy", "Gap", "Local search", "Gap"],
            [_heuristics_row(level) for level in levels[::-stride][::-1]],
        )
        yield "Gaps are against the best value found at the same level."
    yield from found["notes"]


def stability(curve: CurveRecord, limit: int) -> Iterator[Block]:
    found = curve.resample
    if not found:
        return
    name = "M*" if found["measure"] == "free_seats" else "the tightest free cap"
    draws = f"{counted(found['count'], 'subsample')} of {percent(found['fraction'])} of the rows"
    if spread := found["spread"]:
        if spread["min"] == spread["max"]:
            movement = f"is always {spread['min']:g}"
        else:
            movement = (
                f"runs from {spread['min']:g} to {spread['max']:g}, with a median of {spread['median']:g}"
            )
        where = "" if found["settled"] == found["count"] else f"the {found['settled']:,} settled out of "
        whole = curve.free_cap or curve.free_seats
        against = "" if whole is None else f" On the whole pool it is {whole}."
        yield f"Over {where}{draws}, {name} {movement}.{against}"
        if 1 < len(found["counts"]) <= limit:
            rows = [(value, f"{count:,}") for value, count in found["counts"].items()]
            yield TextTable(["Cap" if curve.vary == "caps" else "M*", "Subsamples"], rows)
    else:
        yield f"In none of {draws} was {name} settled."
    fates = {
        "not settled": found["unsettled"],
        "refused": found["failed"],
        "interrupted": found["unfinished"],
    }
    if missing := [f"{count:,} {fate}" for fate, count in fates.items() if count]:
        cause = f" The first refusal: {found['first_failure']}" if found["first_failure"] else ""
        yield f"Subsamples not counted: {listed(missing)}.{cause}"


def _heuristics_row(level: Heuristics) -> list[str]:
    return [
        str(level["cap"] or level["seats"]),
        number(level["greedy"]),
        percent(level["greedy_gap"]),
        number(level["local_search"]),
        percent(level["local_search_gap"]),
    ]
