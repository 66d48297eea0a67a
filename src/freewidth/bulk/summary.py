"""What holds across the curves of a batch."""

from collections import Counter
from collections.abc import Collection, Sequence

from freewidth.bulk.spread import spread, tally
from freewidth.records import CurveRecord, Summary, Verdict, VerdictCounts


def free_level(curve: CurveRecord) -> int | None:
    """M*, or the smallest free cap of a caps curve; None unless settled."""
    return curve.free_cap if curve.vary == "caps" else curve.free_seats


def summarise_batch(curves: Collection[CurveRecord], pool_count: int) -> Summary:
    """The summary of a batch of `pool_count` pools, of which these have a curve."""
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


def _verdict_counts(curves: Collection[CurveRecord]) -> list[VerdictCounts]:
    caps = any(curve.vary == "caps" for curve in curves)
    counts = Counter(
        (level.cap if caps else level.seats, level.verdict) for curve in curves for level in curve.levels
    )
    return [
        VerdictCounts(
            level=level,
            free=counts[level, "free"],
            costs=counts[level, "costs"],
            infeasible=counts[level, "infeasible"],
            unknown=counts[level, "unknown"],
        )
        for level in sorted({level for level, _ in counts if level is not None}, reverse=caps)
    ]


def _strictest(levels: Sequence[VerdictCounts], verdicts: Sequence[Verdict], curve_count: int) -> int | None:
    # Not the least M*: floors are not nested, so that level may cost something in another pool.
    for counts in reversed(levels):
        if sum(counts[verdict] for verdict in verdicts) == curve_count:
            return counts["level"]
    return None
