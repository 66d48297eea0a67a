"""Checks of what a batch says about its pools as a whole."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from freewidth.pool.model import Grouping
from freewidth.records import BatchRecord
from freewidth.verification.faults import differs

_QUANTILES = {"min": 0, "q1": 25, "median": 50, "q3": 75, "max": 100}
_VERDICTS = ("free", "costs", "infeasible", "unknown")


def batch_summary(batch: BatchRecord, by: Grouping) -> Iterator[str]:
    yield from differs("by", batch.by, by.name)
    yield from differs(
        "the list of pools", sorted([*batch.curves, *batch.failures, *batch.unfinished]), sorted(by.labels)
    )
    curves = list(batch.curves.values())
    if any(curve.input.get("request") != curves[0].input.get("request") for curve in curves):
        yield "the curves were not all measured under the same options"
    by_caps = curves[0].vary == "caps"
    settled = [
        free for curve in curves if (free := curve.free_cap if by_caps else curve.free_seats) is not None
    ]
    tallies: dict[int, Counter[str]] = {}
    for level in (level for curve in curves for level in curve.levels):
        tallies.setdefault((level.cap if by_caps else level.seats) or 0, Counter())[level.verdict] += 1
    loosest_first = sorted(tallies, reverse=by_caps)

    def strictest(*verdicts: str) -> int | None:
        everywhere = [
            at for at in loosest_first if sum(tallies[at][name] for name in verdicts) == len(curves)
        ]
        return everywhere[-1] if everywhere else None

    widths = [curve.free_width for curve in curves if curve.free_width is not None]
    expected = {
        "pools": len(by.labels),
        "measured": len(curves),
        "proven": sum(curve.proven for curve in curves),
        "settled": len(settled),
        "free_width": {name: float(np.percentile(widths, at)) for name, at in _QUANTILES.items()}
        if widths
        else None,
        "free_level_counts": {str(level): count for level, count in Counter(settled).items()},
        "levels": [{"level": at} | {name: tallies[at][name] for name in _VERDICTS} for at in loosest_first],
        "free_in_measured_pools": strictest("free"),
        "free_in_measured_pools_at_best": strictest("free", "unknown"),
        "free_in_every_pool": strictest("free") if len(curves) == len(by.labels) else None,
    }
    for name, value in expected.items():
        yield from differs(f"summary: {name}", batch.summary.get(name), value)
