"""What a measurement found, as plain frozen data. Field names are the keys of the JSON format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

Status = Literal["optimal", "bounded", "infeasible", "unknown"]
Verdict = Literal["free", "costs", "infeasible", "unknown"]
Sense = Literal["max", "min"]
Need = Literal["distance", "score"]
PerGroup = Mapping[str, Mapping[str, int]]  # column, then label


class BlendScales(TypedDict):
    """What makes the two terms of a blend unit-free."""

    diversity: float
    score_worst: float
    score_best: float
    distance_scale: float
    distance_basis: str


@dataclass(frozen=True, kw_only=True)
class Level:
    """The best selection known under one quota, and what is proven about it."""

    seats: int | None  # None on a caps curve and under explicit floors
    cap: int | None = None  # the level of a caps curve
    floors: PerGroup  # every group, zeros too
    caps: PerGroup = field(default_factory=dict)  # only the caps below k
    counts: PerGroup  # of the selection; empty without one
    status: Status
    verdict: Verdict
    value: float | None  # an int where distances are whole numbers
    bound: float | None
    cost: float | None  # by the best values found; None where a share of OPT(0) has no meaning
    cost_range: tuple[float, float] | None
    rows: tuple[int, ...]  # ascending positions among the data rows as given
    ids: tuple[str, ...]
    reason: str | None = None  # why the level is infeasible, and the smallest change that would work
    score: float | None = None  # the selection's mean score, in the score's own units and sign
    score_loss: float | None = None  # how much worse that is than the baseline's
    mean_distance: float | None = None  # under a blend
    lottery: tuple[int, int] | None = None  # this many seats were drawn among that many tied rows


@dataclass(frozen=True, kw_only=True)
class Greedy:
    """Farthest-first without a quota. Its shortfall is the heuristic's error, not the quota's cost."""

    value: float
    shortfall: float | None  # against the best value found without a quota
    rows: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class Density:
    """The squares of a grid that hold several rows of a sample of the pool, whatever their groups."""

    side: float
    x: tuple[float, ...]  # each square's lower left corner
    y: tuple[float, ...]
    counts: tuple[int, ...]  # rounded down


@dataclass(frozen=True, kw_only=True)
class Projection:
    """A 2-D picture of the selected rows. The others are a density, or under `show_pool` listed too."""

    method: str  # in words, for the caption
    rows: tuple[int, ...]
    x: tuple[float, ...]
    y: tuple[float, ...]
    column: str | None  # the group column that `groups` refers to
    groups: tuple[int, ...]  # each row's index among that column's labels
    density: Density | None = None


@dataclass(frozen=True, kw_only=True)
class Header:
    """What a curve and a single selection have in common."""

    version: str
    k: int
    objective: str
    sense: Sense = "max"  # whether a larger or a smaller value is better
    noun: str = ""  # what the value is
    unit: str = ""  # of the value, where it has one that is known
    needs: tuple[Need, ...] = ()  # what the value is made of
    input: Mapping[str, Any]
    groups: PerGroup  # sizes, with labels in tie-break order
    proven: bool
    interrupted: bool = False
    baseline: Level  # no quota: OPT(0), the yardstick
    greedy: Greedy | None
    # The next two describe the selection that the report recommends.
    feature_shares: Mapping[str, float] = field(default_factory=dict)
    outliers: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()  # whole sentences that every report prints
    projection: Projection | None = None


@dataclass(frozen=True, kw_only=True)
class CurveRecord(Header):
    """Every level of one quota family. On a floors curve `levels[M]` is level M."""

    vary: Literal["floors", "caps"] = "floors"
    levels: tuple[Level, ...]
    free_seats: int | None = None
    free_width: float | None = None
    free_through: int | None = None
    free_seats_range: tuple[int, int] | None = None
    free_seats_estimate: int | None = None
    free_cap: int | None = None
    max_cost: float | None = None
    affordable_seats: int | None = None
    affordable_cap: int | None = None
    first_seat: Mapping[str, Mapping[str, int | None]] = field(default_factory=dict)
    shut_out: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # no seat at M = k
    diagnostics: Mapping[str, Any] | None = None
    resample: Mapping[str, Any] | None = None


@dataclass(frozen=True, kw_only=True)
class SelectionRecord(Header, Level):
    """One quota: the header with one level's fields beside it."""

    brought_in: tuple[str, ...] = ()  # ids chosen here and not in the baseline
    pushed_out: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class BatchRecord:
    """One curve for each value of a column."""

    version: str
    by: str
    curves: Mapping[str, CurveRecord]
    failures: Mapping[str, str]  # the message of each pool that could not be measured
    unfinished: tuple[str, ...] = ()  # pools that an interrupt left without a curve
    summary: Mapping[str, Any]
    interrupted: bool = False
