"""Checks on single option values, each with a message that says what to give instead."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import TypeVar

from freewidth.errors import InputError
from freewidth.phrases import quoted, suggestion

Choice = TypeVar("Choice", bound=str)


def whole_number(value: object, option: str, least: int, most: float = math.inf) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= most:
        return int(value)
    span = f"of {least} or more" if most == math.inf else f"from {least} to {most}"
    raise InputError(f"{option} must be a whole number {span}, not {value!r}.")


def proportion(value: object, option: str, example: str) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) <= 1:
        return float(value)
    raise InputError(f"{option} must be a number from 0 to 1 ({example}), not {value!r}.")


def seconds(value: object, option: str) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and float(value) > 0:
        return float(value)
    raise InputError(f"{option} must be a number of seconds above 0, not {value!r}.")


def switch(value: object, option: str) -> bool:
    # NumPy's bool is no `bool`, and this module must load without NumPy.
    if isinstance(value, bool) or type(value).__name__ == "bool":
        return bool(value)
    raise InputError(f"{option} must be True or False, not {value!r}.")


def one_of(value: object, option: str, choices: Sequence[Choice]) -> Choice:
    spelled = str(value).strip().casefold().replace("_", "-")
    for choice in choices:
        if spelled.replace("-", "") == choice.replace("-", ""):
            return choice
    raise InputError(f"Unknown {option} {quoted(str(value))}. {suggestion(spelled, choices, 'choices')}")
