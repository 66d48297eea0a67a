"""What reports read from the open-ended parts of a record, and so what a saved file must hold there."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NotRequired, TypedDict


class _Request(TypedDict, total=False):
    shares: str | Mapping[str, Mapping[str, Fraction]]


class _Options(TypedDict, total=False):
    include: tuple[str, ...] | None


class _Blend(TypedDict):
    diversity: float
    score_worst: float
    score_best: float
    distance_scale: float
    distance_basis: str


class _Input(TypedDict):
    rows: int
    features: tuple[str, ...]
    metric: str
    scale: str
    name: NotRequired[str | None]
    id: NotRequired[str | None]
    sha256: NotRequired[str]
    excluded: NotRequired[int]
    left_out: NotRequired[Mapping[str, str]]
    lost_groups: NotRequired[Mapping[str, tuple[str, ...]]]
    notes: NotRequired[tuple[str, ...]]
    options: NotRequired[_Options]
    request: NotRequired[_Request]
    blend: NotRequired[_Blend]


class _Heuristics(TypedDict):
    seats: int | None
    cap: int | None
    greedy: float | None
    greedy_gap: float | None
    local_search: float | None
    local_search_gap: float | None


class _Diagnostics(TypedDict):
    cost_exponent: float | None
    alignment: Mapping[str, float | None]
    alignment_rows: int
    optima: int | None
    levels: tuple[_Heuristics, ...]
    notes: tuple[str, ...]


class _Spread(TypedDict):
    min: float
    q1: float
    median: float
    q3: float
    max: float


class _Resample(TypedDict):
    count: int
    fraction: float
    measure: str
    settled: int
    unsettled: int
    failed: int
    unfinished: int
    spread: _Spread | None
    counts: Mapping[str, int]
    first_failure: str | None


class _Verdicts(TypedDict):
    level: int
    free: int
    costs: int
    infeasible: int
    unknown: int


class _Findings(TypedDict):
    sentences: tuple[str, ...]


class _Summary(TypedDict):
    pools: int
    measured: int
    proven: int
    settled: int
    free_width: _Spread | None
    levels: tuple[_Verdicts, ...]
    free_in_measured_pools: int | None
    free_in_measured_pools_at_best: int | None
    findings: NotRequired[_Findings]


SHAPES = {"input": _Input, "diagnostics": _Diagnostics, "resample": _Resample, "summary": _Summary}
