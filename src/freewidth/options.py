"""Every option, declared and checked once, as far as it can be without the pool. Loads without NumPy.

A new option is one field here, and one line in `keywords.py`.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, Literal, get_args

from freewidth.errors import InputError
from freewidth.geometry.metrics import METRICS, metric_named
from freewidth.limits import check_k
from freewidth.objectives.table import NAMES, OBJECTIVES, Entry, entry_of
from freewidth.option_checks import (
    check_fields,
    function,
    one_of,
    option,
    proportion,
    seconds,
    switch,
    whole_number,
)
from freewidth.quota.amounts import Amount, Amounts, parse_blanket, parse_counts, parse_shares
from freewidth.quota.terms import RULES, Rule

if TYPE_CHECKING:
    from concurrent.futures import Executor

Family = Literal["floors", "caps"]
Scale = Literal["auto", "standard", "minmax", "rank", "none"]
FAMILIES: tuple[Family, ...] = get_args(Family)
SCALES: tuple[Scale, ...] = get_args(Scale)
WHITESPACE = " "
TOPICS = TASK, QUOTA, POOL, FILE, MORE, RUN = (
    "What to choose",
    "Quota",
    "Pool and distance",
    "Reading FILE (worked out unless given)",
    "Further measurements",
    "Running and output",
)

_SEPARATORS = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "space": WHITESPACE,
    "whitespace": WHITESPACE,
}
_DECIMALS = {".": ".", ",": ",", "point": ".", "comma": ","}
_row_count = partial(whole_number, most=2**31 - 1)


def _listing(choices: Iterable[str]) -> str:
    first, *others = choices
    return f"{first} (default), {', '.join(others)}."


def _separator(value: object, flag: str) -> str:
    mark = _SEPARATORS.get(str(value).lower(), str(value))
    if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0':
        raise InputError(
            f"{flag} must be one sign such as ';', or comma, semicolon, tab or space, not {value!r}."
        )
    return mark


def _header(value: object, flag: str) -> bool:
    return switch({"True": True, "1": True, "False": False, "0": False}.get(str(value), value), flag)


def _shares(given: Amounts, flag: str) -> str | tuple[Amount, ...]:
    word = given.strip().casefold() if isinstance(given, str) else ""
    return word if word in ("pool", "equal", "weight") else parse_shares(given)


def _seats(given: object, flag: str, k: int) -> int | str:
    if isinstance(given, str) and given.strip().casefold() == "free":
        return "free"
    return whole_number(_from_digits(given), f'{flag}, unless it is "free",', k)


def _cap_levels(given: object, flag: str, k: int) -> tuple[int, ...]:
    if isinstance(given, Mapping):
        raise InputError(
            "In measure, caps lists the levels of a caps curve, such as 5,4,3. Caps by group are for select."
        )
    listed = given.split(",") if isinstance(given, str) else given if isinstance(given, Iterable) else [given]
    levels = {whole_number(_from_digits(level), f"Each level in {flag}", k, least=1) for level in listed}
    if not levels:
        raise InputError(f"{flag} lists no level. Give some, such as 5,4,3, or leave it out.")
    return tuple(sorted(levels, reverse=True))


def _from_digits(value: object) -> object:
    return int(value) if isinstance(value, str) and value.strip().isdecimal() and len(value) < 20 else value


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """A column is given by name or by 1-based position. Lists may also be comma-separated strings."""

    # fmt: off
    group: Any = option(
        None, QUOTA, "COL", "The group column; repeatable. age:25,60 cuts numbers into bands.", multiple=True,
        python="Also a list of columns, a label array, or {name: label array}.")
    intersect: bool = option(False, QUOTA, "", "Cross the group columns into one.")
    labels: Any = option(None, POOL, "TABLE", "Groups, ids and scores, joined by id or else row for row.")
    features: Any = option(
        None, POOL, "A,B", "The columns to measure distance on. Default: the numeric ones.", multiple=True)
    ignore: Any = option(None, POOL, "A,B", "Columns to leave out of the distance.", multiple=True)
    id: Any = option(
        None, POOL, "COL", "The column of row ids.",
        python="Or an array. Default: an id column if there is one, else the position.")
    score: Any = option(None, TASK, "COL", "Choose by the mean of this column.", python="Or an array.")
    weight: Any = option(
        None, TASK, "COL", "What each row counts for, under kmedoids or --shares weight.",
        python="Or an array.")
    candidates: Any = option(
        None, TASK, "COL", "A yes/no column: only these rows may be picked.", python="Or an array.")
    by: Any = option(
        None, MORE, "COL", "Measure one curve for each value of this column.", only="measure",
        python="Or an array. Gives a `Batch`.")
    metric: str = option(
        "auto", POOL, "NAME", _listing(METRICS), choices=METRICS,
        python="auto is haversine for a latitude and a longitude alone, tanimoto for SMILES, else euclidean.")
    scale: str = option("auto", POOL, "NAME", _listing(SCALES), choices=SCALES)
    include: Any = option(None, TASK, "IDS", "Rows that must be chosen: A,B or @file.", multiple=True)
    exclude: Any = option(None, TASK, "IDS", "Rows that leave the pool: A,B or @file.", multiple=True)
    drop_missing: bool = option(False, POOL, "", "Drop rows with a missing feature or label.")
    sheet: str | int | None = option(None, FILE, "NAME", "The workbook's sheet, by name or position.")
    encoding: str | None = option(
        None, FILE, "NAME", "The text encoding, such as utf-8 or cp1250.", lambda name, flag: str(name))
    header: bool | None = option(None, FILE, "", "Whether the first line names the columns.", _header)
    separator: str | None = option(
        None, FILE, "SIGN", "One sign, or comma, semicolon, tab, space.", _separator, choices=_SEPARATORS)
    decimal: str | None = option(
        None, FILE, "SIGN", "The decimal mark: point or comma.",
        lambda mark, flag: _DECIMALS[one_of(mark, flag, _DECIMALS)], choices=_DECIMALS)
    skip_rows: int | None = option(None, FILE, "N", "Lines above the table.", _row_count)
    skip_footer: int | None = option(None, FILE, "N", "Rows at the end that are not data.", _row_count)
    # fmt: on
    needs_distance: bool = True  # False when rows are chosen by score alone

    def __post_init__(self) -> None:
        check_fields(self)
        metric = metric_named(self.metric)
        if self.scale not in ("auto", "none") and not metric.takes_scale:
            raise InputError(
                f"--scale {self.scale} has no meaning under --metric {self.metric}. Leave it out."
            )
        object.__setattr__(self, "metric", metric.name)

    @property
    def stated(self) -> Mapping[str, Any]:
        """The `input` of the result that is being verified, which overrules every default."""
        return {}

    @property
    def first_rules(self) -> bool:
        """Results without `reading` were joined by position, merged labels under :each, and refused less."""
        return bool(self.stated) and "reading" not in self.stated


@dataclass(frozen=True, kw_only=True)
class Request:
    """The size, the objective and the quota. Build one from users' values with `make_request`."""

    k: int
    # fmt: off
    objective: str = option(NAMES[0], TASK, "NAME", _listing(NAMES), choices=NAMES, optional=True)
    lower_is_better: bool = option(False, TASK, "", "A low score is a good one.")
    diversity: float | None = option(
        None, TASK, "W", "Blend the score with mean distance, which gets this weight (0 to 1).",
        lambda weight, flag: proportion(weight, flag, "0 is the score alone") or None)
    shares: Literal["pool", "equal", "weight"] | tuple[Amount, ...] = option(
        "pool", QUOTA, "SHARES", "pool (default), equal, weight, or targets: f=0.5,m=0.5.", _shares,
        multiple=True, optional=True, python='Also {"f": 0.5, "m": 0.5} or "sex:f=0.5,m=0.5".')
    apportion: Rule = option(RULES[0], QUOTA, "RULE", _listing(RULES), choices=RULES)
    at_least: tuple[Amount, ...] = option(
        (), QUOTA, "N", "A floor for every group, or with COL:N for those of one column; repeatable.",
        partial(parse_blanket, is_floor=True), needs_k=True, multiple=True, optional=True,
        python='Also "10%" or {"sex": 2}.')
    at_most: tuple[Amount, ...] = option(
        (), QUOTA, "N", "A cap for every group, or with COL:N for those of one column; repeatable.",
        partial(parse_blanket, is_floor=False), needs_k=True, multiple=True, optional=True,
        python='Also "25%" or {"household": 1}.')
    vary: Family = option(
        "floors", QUOTA, "FAMILY", f"{_listing(FAMILIES)} With caps, one cap on every group is lowered.",
        choices=FAMILIES, optional=True, only="measure")
    caps: tuple[int, ...] | None = option(
        None, QUOTA, "5,4,3", "The levels of --vary caps.", _cap_levels, needs_k=True, only="measure")
    seats: int | Literal["free"] | None = option(
        None, QUOTA, "M", "The level: 0 to k (default k), or free for the largest proven free.", _seats,
        needs_k=True, only="select")
    floors: tuple[Amount, ...] = option(
        (), QUOTA, "LABEL=N", "At least N rows of a group, or 40% of k; repeatable. Also COL:LABEL=N.",
        parse_counts, multiple=True, optional=True, only="select", flag="--floor",
        python='As in {"a": 3}, {"a": "40%"}, {"sex": {"f": 3}} or "sex:f=3".')
    group_caps: tuple[Amount, ...] = option(
        (), QUOTA, "LABEL=N", "At most N rows of a group, or 60% of k; repeatable.", parse_counts,
        multiple=True, optional=True, only="select", keyword="caps", flag="--cap")
    quota: Any = option(
        None, QUOTA, "FILE", "Floors and caps, a line for each group: column,label,min,max.", only="select",
        python="Or a frame.")
    explain: bool = option(False, MORE, "", "Price each floor and cap that binds.", only="select")
    decisions: bool = option(
        False, "", "", "Whether the result has `decisions`: a line for every row.", only="select")
    max_cost: float | None = option(
        None, MORE, "SHARE", "Also find the last level that costs no more (0.01 is 1%).",
        partial(proportion, example="0.01 is 1%"), only="measure")
    diagnostics: bool = option(False, MORE, "", "Add the study's measures of this pool.", only="measure")
    projection: bool = option(True, "", "", "Whether the result keeps a 2-D picture of the pool.")
    show_pool: bool = option(
        False, RUN, "", "Draw the rows that were not chosen too, each with its group.",
        python="That gives away their position and group.")
    # fmt: on
    explicit: bool = False  # whether the floors and caps that were given are the whole quota

    @property
    def limits_by_flag(self) -> dict[str, tuple[Amount, ...]]:
        named = {"--floor": self.floors, "--cap": self.group_caps}
        return named | {"--at-least": self.at_least, "--at-most": self.at_most}

    @property
    def has_rules(self) -> bool:
        return self.quota is not None or any(self.limits_by_flag.values())

    @property
    def apportions(self) -> bool:
        return self.vary == "floors" and not self.explicit

    @property
    def has_own_shares(self) -> bool:
        """Whether seats are to be divided in any but the default way."""
        return self.shares != "pool" or self.apportion != RULES[0]

    @property
    def needs_distance(self) -> bool:
        return "distance" in self.entry.needs

    @property
    def entry(self) -> Entry:
        return entry_of(self.objective, self.diversity is not None)

    @property
    def states_a_quota(self) -> bool:
        return self.has_rules or self.has_own_shares or bool(self.seats)


@dataclass(frozen=True)
class Progress:
    closed: int  # levels that are proven optimal or infeasible
    total: int
    seconds: float
    compiling: bool
    gap: float | None = None  # the widest between a level's value and its bound, as a share of the value
    free_seats_range: tuple[int, int] | None = None  # where M* lies, on a floors curve


@dataclass(frozen=True)
class SolveParameters:
    """Checked only as users give them: the solver's own copies may have no time left."""

    # fmt: off
    time_limit: float = option(
        60.0, RUN, "S", "Seconds for the solve (default 60); then bounds are given.", seconds)
    gap: float = option(
        0.0, RUN, "G", "Stop once every level is this near its bound (0.01 is 1%).",
        partial(proportion, example="0.01 is 1%"))
    workers: int | None = option(
        None, RUN, "N", "Cores to use. Default: all.", partial(whole_number, least=1, most=1024))
    seed: int = option(
        0, RUN, "N", "Seed of the search and of any lottery (default 0).",
        partial(whole_number, most=2**32 - 1))
    progress: Callable[[Progress], None] | None = option(
        None, "", "", "Called now and then with the levels closed so far.", function)
    # fmt: on
    levels_are_seats: bool = False  # whether quota M is level M, so that progress can say where M* lies


@dataclass(frozen=True)
class ManyPools:
    # fmt: off
    resample: int | None = option(
        None, MORE, "N", "See how M* moves over this many seeded 90% subsamples.",
        partial(whole_number, least=1, most=100_000), only="measure")
    executor: "Executor | None" = option(
        None, "", "EXECUTOR", "Run --by or --resample on this Executor.", only="measure")
    scheduler: str | None = option(
        None, MORE, "ADDRESS", "Run --by or --resample on this Dask cluster.", only="measure")
    # fmt: on

    def check_with(self, by: object) -> None:
        check_fields(self)
        if by is not None and self.resample is not None:
            raise InputError("--by and --resample cannot be combined. Resample one pool at a time.")
        if by is None and self.resample is None and (self.executor is not None or self.scheduler is not None):
            flag = "executor" if self.scheduler is None else "--scheduler"
            raise InputError(f"{flag} runs the many curves of --by or --resample. Add one, or leave it out.")


KINDS = (ReadOptions, Request, ManyPools, SolveParameters)


def make_request(
    k: object, *, selects: bool = False, has_score: bool = False, has_weight: bool = False, **given: Any
) -> Request:
    """Check each option, and the options against each other. `given` are fields of `Request`."""
    entry = _objective(given.pop("objective", None), has_score)
    size = whole_number(k, "k, the number of rows to choose,", least=entry.least_k)
    check_k(size)
    if given.get("vary") is None and given.get("caps") is not None:
        given["vary"] = "caps"
    request = Request(k=size, objective=entry.name, **given)
    check_fields(request)
    if not has_score and (request.lower_is_better or given.get("diversity") is not None):
        flag = "--lower-is-better" if request.lower_is_better else "--diversity"
        raise InputError(f"{flag} applies to a score. Name its column with --score, or leave {flag} out.")
    if request.shares == "weight" and not has_weight:
        raise InputError("--shares weight needs weights. Name their column with --weight.")
    if has_weight and not entry.takes_weights and request.shares != "weight":
        raise InputError(
            f"--objective {entry.name} takes no account of --weight. "
            "Choose --objective kmedoids, apportion seats by it with --shares weight, or leave it out."
        )
    if not entry.needs and (not selects or request.seats == "free"):
        raise InputError(
            f"--objective {entry.name} draws one panel under one quota, and has no curve of levels. "
            "Use select, with --quota or a number of --seats; --explain prices each rule."
        )
    _check_quota_options(request)
    asks_for_seats = given.get("shares") is not None or request.seats is not None or request.has_own_shares
    return replace(request, explicit=selects and request.has_rules and not asks_for_seats)


def _objective(given: object, has_score: bool) -> Entry:
    if given is None:
        return next(entry for entry in OBJECTIVES if ("score" in entry.needs) == has_score)
    entry = entry_of(one_of(given, "--objective", NAMES))
    if "score" in entry.needs and not has_score:
        raise InputError(f"--objective {entry.name} needs a score. Name its column with --score.")
    if "score" not in entry.needs and has_score:
        raise InputError(
            f"--objective {entry.name} takes no account of --score. Leave one of them out; "
            "--score with --diversity blends the score with distance."
        )
    return entry


def _check_quota_options(request: Request) -> None:
    for least, most in product(request.at_least, request.at_most):
        if least.column == most.column and least.as_floor(request.k) > most.as_cap(request.k):
            raise InputError(f"--at-least {least} is above --at-most {most}. Lower it.")
    if request.caps and request.vary != "caps":
        raise InputError("--caps lists the levels of --vary caps. Leave out --caps or --vary floors.")
    if request.vary == "caps" and (request.has_own_shares or request.at_most):
        raise InputError(
            "--vary caps sets every group's cap and apportions no seats. "
            "Leave out --shares, --apportion and --at-most."
        )
