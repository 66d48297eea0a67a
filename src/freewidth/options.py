"""What is asked of a pool, checked as far as it can be without the pool. Loads without NumPy."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, get_args

from freewidth.errors import InputError
from freewidth.geometry.metrics import METRICS, METRICS_WITH_UNITS
from freewidth.limits import check_k
from freewidth.objectives.table import NAMES, Entry, entry_of
from freewidth.option_checks import one_of, proportion, switch, whole_number
from freewidth.phrases import quoted, suggestion
from freewidth.quota.amounts import Amount, Amounts, parse_counts, parse_shares
from freewidth.quota.terms import RULES, Terms

Family = Literal["floors", "caps"]
FAMILIES: tuple[Family, ...] = get_args(Family)


SCALES = ("auto", "standard", "minmax", "rank", "none")
WHITESPACE = " "

_SEPARATOR_NAMES = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "space": WHITESPACE,
    "whitespace": WHITESPACE,
}
_DECIMAL_NAMES = {".": ".", ",": ",", "point": ".", "comma": ","}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """A column is given by name or by 1-based position. Lists may also be comma-separated strings."""

    # A column (`COL`, `COL:25,60`, `COL:each`), a list of them, a label array, or {name: label array}.
    group: Any = None
    intersect: bool = False
    labels: Any = None  # a table (path or frame) with a row for each row of the data
    features: Any = None
    ignore: Any = None
    id: Any = None  # a column or an array, as are `score` and `by`
    score: Any = None
    by: Any = None
    metric: str = "auto"
    scale: str = "auto"
    include: Any = None  # ids, or "@file" with one on each line
    exclude: Any = None
    drop_missing: bool = False
    sheet: str | int | None = None
    # The rest settle an ambiguous file; None means "work it out".
    encoding: str | None = None
    header: bool | None = None
    separator: str | None = None  # one character, or comma, semicolon, tab, space
    decimal: str | None = None  # "." or ","
    skip_rows: int | None = None  # lines above the table
    skip_footer: int | None = None  # rows at its end that are not data
    needs_distance: bool = True  # False when rows are chosen by score alone

    def __post_init__(self) -> None:
        metric = _one_of("metric", self.metric, METRICS)
        self._settle("metric", "jaccard" if metric == "tanimoto" else metric)
        self._settle("scale", _one_of("scale", self.scale, SCALES))
        if self.scale not in ("auto", "none") and self.metric not in (*METRICS_WITH_UNITS, "cosine", "auto"):
            raise InputError(f"--scale {self.scale} has no meaning under --metric {metric}. Leave it out.")
        if self.decimal is not None:
            self._settle("decimal", _DECIMAL_NAMES[_one_of("decimal", self.decimal, _DECIMAL_NAMES)])
        if self.separator is not None:
            self._settle("separator", _separator(self.separator))
        for name in ("intersect", "drop_missing", "header"):
            if str(switch := getattr(self, name)) not in ("None", "True", "False", "0", "1"):
                raise InputError(f"{name} must be True or False, not {quoted(repr(switch))}.")
            self._settle(name, None if switch is None else str(switch) in ("True", "1"))
        if self.encoding is not None:
            self._settle("encoding", str(self.encoding))
        for name in ("skip_rows", "skip_footer"):
            count = getattr(self, name)
            if count is not None and not (isinstance(count, Integral) and 0 <= int(count) < 2**31):
                raise InputError(f"--{name.replace('_', '-')} must be a count of rows, not {count!r}.")

    @property
    def stated(self) -> Mapping[str, Any]:
        """The `input` of the result that is being verified, which overrules every default."""
        return {}

    @property
    def first_rules(self) -> bool:
        """Results without `reading` were joined by position, merged labels under :each, and refused less."""
        return bool(self.stated) and "reading" not in self.stated

    def _settle(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)


@dataclass(frozen=True, kw_only=True)
class Request(Terms):
    """The size, the objective and the quota. Build one from users' values with `make_request`."""

    k: int
    objective: str = "maxmin"
    lower_is_better: bool = False
    diversity: float | None = None  # the weight of distance in a blend; None for a pure score
    vary: Family = "floors"
    caps: tuple[int, ...] | None = None  # the levels of a caps curve, descending; None for all
    max_cost: float | None = None
    seats: int | Literal["free"] | None = None  # of a selection; None for k, or under explicit floors
    diagnostics: bool = False
    projection: bool = True
    show_pool: bool = False  # whether the picture may hold rows that were not chosen

    @property
    def needs_distance(self) -> bool:
        return "distance" in self.entry.needs

    @property
    def entry(self) -> Entry:
        return entry_of(self.objective, self.diversity is not None)

    @property
    def states_a_quota(self) -> bool:
        return self.explicit or self.apportions or bool(self.at_least or self.at_most or self.seats)


@dataclass(frozen=True)
class Progress:
    closed: int  # levels that are proven optimal or infeasible
    total: int
    seconds: float
    compiling: bool


@dataclass(frozen=True)
class SolveParameters:
    time_limit: float = 60.0
    workers: int | None = None
    seed: int = 0
    progress: Callable[[Progress], None] | None = None


def make_request(
    k: object,
    *,
    objective: object = None,
    has_score: bool = False,
    lower_is_better: object = False,
    diversity: object = None,
    shares: Amounts = "pool",
    apportion: object = "largest-remainder",
    at_least: object = None,
    at_most: object = None,
    vary: object = None,
    caps: object = None,
    max_cost: object = None,
    seats: object = None,
    floors: Amounts | None = None,
    group_caps: Amounts | None = None,
    diagnostics: object = False,
    projection: object = True,
    show_pool: object = False,
) -> Request:
    """Check each option, and the options against each other."""
    size = whole_number(k, "k, the number of rows to choose,", 2)
    check_k(size)
    weight = None if diversity is None else proportion(diversity, "--diversity", "0 is the score alone")
    levels = _cap_levels(caps, size)
    request = Request(
        k=size,
        objective=_objective(objective, has_score),
        lower_is_better=switch(lower_is_better, "lower_is_better"),
        diversity=weight or None,
        shares=_shares(shares),
        apportion=one_of(apportion, "--apportion", RULES),
        at_least=None if at_least is None else whole_number(at_least, "--at-least", 0, size) or None,
        at_most=None if at_most is None else min(whole_number(at_most, "--at-most", 1), size),
        vary=one_of(vary, "--vary", FAMILIES) if vary is not None else "caps" if levels else "floors",
        caps=levels,
        max_cost=None if max_cost is None else proportion(max_cost, "--max-cost", "0.01 is 1%"),
        seats=_seats(seats, size),
        floors=() if floors is None else parse_counts(floors, "--floor"),
        group_caps=() if group_caps is None else parse_counts(group_caps, "--cap"),
        diagnostics=switch(diagnostics, "diagnostics"),
        projection=switch(projection, "projection"),
        show_pool=switch(show_pool, "show_pool"),
    )
    if not has_score and (request.lower_is_better or weight is not None):
        option = "--lower-is-better" if request.lower_is_better else "--diversity"
        raise InputError(f"{option} applies to a score. Name its column with --score, or leave {option} out.")
    _check_quota_options(request)
    return request


def _objective(given: object, has_score: bool) -> str:
    if given is None:
        return "score" if has_score else "maxmin"
    objective = one_of(given, "--objective", NAMES)
    if objective == "score" and not has_score:
        raise InputError("--objective score needs a score. Name its column with --score.")
    if objective != "score" and has_score:
        raise InputError(
            f"--objective {objective} takes no account of --score. Leave one of them out; "
            "--score with --diversity blends the score with distance."
        )
    return objective


def _shares(given: Amounts) -> Literal["pool", "equal"] | tuple[Amount, ...]:
    word = given.strip().casefold() if isinstance(given, str) else None
    if word == "pool" or given is None:
        return "pool"
    return "equal" if word == "equal" else parse_shares(given)


def _seats(given: object, k: int) -> int | Literal["free"] | None:
    if given is None:
        return None
    if isinstance(given, str) and given.strip().casefold() == "free":
        return "free"
    return whole_number(_from_digits(given), '--seats, unless it is "free",', 0, k)


def _cap_levels(given: object, k: int) -> tuple[int, ...] | None:
    if given is None:
        return None
    if isinstance(given, Mapping):
        raise InputError(
            "In measure, caps lists the levels of a caps curve, such as 5,4,3. Caps by group are for select."
        )
    listed = given.split(",") if isinstance(given, str) else given if isinstance(given, Iterable) else [given]
    levels = {whole_number(_from_digits(level), "Each level in --caps", 1, k) for level in listed}
    if not levels:
        raise InputError("--caps lists no level. Give some, such as 5,4,3, or leave it out.")
    return tuple(sorted(levels, reverse=True))


def _from_digits(value: object) -> object:
    return int(value) if isinstance(value, str) and value.strip().isdecimal() and len(value) < 20 else value


def _check_quota_options(request: Request) -> None:
    if request.at_least and request.at_most and request.at_least > request.at_most:
        raise InputError(f"--at-least {request.at_least} is above --at-most {request.at_most}. Lower it.")
    if request.caps and request.vary != "caps":
        raise InputError("--caps lists the levels of --vary caps. Leave out --caps or --vary floors.")
    if request.vary == "caps" and (request.apportions or request.at_most):
        raise InputError(
            "--vary caps sets every group's cap and apportions no seats. "
            "Leave out --shares, --apportion and --at-most."
        )
    if request.explicit and (request.apportions or request.seats is not None):
        raise InputError(
            "--floor and --cap state the whole quota, so no seats are apportioned. "
            "Leave out --seats, --shares and --apportion, or leave out --floor and --cap."
        )


def _one_of(option: str, value: object, choices: Iterable[str]) -> str:
    word = str(value).strip().lower()
    if word not in choices:
        raise InputError(f"Unknown --{option} {quoted(str(value))}. {suggestion(word, choices, 'choices')}")
    return word


def _separator(value: object) -> str:
    mark = _SEPARATOR_NAMES.get(str(value).lower(), str(value))
    if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0':
        raise InputError(
            f"--separator must be one sign such as ';', or comma, semicolon, tab or space, not {value!r}."
        )
    return mark
