"""What holds across the curves of a batch."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from freewidth.bulk.spread import spread, tally
from freewidth.records import CurveRecord


def free_level(curve: CurveRecord) -> int | None:
    """M*, or the smallest free cap of a caps curve; None unless settled."""
    return curve.free_cap if curve.vary == "caps" else curve.free_seats


def summarise_batch(curves: Collection[CurveRecord], pool_count: int) -> dict[str, Any]:
    """The summary of a batch of `pool_count` pools, of which these have a curve.

    A level is a number of seats or, on caps curves, a cap; there the strictest level is the smallest.

    - `pools`, `measured`, `proven`, `settled`: how many pools there are, have a curve, have every
      level proven, and have a settled M* (or free cap).
    - `free_width`: `{min, q1, median, q3, max}` over the settled pools; None without any, and for caps.
    - `free_level_counts`: `{M* (or free cap) as text: number of settled pools}`.
    - `levels`: from loosest to strictest, `{level, free, costs, infeasible, unknown}`, counting pools.
    - `free_in_measured_pools`: the strictest level proven free in every pool that has a curve.
    - `free_in_measured_pools_at_best`: what that would be if every `unknown` verdict turned out free.
    - `free_in_every_pool`: the same as `free_in_measured_pools`, but None unless every pool has a curve.
    - `findings`: only with diagnostics; the study's four findings on these curves.
    """
    settled = [level for curve in curves if (level := free_level(curve)) is not None]
    levels = _verdict_counts(curves)
    free = _strictest(levels, ("free",), len(curves))
    return {
        "pools": pool_count,
        "measured": len(curves),
        "proven": sum(curve.proven for curve in curves),
        "settled": len(settled),
        "free_width": spread([curve.free_width for curve in curves if curve.free_width is not None]),
        "free_level_counts": tally(settled),
        "levels": levels,
        "free_in_measured_pools": free,
        "free_in_measured_pools_at_best": _strictest(levels, ("free", "unknown"), len(curves)),
        "free_in_every_pool": free if len(curves) == pool_count else None,
    }


def _verdict_counts(curves: Collection[CurveRecord]) -> list[dict[str, int]]:
    caps = any(curve.vary == "caps" for curve in curves)
    counts = Counter(
        (level.cap if caps else level.seats, level.verdict) for curve in curves for level in curve.levels
    )
    return [
        {"level": level}
        | {verdict: counts[level, verdict] for verdict in ("free", "costs", "infeasible", "unknown")}
        for level in sorted({level for level, _ in counts if level is not None}, reverse=caps)
    ]


def _strictest(levels: Sequence[dict[str, int]], verdicts: Sequence[str], curve_count: int) -> int | None:
    # Not the least M*: floors are not nested, so that level may cost something in another pool.
    for counts in reversed(levels):
        if sum(counts[verdict] for verdict in verdicts) == curve_count:
            return counts["level"]
    return None
