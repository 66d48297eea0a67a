"""Under a score: who gets the seats, at what rate and from which score. Figures, and no legal conclusion."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from math import floor

from freewidth.phrases import listed
from freewidth.records import CurveRecord, Level, SelectionRecord
from freewidth.report.document import Block, TextTable
from freewidth.report.levels import Result, has_quota, leading_groups, level_name
from freewidth.report.words import EXACT, capitalised, label_text, number, percent

FOUR_FIFTHS = Fraction(4, 5)


def rate_ratio(sizes: Mapping[str, int], counts: Mapping[str, int]) -> Fraction:
    """The lowest selection rate among one column's groups, over the highest."""
    rates = [Fraction(counts.get(label, 0), size) for label, size in sizes.items() if size]
    return min(rates) / max(rates) if any(rates) else Fraction(0)


def rate_tables(record: Result, limit: int) -> Iterator[Block]:
    if "score" not in record.needs or not (levels := _contrasted(record)):
        return
    worst = "Highest" if record.input["request"]["lower_is_better"] else "Lowest"
    for column, sizes in record.groups.items():
        rows = [
            [
                label_text(label) if not place else "",
                title,
                number(seats := level.counts.get(column, {}).get(label, 0)),
                percent(seats / sizes[label] if sizes[label] else None),
                number(level.cutoffs.get(column, {}).get(label), EXACT),
            ]
            for label in leading_groups(record, column, limit // len(levels))
            for place, (title, level) in enumerate(levels.items())
        ]
        titles = [label_text(column), "", "Seats", "Rate"]
        titles += [f"{worst} score admitted"] if record.baseline.cutoffs else []  # older results have none
        yield TextTable(titles, [row[: len(titles)] for row in rows], (0, 1))
        ratios = [
            f"{_ratio_text(rate_ratio(sizes, level.counts.get(column, {})))} ({title})"
            for title, level in levels.items()
        ]
        yield f"The lowest rate over the highest: {listed(ratios)}."
        if isinstance(record, CurveRecord):
            yield _four_fifths(record, column)
    if record.groups:
        yield "A rate is the share of a group's rows that is chosen."
    if isinstance(record, CurveRecord):
        yield from _first_to_cost(record)


def _contrasted(record: Result) -> dict[str, Level]:
    if isinstance(record, SelectionRecord):
        levels = {"no quota": record.baseline, "with the quota": record} if has_quota(record) else {}
        levels = levels or {"no quota": record}
    else:
        levels = {"no quota": record.baseline}
        if strictest := next((level for level in reversed(record.levels) if level.rows), None):
            levels |= {level_name(strictest): strictest} if has_quota(strictest) else {}
    return {title: level for title, level in levels.items() if level.rows}


def _ratio_text(ratio: Fraction) -> str:
    """Rounded down, so that what falls short of four fifths never reads as 0.80."""
    return f"{floor(100 * ratio) / 100:.2f}"


def _four_fifths(curve: CurveRecord, column: str) -> str:
    levels, sizes = [level for level in curve.levels if level.rows], curve.groups[column]
    reached = [rate_ratio(sizes, level.counts.get(column, {})) >= FOUR_FIFTHS for level in levels]
    if not any(reached):
        return "At no level does that ratio reach four fifths."
    first = reached.index(True)
    opening = f"That ratio first reaches four fifths at {level_name(levels[first])}"
    if not reached[-1]:
        return f"{opening}, and is below it again at {level_name(levels[-1])}."
    lasting = len(reached) - [*reversed(reached), False].index(False)
    return f"{opening}, and stays there{'' if lasting == first else f' from {level_name(levels[lasting])}'}."


def _first_to_cost(curve: CurveRecord) -> Iterator[str]:
    """The floors that the last free selection before the first costly level falls short of."""
    at = next((place for place, level in enumerate(curve.levels) if level.verdict != "free"), 0)
    if curve.vary != "floors" or not at or curve.levels[at].verdict != "costs":
        return
    level, before = curve.levels[at], curve.levels[at - 1]
    raised = [
        f"{seats} for {label_text(label)} ({label_text(column)})"
        for column, floors in level.floors.items()
        for label, seats in floors.items()
        if seats > before.counts.get(column, {}).get(label, 0)
    ]
    if raised:
        subject = "floor to cost something is" if len(raised) == 1 else "floors to cost something are"
        yield capitalised(f"the first {subject} {listed(raised)}, at {level_name(level)}.")
