"""The level table and the group tables. None has more than `limit` lines."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from freewidth.phrases import listed
from freewidth.records import CurveRecord, Level, SelectionRecord
from freewidth.report.document import Block, TextTable
from freewidth.report.levels import Result, compared, free_level, is_blend, leading_groups, level_number
from freewidth.report.prices import (
    VERDICTS,
    cost_figure,
    score_digits,
    shown_bound,
    shown_value,
    value_digits,
)
from freewidth.report.terms import is_diversity
from freewidth.report.words import label_text, number, percent

_SHORTEST_FOLD = 3
_FLOOR_COLUMNS_WIDTH = 44  # characters

Run = Sequence[Level]


def level_table(curve: CurveRecord, limit: int) -> Iterator[Block]:
    every_run = _runs(curve)
    runs = _thinned(every_run, free_level(curve), limit)
    lasts = [run[-1] for run in runs]
    floors, floors_legend = _floor_columns(curve, lasts)
    columns = {"Cap" if curve.vary == "caps" else "Level": list(map(_span, runs))}
    columns |= _value_columns(curve, lasts)
    columns["Verdict"] = [VERDICTS[level.verdict] for level in lasts]
    names = [*columns, *(name for name, _ in floors)]
    cells = [*columns.values(), *(column for _, column in floors)]
    text_columns = (0, len(columns) - 1, *([len(columns)] if len(floors) == 1 else []))
    yield TextTable(names, list(zip(*cells, strict=True)), text_columns, [level.verdict for level in lasts])
    if not curve.proven:
        yield "A level's bound is a value that no selection there can beat."
    if floors:
        is_folded = len(floors) > 1 and any(len(run) > 1 for run in runs)
        yield floors_legend + (" A line for several levels shows the last one's." if is_folded else "")
    if len(runs) < len(every_run):
        yield "Some levels are left out; -o FILE.csv lists them all."


def group_tables(record: Result, limit: int) -> Iterator[Block]:
    for column, sizes in record.groups.items():
        labels = leading_groups(record, column, limit)
        pool_size = sum(sizes.values())
        columns = {"Pool": [f"{sizes[label]:,} ({percent(sizes[label] / pool_size)})" for label in labels]}
        if isinstance(record, SelectionRecord):
            for title, limits in (("Floor", record.floors.get(column)), ("Cap", record.caps.get(column))):
                if limits:
                    columns[title] = [number(limits.get(label)) for label in labels]
        for title, level in compared(record).items():
            columns[title] = [number(level.counts.get(column, {}).get(label, 0)) for label in labels]
        if isinstance(record, CurveRecord) and (first := record.first_seat.get(column)):
            columns["First seat"] = [
                f"level {first[label]}" if first.get(label) else "never" for label in labels
            ]
        rows = list(zip(map(label_text, labels), *columns.values(), strict=True))
        yield TextTable([label_text(column), *columns], rows)
        if len(labels) < len(sizes):
            yield (
                f"These are {len(labels)} of {len(sizes):,} groups: those with the most picks, "
                "then the largest. --json has them all."
            )
    if isinstance(record, CurveRecord) and record.first_seat:
        yield "First seat is the lowest level that reserves one for the group."


def _runs(curve: CurveRecord) -> list[Run]:
    """Neighbouring levels that read the same are folded, if there are enough of them."""
    runs: list[Run] = []
    for _, alike in groupby(curve.levels, lambda level: _figures(curve, level)):
        run = list(alike)
        runs += [run] if len(run) >= _SHORTEST_FOLD else [[level] for level in run]
    return runs


def _figures(curve: CurveRecord, level: Level) -> tuple[str | None, ...]:
    return (
        level.verdict,
        shown_value(curve, level),
        level.status,
        None if level.status == "optimal" else shown_bound(curve, level),
        number(level.score, score_digits(curve, level)),
        number(level.score_loss),
        cost_figure(curve, level),
    )


def _thinned(runs: list[Run], free: Level | None, limit: int) -> list[Run]:
    """Evenly spaced runs, with both ends and the edge of the free region among them."""
    if len(runs) <= limit:
        return runs
    edge = next((index for index, run in enumerate(runs) if run[-1] is free), 0)
    spaced = (round(place * (len(runs) - 1) / (limit - 3)) for place in range(limit - 2))
    return [runs[index] for index in sorted({*spaced, edge, min(edge + 1, len(runs) - 1)})]


def _span(run: Run) -> str:
    return str(level_number(run[0])) if len(run) == 1 else f"{level_number(run[0])}-{level_number(run[-1])}"


def _value_columns(curve: CurveRecord, levels: Sequence[Level]) -> dict[str, list[str]]:
    columns = {}
    digits = max(value_digits(curve, level) for level in levels)
    if "score" in curve.needs:
        in_score = max(score_digits(curve, level) for level in levels)
        columns["Mean score"] = [number(level.score, in_score) for level in levels]
        columns["Points lost"] = [number(level.score_loss) for level in levels]
    if "distance" in curve.needs:
        name = "Blend" if is_blend(curve) else "Diversity" if is_diversity(curve) else "Distance"
        name += f" ({curve.unit})" if curve.unit else ""
        columns[name if curve.proven else f"{name} found"] = [
            shown_value(curve, level, digits) for level in levels
        ]
    if not curve.proven:
        columns["Bound"] = [
            "reached" if level.status == "optimal" else shown_bound(curve, level, digits) for level in levels
        ]
    columns["Cost"] = [cost_figure(curve, level) or "-" for level in levels]
    return columns


def _floor_columns(curve: CurveRecord, levels: Sequence[Level]) -> tuple[list[tuple[str, list[str]]], str]:
    """A column for each group if they fit, else one that says what changes. Also the words for that."""
    if curve.vary == "caps":
        return [], ""
    groups = [(column, label) for column, sizes in curve.groups.items() for label in sizes]
    if (
        len(groups) > 1
        and sum(max(len(label), len(str(curve.k))) + 2 for _, label in groups) <= _FLOOR_COLUMNS_WIDTH
    ):
        columns = [
            (label, [number(level.floors.get(column, {}).get(label)) for level in levels])
            for column, label in groups
        ]
        return (
            columns,
            f"The columns on the right are the floors: the seats reserved by {listed(list(curve.groups))}.",
        )
    changes = [_floor_changes(*pair) for pair in zip([curve.baseline, *levels], levels, strict=False)]
    return [("Change in floors", changes)], "Changes in floors are from the line above."


def _floor_changes(before: Level, level: Level) -> str:
    parts = []
    for column, floors in level.floors.items():
        difference = Counter(floors)
        difference.subtract(before.floors.get(column, {}))
        if changes := [f"{label_text(label)} {count:+}" for label, count in difference.items() if count]:
            parts.append((f"{column}: " if len(level.floors) > 1 else "") + listed(changes, 4))
    return "; ".join(parts)
