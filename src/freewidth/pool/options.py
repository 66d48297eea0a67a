"""How to turn data into a pool. The command line imports this, so it needs the standard library only."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from freewidth.errors import InputError
from freewidth.phrases import shortened

METRICS = (
    "auto",
    "euclidean",
    "sqeuclidean",
    "manhattan",
    "cosine",
    "jaccard",
    "tanimoto",
    "hamming",
    "gower",
    "haversine",
    "precomputed",
)
SCALES = ("auto", "standard", "minmax", "rank", "none")
METRICS_WITH_UNITS = ("euclidean", "sqeuclidean", "manhattan")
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


def suggestion(word: str, known: Iterable[str], noun: str) -> str:
    """A sentence that offers the known names nearest to a wrong one, or else lists the first few."""
    by_folded = {name.casefold(): name for name in known}
    near = difflib.get_close_matches(word.casefold()[:100], by_folded, n=3)
    if near:
        return f"Did you mean {' or '.join(quoted(by_folded[name]) for name in near)}?"
    return f"The {noun} are {listed(list(by_folded.values()), 12)}."


def quoted(text: str) -> str:
    """A user's text for a message: short, on one line, and with control characters spelled out."""
    return repr(shortened(text, 60))


def listed(texts: list[str], most: int = 5) -> str:
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + rest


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
