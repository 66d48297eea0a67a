"""One curve, measured warm in a process of its own so that its peak memory is its own too."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import freewidth as fw
from benchmarks.pools import Case, check_levels
from benchmarks.timing import isolated, timed

WARM_UP_SECONDS = 0.5


@dataclass(frozen=True)
class CurveRun:
    curve: Any
    seconds: float
    data_bytes: int
    peak_bytes: int

    @property
    def widest_cost_range(self) -> float | None:
        """None unless every level has a selection and a bound."""
        if any(level.cost_range is None or level.bound is None for level in self.curve.levels):
            return None
        return max(high - low for low, high in (level.cost_range for level in self.curve.levels))

    @property
    def outcome(self) -> str:
        if self.curve.proven:
            return f"proven, M* = {self.curve.free_seats}"
        if self.widest_cost_range is None:
            return "some level lacks a selection or a bound"
        return f"costs within {self.widest_cost_range:.2%}"


def run_curve(case: Case, data: Path, time_limit: float) -> CurveRun:
    (curve, seconds, data_bytes), peak_bytes = isolated(_measure, case, data, time_limit)
    return CurveRun(curve, seconds, data_bytes, peak_bytes)


def _measure(case: Case, data: Path, time_limit: float) -> tuple[Any, float, int]:
    loaded = points, groups = case.load(data)
    measure = partial(fw.measure, points, group=groups, **case.options)
    measure(time_limit=WARM_UP_SECONDS)
    curve, seconds = timed(partial(measure, time_limit=time_limit))
    check_levels(case, loaded, curve.levels)
    return curve, seconds, points.nbytes
