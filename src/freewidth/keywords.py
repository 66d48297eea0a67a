"""The options as Python keywords: their types, their help, and their names in messages."""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from freewidth.errors import InputError
from freewidth.geometry.metrics import MetricName
from freewidth.objectives.table import ObjectiveName
from freewidth.option_checks import Option, options_of
from freewidth.options import KINDS, Family, Progress, Scale
from freewidth.phrases import suggestion
from freewidth.quota.amounts import Amounts, Blanket
from freewidth.quota.terms import Rule

if TYPE_CHECKING:
    from concurrent.futures import Executor

Column = str | int | Iterable[Any]  # a name, a position from 1, or an entry for each row


class Keywords(TypedDict, total=False):
    group: Column | None
    intersect: bool
    labels: Any
    features: Column | None
    ignore: Column | None
    id: Column | None
    score: Column | None
    weight: Column | None
    candidates: Column | None
    metric: MetricName
    scale: Scale
    include: Any
    exclude: Any
    drop_missing: bool
    sheet: str | int | None
    encoding: str | None
    header: bool | None
    separator: str | None
    decimal: Literal[".", ",", "point", "comma"] | None
    skip_rows: int | None
    skip_footer: int | None
    objective: ObjectiveName | None
    lower_is_better: bool
    diversity: float | None
    shares: Amounts | None
    apportion: Rule
    at_least: Blanket | None
    at_most: Blanket | None
    projection: bool
    show_pool: bool
    time_limit: float
    gap: float
    workers: int | None
    seed: int
    progress: Callable[[Progress], None] | None


class MeasureKeywords(Keywords, total=False):
    """All but `by`, which decides the type of the result."""

    vary: Family | None
    caps: str | int | Iterable[int] | None
    max_cost: float | None
    diagnostics: bool
    resample: int | None
    executor: "Executor | None"
    scheduler: str | None


class SelectKeywords(Keywords, total=False):
    seats: int | Literal["free"] | None
    floors: Amounts | None
    caps: Amounts | None
    quota: Any
    explain: bool
    decisions: bool


@cache
def keywords_of(function: str) -> dict[str, tuple[type, str, Option]]:
    """For each keyword of "measure" or "select": the dataclass that holds it, its field and its option."""
    return {
        option.keyword: (kind, name, option)
        for kind in KINDS
        for name, option in options_of(kind).items()
        if option.only in ("", function)
    }


def by_kind(function: str, keywords: Mapping[str, Any]) -> dict[type, dict[str, Any]]:
    """The keywords of a call, as the fields of each dataclass."""
    known = keywords_of(function)
    given: dict[type, dict[str, Any]] = {kind: {} for kind in KINDS}
    for keyword, value in keywords.items():
        if keyword not in known:
            advice = suggestion(keyword, known, "keywords")
            raise TypeError(f"{function}() got an unexpected keyword argument {keyword!r}. {advice}")
        kind, name, _ = known[keyword]
        given[kind][name] = value
    return given


def document(function: Any, types: type) -> None:
    """Spell out `**keywords` for `help` and `inspect.signature`."""
    signature = inspect.signature(function)
    parameters = {name: each for name, each in signature.parameters.items() if name != "keywords"}
    lines = ["\n    Keyword Args:"]
    for keyword, (_, _, option) in keywords_of(function.__name__).items():
        if keyword not in parameters:
            default, annotation = None if option.optional else option.default, types.__annotations__[keyword]
            parameters[keyword] = inspect.Parameter(
                keyword, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
            )
        text = f"{keyword}: {with_keywords(option.help).replace('; repeatable', '')} {option.python}"
        lines += textwrap.wrap(text, 106, initial_indent=" " * 8, subsequent_indent=" " * 12)
    function.__signature__ = signature.replace(parameters=list(parameters.values()))
    function.__doc__ = (
        textwrap.indent(inspect.getdoc(function) or "", "    ").lstrip() + "\n" + "\n".join(lines)
    )


_QUOTED = r"""(?<!\w)(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")(?!\w)"""
# Quoted text is matched too, so that a flag inside it is passed over.
_FLAG = re.compile(rf"{_QUOTED}|(?<![\w/.-])--(no-)?([a-z][a-z-]*)(?: (?!--)([\w:,-]*\w))?")
_BY_FLAG = {option.flag: option for kind in KINDS for option in options_of(kind).values()}


def with_keywords(message: str) -> str:
    """`--scale standard` becomes `scale="standard"`, and `--drop-missing` becomes `drop_missing=True`."""

    def translate(match: re.Match[str]) -> str:
        negated, flag, word = match.groups("")
        option = _BY_FLAG.get(f"--{flag}")
        if option is None:
            return match[0]
        if word in option.choices or word.endswith(":each"):
            return f'{option.keyword}="{word}"'
        if (option.type is int or option.metavar == "N") and word.isdecimal():
            return f"{option.keyword}={word}"
        return f"{option.keyword}{'' if option.metavar else f'={not negated}'} {word}".rstrip()

    return _FLAG.sub(translate, message)


@contextmanager
def errors_with_keywords() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.with_flags = error.with_flags or str(error)
        error.args = (with_keywords(error.with_flags),)
        raise
