"""The page's picture of the pool, in the picture's own coordinates."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from freewidth.analysis.picture import MAP
from freewidth.records import Projection
from freewidth.report.levels import Result, leading_groups
from freewidth.report.scatter import Scatter, scatter
from freewidth.report.words import label_text

WIDTH, MOST_HEIGHT, MARGIN = 640, 420, 20
COLOURED_GROUPS = 9

_LEAST_HEIGHT = 60
_MOST_SAMPLED = 2000
_LEAST_GAP, _MOST_SPREAD, _SPREAD_ROUNDS = 11.0, 250, 30
_GOLDEN_ANGLE = 2.4


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    group: int
    colour: int  # COLOURED_GROUPS for every smaller group
    row: int | None  # its index among the explorer's rows, if some step selects it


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


def pool_picture(
    record: Result, projection: Projection, index_of: dict[int, int], group_limit: int
) -> Picture | None:
    pool = scatter(record, index_of)
    # Selected rows come last, and among them the rarest groups, so that nothing is drawn over those.
    picks = Counter(spot.group for spot in pool.selected)
    spots = pool.others[:: -(-len(pool.others) // _MOST_SAMPLED) or 1]
    spots += sorted(pool.selected, key=lambda spot: -picks[spot.group])
    if not spots:
        return None
    column = projection.column or ""
    sizes = record.groups.get(column, {})
    number_of = {label: index for index, label in enumerate(sizes)}
    coloured = leading_groups(record, column, COLOURED_GROUPS)
    colours = {number_of[label]: colour for colour, label in enumerate(coloured)}
    legend = list(enumerate(map(label_text, coloured)))
    if len(sizes) > len(coloured):
        legend.append((COLOURED_GROUPS, f"the other {len(sizes) - len(coloured):,} of {len(sizes):,}"))
    corners = [
        (x + far * width, y + far * height) for x, y, width, height, _ in pool.squares for far in (0, 1)
    ]
    height, places = _placed([(spot.x, spot.y) for spot in spots] + corners)
    own = slice(len(spots) - len(pool.selected), len(spots))
    spread = None if projection.method == MAP else _spread(places[own], height)
    places[own] = spread or places[own]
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
    if spread:
        caption += " Rows that would hide each other are moved a little apart."
    return Picture(height, points, patches, legend, choices, caption)


def _caption(pool: Scatter, drawn: int, pool_size: int, method: str) -> str:
    if drawn >= pool_size:
        shown = "The pool"
    elif pool.others:
        shown = f"{drawn:,} of the {pool_size:,} rows, selected ones included"
    else:
        shown = "The rows that some selection holds"
    placed = "as on a map, with north up" if method == MAP else f"by {method}, which can distort distances"
    caption = f"{shown}, placed {placed}. Ringed rows are picked."
    if pool.squares:
        caption += " Grey squares show where the other rows crowd; sparse places are left blank."
    return caption


def _spread(places: Sequence[tuple[float, float]], height: int) -> list[tuple[float, float]] | None:
    """Marks pushed apart until some of each shows. None if none is hidden, or there are too many to part."""
    if not 1 < len(places) <= _MOST_SPREAD:
        return None
    # As complex numbers, each with a nudge of its own, since marks in one place have no direction to part in.
    at = np.array(places) @ [1, 1j] + 0.01 * np.exp(1j * _GOLDEN_ANGLE * np.arange(len(places)))
    for done in range(_SPREAD_ROUNDS):
        apart = at[:, None] - at
        lengths = np.where(apart == 0, _LEAST_GAP, np.abs(apart))
        if lengths.min() >= _LEAST_GAP - 1:
            if not done:
                return None
            break
        push = (apart / lengths * np.maximum(_LEAST_GAP - lengths, 0)).sum(axis=1) / 2
        at += push / np.maximum(np.abs(push) / (_LEAST_GAP / 2), 1)
    xs, ys = at.real.clip(0, WIDTH).round(1), at.imag.clip(0, height).round(1)
    return list(zip(xs.tolist(), ys.tolist(), strict=True))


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
