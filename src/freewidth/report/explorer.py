"""What the page needs to draw the pool and step through the levels, cut down to a budget."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from jinja2.utils import htmlsafe_json_dumps

from freewidth.phrases import listed
from freewidth.records import CurveRecord, Level, Projection
from freewidth.report.draw import tie_note
from freewidth.report.levels import (
    Result,
    free_level,
    has_quota,
    leading_groups,
    level_name,
    level_number,
    paradox_levels,
)
from freewidth.report.prices import price, standing
from freewidth.report.scatter import Scatter, scatter
from freewidth.report.words import capitalised, label_text, number, printable, sentence

WIDTH, MOST_HEIGHT, MARGIN = 640, 420, 14
COLOURED_GROUPS = 9

# Sizes in bytes, without the text that goes with each. The budget leaves the rest of 2 MB to the page.
_BUDGET = 1_200_000
_ROW_BYTES = 110
_STEP_BYTES = 300
_CHANGE_BYTES = 7
_LEAST_HEIGHT = 60
_MOST_SAMPLED = 2000


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    group: int
    colour: int  # COLOURED_GROUPS for every smaller group
    row: int | None  # its index among the explorer's `names`, if some step selects it


@dataclass(frozen=True)
class Patch:
    """A square of the pool's density."""

    x: float
    y: float
    width: float
    height: float
    shade: float


@dataclass(frozen=True)
class Picture:
    height: int
    points: Sequence[Point]
    patches: Sequence[Patch]
    legend: Sequence[tuple[int, str]]  # colour, then label
    choices: Sequence[tuple[int, str]]  # the groups that can be highlighted: index, then label
    caption: str


@dataclass(frozen=True)
class Explorer:
    """Each of the `steps` lists the rows that enter and leave, as indices among `names`."""

    steps: Sequence[dict[str, Any]]
    start: int
    chosen: frozenset[int]  # at the start
    names: Sequence[str]
    picture: Picture | None
    is_thinned: bool


def explorer(record: Result, group_limit: int) -> Explorer:
    if isinstance(record, CurveRecord):
        first = free_level(record) or record.levels[0]
        levels = _within_budget(record, first)
        is_thinned = len(levels) < len(record.levels)
    else:
        first, levels, is_thinned = (
            record,
            [record.baseline, record] if has_quota(record) else [record],
            False,
        )
    ids = {row: name for level in levels for row, name in zip(level.rows, level.ids, strict=False)}
    index_of = {row: index for index, row in enumerate(ids)}
    return Explorer(
        steps=list(_steps(record, levels, index_of)),
        start=next(index for index, level in enumerate(levels) if level is first),
        chosen=frozenset(index_of[row] for row in first.rows if row in index_of),
        names=[printable(label_text(name)) for name in ids.values()],
        picture=_picture(record, record.projection, index_of, group_limit) if record.projection else None,
        is_thinned=is_thinned,
    )


def _within_budget(curve: CurveRecord, first: Level) -> list[Level]:
    """Every level if they fit, or else every second, fourth and so on, with those that the answer names."""
    named = {
        level_number(first),
        level_number(curve.levels[-1]),
        *map(level_number, paradox_levels(curve)[:1]),
    }
    stride = 1
    while True:
        levels = [
            level
            for index, level in enumerate(curve.levels)
            if index % stride == 0 or level_number(level) in named
        ]
        if stride >= len(curve.levels) or _fits(curve, levels):
            return levels
        stride *= 2


def _fits(curve: CurveRecord, levels: Sequence[Level]) -> bool:
    size = _STEP_BYTES * len(levels)
    seen: set[str] = set()
    before: set[str] = set()
    for level in levels:
        ids = set(level.ids) or before
        texts = [*map(label_text, ids - seen), *_details(curve, level)]
        size += len(htmlsafe_json_dumps(list(map(printable, texts))))
        size += _ROW_BYTES * len(ids - seen) + _CHANGE_BYTES * len(ids ^ before)
        if size > _BUDGET:
            return False
        seen |= ids
        before = ids
    return True


def _steps(record: Result, levels: Sequence[Level], index_of: dict[int, int]) -> Iterator[dict[str, Any]]:
    before: set[int] = set()
    for level in levels:
        rows = {index_of[row] for row in level.rows if row in index_of} or before
        if isinstance(record, CurveRecord):
            name = capitalised(level_name(level))
        else:
            name = "The quota" if has_quota(level) else "No quota"
        yield {
            "name": name,
            "verdict": level.verdict,
            "title": printable(
                f"{name} {price(record, level)}." if has_quota(level) else f"{name}: nothing is ruled out."
            ),
            "text": printable(" ".join(_details(record, level))),
            "empty": not level.rows,
            "enter": sorted(rows - before),
            "leave": sorted(before - rows),
        }
        before = rows


def _details(record: Result, level: Level) -> Iterator[str]:
    if level.reason:
        yield sentence(level.reason)
    if level.rows:
        yield standing(record, level)
    for column, counts in level.counts.items():
        floors = level.floors.get(column, {})
        held = [
            f"{label_text(label)} ({number(count)}{f', floor {floors[label]}' if floors.get(label) else ''})"
            for label, count in counts.items()
            if count
        ]
        yield f"Rows by {label_text(column)}: {listed(held, 8)}."
    yield from tie_note(record, level)


def _picture(
    record: Result, projection: Projection, index_of: dict[int, int], group_limit: int
) -> Picture | None:
    pool = scatter(record, index_of)
    # Selected rows come last, so that nothing is drawn over them.
    spots = pool.others[:: -(-len(pool.others) // _MOST_SAMPLED) or 1] + pool.selected
    if not spots:
        return None
    column = projection.column or ""
    sizes = record.groups.get(column, {})
    number_of = {label: index for index, label in enumerate(sizes)}
    coloured = leading_groups(record, column, COLOURED_GROUPS)
    colours = {number_of[label]: colour for colour, label in enumerate(coloured)}
    legend = list(enumerate(map(label_text, coloured)))
    if len(sizes) > len(coloured):
        legend.append((COLOURED_GROUPS, f"{len(sizes) - len(coloured):,} more"))
    corners = [(x + far * side, y + far * side) for x, y, side, _ in pool.squares for far in (0, 1)]
    height, places = _placed([(spot.x, spot.y) for spot in spots] + corners)
    points = [
        Point(x, y, spot.group, colours.get(spot.group, COLOURED_GROUPS), index_of.get(spot.row))
        for spot, (x, y) in zip(spots, places, strict=False)
    ]
    patches = [
        Patch(left, top, round(right - left, 1), round(bottom - top, 1), square.shade)
        for square, (left, bottom), (right, top) in zip(
            pool.squares, places[len(spots) :: 2], places[len(spots) + 1 :: 2], strict=True
        )
    ]
    choices = [(number_of[label], label_text(label)) for label in leading_groups(record, column, group_limit)]
    caption = _caption(pool, len(spots), record.input["rows"], projection.method)
    return Picture(height, points, patches, legend, choices, caption)


def _caption(pool: Scatter, drawn: int, pool_size: int, method: str) -> str:
    if drawn >= pool_size:
        shown = "The pool"
    elif pool.others:
        shown = f"{drawn:,} of the {pool_size:,} rows, selected ones included"
    else:
        shown = "The rows that some selection holds"
    caption = f"{shown}, placed by {method}, which can distort distances. Ringed rows are selected."
    if pool.squares:
        caption += " Grey squares show where the other rows crowd; sparse places are left blank."
    return caption


def _placed(points: Sequence[tuple[float, float]]) -> tuple[int, list[tuple[float, float]]]:
    """The picture's height and each point's place in it, with one scale for both axes."""
    xs, ys = zip(*points, strict=True)
    across, up = max(xs) - min(xs), max(ys) - min(ys)
    unit = max(across / (WIDTH - 2 * MARGIN), up / (MOST_HEIGHT - 2 * MARGIN)) or 1
    height = max(_LEAST_HEIGHT, round(up / unit) + 2 * MARGIN)
    middle_x, middle_y = min(xs) + across / 2, min(ys) + up / 2
    return height, [
        (round(WIDTH / 2 + (x - middle_x) / unit, 1), round(height / 2 - (y - middle_y) / unit, 1))
        for x, y in points
    ]
