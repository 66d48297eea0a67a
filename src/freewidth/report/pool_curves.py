"""A batch's curves as small charts on one scale, the narrowest pool first."""

import math
from dataclasses import dataclass
from itertools import groupby

from freewidth.records import BatchRecord, CurveRecord
from freewidth.report.batch import narrowest
from freewidth.report.figures import losses_of
from freewidth.report.levels import free_level, level_number
from freewidth.report.words import label_text, number, percent

WIDTH, HEIGHT = 160, 56
_MARGIN = 3
_MOST_POINTS = 60


@dataclass(frozen=True)
class PoolCurve:
    name: str
    free: str  # in words
    bands: list[tuple[str, float, float]]  # a verdict, and where its run of levels starts and how wide it is
    path: str
    is_proven: bool


@dataclass(frozen=True)
class PoolCurves:
    curves: list[PoolCurve]
    loss: str  # what the height shows
    top: str  # the loss at the full height
    pools: int


def pool_curves(batch: BatchRecord, limit: int) -> PoolCurves | None:
    names = narrowest(batch)[:limit]
    if not names:
        return None
    losses = [losses_of(batch.curves[name]) for name in names]
    # A pool whose loss has no percentage cannot share a scale with those that have one.
    like = next((each for each in losses if each.are_shares), losses[0])
    heights = [each.values if each.are_shares == like.are_shares else [] for each in losses]
    known = [value for values in heights for value in values if math.isfinite(value)]
    low, top = min([0, *known]), max([0, *known])
    curves = [
        _drawn(name, batch.curves[name], [(value - low) / (top - low or 1) for value in values])
        for name, values in zip(names, heights, strict=True)
    ]
    return PoolCurves(curves, like.name, percent(top) if like.are_shares else number(top), len(batch.curves))


def _drawn(name: str, curve: CurveRecord, heights: list[float]) -> PoolCurve:
    step, bands, start = WIDTH / len(curve.levels), [], 0
    for verdict, run in groupby(level.verdict for level in curve.levels):
        length = len(list(run))
        bands.append((str(verdict), round(start * step, 1), round(length * step, 1)))
        start += length
    path, pen = [], "M"
    for index in reversed(range(len(heights))[:: -(len(heights) // _MOST_POINTS + 1)]):
        if is_known := math.isfinite(heights[index]):
            up = _MARGIN + heights[index] * (HEIGHT - 2 * _MARGIN)
            path.append(f"{pen}{(index + 0.5) * step:.1f} {HEIGHT - up:.1f}" + "h0" * (pen == "M"))
        pen = "L" if is_known else "M"
    drawn = [band for band in bands if band[0] != "costs"][:_MOST_POINTS]
    return PoolCurve(label_text(name), _free_words(curve), drawn, "".join(path), curve.proven)


def _free_words(curve: CurveRecord) -> str:
    free = free_level(curve)
    if curve.vary == "caps":
        return f"a cap of {free.cap} is free" if free else "no cap is proven free"
    seats = level_number(free) if free else 0
    return f"{'at least ' * (curve.free_seats is None)}{seats:,} of {curve.k:,} seats free"
