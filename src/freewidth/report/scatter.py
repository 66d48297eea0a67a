"""What a page or figure may draw of a result's pool."""

import math
from collections.abc import Container
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from freewidth.analysis.density import density_of
from freewidth.analysis.picture import MAP
from freewidth.records import Header, Projection

_FURTHEST_LATITUDE = 80


class Spot(NamedTuple):
    row: int
    x: float
    y: float
    group: int


class Square(NamedTuple):
    x: float  # the lower left corner
    y: float
    width: float
    height: float
    shade: float  # an opacity, which grows with the rows that it holds


@dataclass(frozen=True)
class Scatter:
    selected: list[Spot]
    others: list[Spot]  # empty unless the result was made with `show_pool`
    squares: list[Square]


def scatter(record: Header, selected: Container[int]) -> Scatter:
    """The rows that are not among `selected` become a density, even where the result lists them."""
    picture = record.projection
    assert picture is not None
    spots = list(map(Spot, picture.rows, picture.x, picture.y, picture.groups))
    shown = [spot for spot in spots if spot.row in selected]
    others = [spot for spot in spots if spot.row not in selected]
    show_pool = record.input["request"].get("show_pool")
    density = None if show_pool else picture.density or density_of(_points(others), _points(shown))
    across = _east_west_scale(picture)
    shown, others = ([spot._replace(x=spot.x * across) for spot in part] for part in (shown, others))
    if density is None:
        return Scatter(shown, others if show_pool else [], [])
    most = max((1, *density.counts))
    squares = [
        Square(
            x * across, y, density.side * across, density.side, round(0.12 + 0.5 * max(count, 0) / most, 2)
        )
        for x, y, count in zip(density.x, density.y, density.counts, strict=False)
    ]
    return Scatter(shown, [], squares)


def _east_west_scale(picture: Projection) -> float:
    """A degree of longitude against one of latitude, in the middle of a map."""
    if picture.method != MAP or not picture.y:
        return 1.0
    return math.cos(math.radians(min(abs(min(picture.y) + max(picture.y)) / 2, _FURTHEST_LATITUDE)))


def _points(spots: list[Spot]) -> np.ndarray:
    return np.array([(spot.x, spot.y) for spot in spots], float).reshape(-1, 2)
