"""How an option is declared, and the checks on single values, which say what to give instead."""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cache, partial
from numbers import Integral, Real
from typing import Any

from freewidth.errors import InputError
from freewidth.phrases import quoted, suggestion


@dataclass(frozen=True)
class Option:
    default: Any
    topic: str  # its heading in `--help`; empty for a keyword that the command lacks
    metavar: str  # empty for a switch
    help: str
    check: Callable[..., Any] | None = None  # (value, flag) -> the value to keep
    choices: Collection[str] = ()  # without a `check`, the only values
    python: str = ""  # what `help()` says besides
    type: Any = None  # int or float, from the field's annotation
    multiple: bool = False
    needs_k: bool = False  # `check` takes k as well
    optional: bool = False  # None stands for the default
    only: str = ""  # the one function that takes it
    keyword: str = ""  # by default, the field's name
    flag: str = ""  # by default, the keyword with dashes


def option(default: Any, topic: str, metavar: str, help: str, check: Any = None, **more: Any) -> Any:
    """A dataclass field that is also a keyword and a flag. `more` are the other fields of `Option`."""
    if check is None and "choices" in more:
        check = partial(one_of, choices=more["choices"])
    elif check is None and not metavar:
        check = switch
    return field(default=default, metadata={"option": Option(default, topic, metavar, help, check, **more)})


@cache
def options_of(kind: type) -> dict[str, Option]:
    """The options that a dataclass declares, by the name of their field."""
    found = {}
    for each in fields(kind):
        if declared := each.metadata.get("option"):
            keyword = declared.keyword or each.name
            flag = declared.flag or (f"--{keyword.replace('_', '-')}" if declared.topic else keyword)
            number = next((plain for plain in (int, float) if each.type in (plain, plain | None)), None)
            found[each.name] = replace(declared, keyword=keyword, flag=flag, type=number)
    return found


def check_fields(options: Any) -> None:
    """Replace each value of a new, frozen dataclass by what its check makes of it."""
    values = vars(options)
    for name, declared in options_of(options.__class__).items():
        value = values[name]
        if value is None and declared.optional:
            values[name] = declared.default
        elif value is not declared.default and declared.check:
            values[name] = declared.check(value, declared.flag, *([options.k] if declared.needs_k else []))


def whole_number(value: object, flag: str, most: float = math.inf, least: int = 0) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= most:
        return int(value)
    span = f"of {least} or more" if most == math.inf else f"from {least} to {most}"
    raise InputError(f"{flag} must be a whole number {span}, not {value!r}.")


def proportion(value: object, flag: str, example: str) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) <= 1:
        return float(value)
    raise InputError(f"{flag} must be a number from 0 to 1 ({example}), not {value!r}.")


def seconds(value: object, flag: str) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and float(value) > 0:
        return float(value)
    raise InputError(f"{flag} must be a number of seconds above 0, not {value!r}.")


def switch(value: object, flag: str) -> bool:
    # NumPy's bool is no `bool`, and this module must load without NumPy.
    if isinstance(value, bool) or type(value).__name__ == "bool":
        return bool(value)
    keyword = flag.lstrip("-").replace("-", "_")  # only Python can give a switch a wrong value
    raise InputError(f"{keyword} must be True or False, not {quoted(repr(value))}.")


def function(value: object, flag: str) -> object:
    if callable(value):
        return value
    raise InputError(f"{flag} must be a function of one argument, or None, not {value!r}.")


def one_of(value: object, flag: str, choices: Iterable[str]) -> str:
    spelled = str(value).strip().casefold().replace("_", "-")
    for choice in choices:
        if spelled.replace("-", "") == choice.replace("-", ""):
            return choice
    raise InputError(f"Unknown {flag} {quoted(str(value))}. {suggestion(spelled, choices, 'choices')}")
