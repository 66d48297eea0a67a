"""What a measurement found, as plain frozen data. This is the schema of the JSON format.

Loading drops any key that is not declared here, so a key that was ever saved stays.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired, TypedDict

Status = Literal["optimal", "bounded", "infeasible", "unknown"]
Verdict = Literal["free", "costs", "infeasible", "unknown"]
Stop = Literal["time", "gap", "size", "interrupt"]
Sense = Literal["max", "min"]
Need = Literal["distance", "score"]
RuleKind = Literal["floor", "cap"]
PerGroup = Mapping[str, Mapping[str, int]]  # column, then label
Value = int | float  # whole where distances are whole numbers, and still so after loading
Setting = str | int | bool | list[Any] | None


class BlendScales(TypedDict):
    """What makes the two terms of a blend unit-free."""

    diversity: float
    score_worst: float
    score_best: float
    distance_scale: float
    distance_basis: str


class SavedOptions(TypedDict, total=False):
    """Options of reading, as they are given to a later check."""

    group: Setting
    intersect: Setting
    labels: Setting
    features: Setting
    ignore: Setting
    id: Setting
    score: Setting
    weight: Setting
    candidates: Setting
    by: Setting
    metric: Setting
    scale: Setting
    include: list[str] | None
    exclude: Setting
    drop_missing: Setting
    sheet: Setting
    encoding: Setting
    header: Setting
    separator: Setting
    decimal: Setting
    skip_rows: Setting
    skip_footer: Setting
    needs_distance: bool


class WrittenRule(TypedDict):
    """A floor or cap as it was given, before any rounding."""

    kind: RuleKind
    column: str | None  # None for every column
    label: str | None  # None for every group
    amount: str  # seats, or a share of k that ends in %
    origin: str  # its line in a quota file, if it has one


class SavedRequest(TypedDict):
    k: int
    objective: str
    lower_is_better: bool
    diversity: float | None
    included_pairs: NotRequired[bool]  # whether two included rows can set the smallest distance; absent: yes
    shares: str | Mapping[str, Mapping[str, str]]  # "pool", "equal", "weight", or each target as a fraction
    apportion: str
    at_least: int | None
    at_most: int | None
    floors: PerGroup
    group_caps: PerGroup
    rules: NotRequired[list[WrittenRule]]  # absent: the four keys above hold them all
    # The columns whose seats are apportioned. Absent: all of them, unless `floors` or `group_caps` name any.
    apportioned: NotRequired[list[str]]
    vary: Literal["floors", "caps"]
    caps: list[int] | None
    max_cost: float | None
    seats: int | Literal["free"] | None
    show_pool: NotRequired[bool]
    seed: int


class Input(TypedDict):
    """How the pool was read, and what was asked."""

    sha256: str
    labels_sha256: NotRequired[str]  # of the labels file, or of the labels, scores and ids in memory
    name: str | None
    rows: int
    candidates: NotRequired[int]  # how many of those rows may be picked, under --candidates
    rows_given: int  # before the `excluded` and `dropped` rows left
    dropped: int
    excluded: int
    excluded_rows: NotRequired[str | None]  # sealed, so that only a holder of the data can read them
    features: list[str]
    left_out: Mapping[str, str]  # why each other column is no feature
    metric: str
    scale: str
    id: str | None  # None where ids are positions
    joined: NotRequired[list[str]]  # the options whose rows were put in the data's order by id
    reading: NotRequired[SavedOptions]  # how the file was in fact laid out
    labels_reading: NotRequired[SavedOptions]
    lost_groups: NotRequired[Mapping[str, list[str]]]
    notes: list[str]
    options: SavedOptions  # all but those in `in_memory`
    in_memory: list[str]  # the options that were given as arrays, and that a check must be given again
    request: SavedRequest
    blend: NotRequired[BlendScales]


class Heuristics(TypedDict):
    """Their values under one level's quota, and their gaps to its best value."""

    seats: int | None
    cap: int | None
    greedy: Value | None
    greedy_gap: float | None
    local_search: Value | None
    local_search_gap: float | None


class Diagnostics(TypedDict):
    cost_exponent: float | None  # the slope of log cost on log(M − M*)
    alignment: Mapping[str, float | None]  # by column: mean distance within groups over that between them
    alignment_rows: int
    optima: int | None  # this and the two gaps are without a quota
    greedy_gap: float | None
    local_search_gap: float | None
    levels: list[Heuristics]
    notes: list[str]


class Spread(TypedDict):
    min: float
    q1: float
    median: float
    q3: float
    max: float


class Resample(TypedDict):
    count: int  # the sum of `settled`, `unsettled` (out of time), `failed` and `unfinished` (interrupted)
    fraction: float
    rows: int
    seed: int
    measure: Literal["free_seats", "free_cap"]
    values: list[int | None]
    settled: int
    unsettled: int
    failed: int
    unfinished: int
    spread: Spread | None
    counts: Mapping[str, int]  # subsamples, by value
    first_failure: str | None
    interrupted: bool


class FreeRegion(TypedDict):
    cases: int
    wider_than_one_seat: int
    median_free_width: float | None
    whole_quota_free: int


class CostShape(TypedDict):
    cases: int
    median_exponent: float | None


class GreedyError(TypedDict):
    cases: int
    optimal: int
    median_gap: float | None
    local_search_optimal: int
    local_search_median_gap: float | None


class Fit(TypedDict):
    """Free width against one predictor."""

    cases: int
    low: Value | None
    high: Value | None
    spearman: float | None
    slope: float | None
    intercept: float | None
    line_error: float | None
    median_error: float | None
    gain: float | None


class Predictor(Fit):
    reliable: bool
    strata: Mapping[str, Fit]


class Findings(TypedDict):
    cases: int
    left_out: int  # curves that are unproven, or not floors curves
    free_region: FreeRegion
    cost_shape: Mapping[str, CostShape]  # by objective, as is `greedy`
    greedy: Mapping[str, GreedyError]
    predictors: Mapping[str, Predictor]
    sentences: list[str]


class VerdictCounts(TypedDict):
    level: int  # seats, or a cap
    free: int
    costs: int
    infeasible: int
    unknown: int


class Summary(TypedDict):
    pools: int
    measured: int
    proven: int
    settled: int
    free_width: Spread | None
    free_level_counts: Mapping[str, int]  # settled pools, by M* or free cap
    levels: list[VerdictCounts]  # from loosest to strictest
    free_in_measured_pools: int | None  # the strictest level proven free in every pool that has a curve
    free_in_measured_pools_at_best: int | None  # were every unknown verdict to turn out free
    free_in_every_pool: int | None  # None unless every pool has a curve
    findings: NotRequired[Findings]


class Service(TypedDict):
    """How far a group's rows lie from their nearest picks. None where that would tell of one unpicked row."""

    mean: float | None  # weighted, so None too where the group has no weight
    worst: float | None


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
    value: Value | None
    bound: Value | None
    cost: float | None  # by the best values found; None where a share of OPT(0) has no meaning
    cost_range: tuple[float, float] | None
    rows: tuple[int, ...]  # ascending positions among the data rows as given
    ids: tuple[str, ...]
    reason: str | None = None  # why the level is infeasible, and the smallest change that would work
    score: float | None = None  # the selection's mean score, in the score's own units and sign
    score_loss: float | None = None  # how much worse that is than the baseline's
    mean_distance: float | None = None  # under a blend
    lottery: tuple[int, int] | None = None  # this many seats were drawn among that many tied rows
    cutoffs: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # the worst score admitted
    # Where picks represent the pool: the rows or weight nearest to each, and how groups are served.
    stands_for: tuple[Value, ...] = ()
    service: Mapping[str, Mapping[str, Service]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Greedy:
    """The usual shortcut without a quota. Its shortfall is the heuristic's error, not the quota's cost."""

    value: Value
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
class Roster:
    """What a list of picks says of each row that a shown selection holds. Every field follows `rows`."""

    rows: tuple[int, ...]  # ascending
    lines: tuple[int, ...] | None  # in the file, from 1; None where the data has no lines
    groups: Mapping[str, tuple[int, ...]]  # by column: each row's index among that column's labels
    scores: tuple[float, ...] | None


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
    input: Input
    groups: PerGroup  # sizes, with labels in tie-break order
    proven: bool
    interrupted: bool = False
    stopped: Stop | None = None  # why the search ended short of a proof
    baseline: Level  # no quota: OPT(0), the yardstick
    greedy: Greedy | None
    # The next two describe the selection that the report recommends.
    feature_shares: Mapping[str, float] = field(default_factory=dict)
    outliers: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()  # whole sentences that every report prints
    roster: Roster | None = None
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
    diagnostics: Diagnostics | None = None
    resample: Resample | None = None


@dataclass(frozen=True, kw_only=True)
class RuleCost:
    """How much the value would improve without one floor or cap."""

    column: str
    label: str
    kind: RuleKind
    limit: int
    gain: float  # by the best values found
    gain_range: tuple[float, float | None]  # where the true gain lies; None if time ran out before any bound


class GroupChance(TypedDict):
    entrants: int
    chance: float  # the mean among them
    lowest: float


@dataclass(frozen=True, kw_only=True)
class DrawRecord:
    """The draw among the best selections. An entrant is a row that is neither sure of a seat nor out."""

    seats: int
    entrants: int
    smallest: float  # among the rows of the best selections; 0 if time ran out before all of them were known
    bound: float  # no draw gives all of those rows more
    leximin: bool  # whether the chances are proven to be as equal as the quota allows
    groups: Mapping[str, Mapping[str, GroupChance]]  # but for those that would tell of one unselected row
    mix: str  # the selections and their probabilities, sealed so that only a holder of the data can read them


@dataclass(frozen=True, kw_only=True)
class SelectionRecord(Header, Level):
    """One quota: the header with one level's fields beside it."""

    brought_in: tuple[str, ...] = ()  # ids chosen here and not in the baseline
    pushed_out: tuple[str, ...] = ()
    rule_costs: tuple[RuleCost, ...] | None = None  # under `explain`
    draw: DrawRecord | None = None


@dataclass(frozen=True, kw_only=True)
class BatchRecord:
    """One curve for each value of a column."""

    version: str
    by: str
    curves: Mapping[str, CurveRecord]
    failures: Mapping[str, str]  # the message of each pool that could not be measured
    unfinished: tuple[str, ...] = ()  # pools that an interrupt left without a curve
    summary: Summary
    interrupted: bool = False
