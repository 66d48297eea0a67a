"""Amounts that users give to groups, as in "f=0.5,m=0.5", "sex:f=3" or {"sex": {"f": 3}}."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

from freewidth.errors import InputError

Amounts = str | Mapping[Any, Any] | Sequence[str]

# A label may itself hold "=" or "," ("<=50K"), so an entry ends only where a number does.
_NUMBER = r"[-+]?(?:\d{1,30}/\d{1,30}|(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][-+]?\d{1,2})?%?)"
_ENTRY = re.compile(rf"(?P<name>.+?)=\s*(?P<amount>{_NUMBER})\s*(?:,|$)", re.DOTALL)
LONGEST_DENOMINATOR = 10**6


@dataclass(frozen=True)
class Amount:
    """One entry as written. Without a `column`, the name may still start with one ("sex:f")."""

    column: str | None
    name: str
    amount: Fraction


def parse_shares(given: Amounts) -> tuple[Amount, ...]:
    shares = _parse(given, "--shares", "pool, equal, or targets such as f=0.5,m=0.5")
    for share in shares:
        if not 0 <= share.amount <= 1:
            raise InputError(
                f"--shares gives {share.name!r} a share of {float(share.amount):g}. "
                "Write each share between 0 and 1, as in 0.25, 25% or 1/4."
            )
    if not shares:
        raise InputError("--shares names no group. Give pool, equal, or targets such as f=0.5,m=0.5.")
    return shares


def parse_counts(given: Amounts, option: str) -> tuple[Amount, ...]:
    counts = _parse(given, option, "LABEL=N, or COLUMN:LABEL=N with several group columns")
    for count in counts:
        if count.amount < 0 or count.amount.denominator != 1:
            raise InputError(
                f"{option} gives {count.name!r} {float(count.amount):g} seats. "
                "Give a whole number of rows, 0 or more; proportions belong in --shares."
            )
    return counts


def _parse(given: Amounts, option: str, form: str) -> tuple[Amount, ...]:
    if isinstance(given, Mapping):
        return tuple(_from_mapping(given, None, option))
    texts = [given] if isinstance(given, str) else given
    if not isinstance(texts, Sequence) or not all(isinstance(text, str) for text in texts):
        raise InputError(f"{option} cannot use {given!r}. Give a dict from label to amount, or text: {form}.")
    return tuple(amount for text in texts for amount in _from_text(text, option, form))


def _from_mapping(given: Mapping[Any, Any], column: str | None, option: str) -> Iterator[Amount]:
    for name, value in given.items():
        if isinstance(value, Mapping) and column is None:
            yield from _from_mapping(value, str(name), option)
        else:
            yield Amount(column, str(name), _exact(value, option, str(name)))


def _from_text(text: str, option: str, form: str) -> Iterator[Amount]:
    text, position = text.strip(), 0
    while position < len(text):
        entry = _ENTRY.match(text, position)
        if entry is None:
            raise InputError(f"{option} cannot read {text[position:]!r}. Write {form}.")
        name = entry["name"].strip()
        yield Amount(None, name, _exact(entry["amount"], option, name))
        position = entry.end()


def _exact(value: object, option: str, name: str) -> Fraction:
    """The number that was meant: 0.1 is one tenth, and the float nearest to a third is a third."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        return Fraction(int(value))
    if isinstance(value, Fraction):
        return value
    text = str(value).strip()
    if not re.fullmatch(_NUMBER, text) or re.search(r"/0+$", text):
        raise InputError(f"{option} gives {name!r} the amount {value!r}, which is not a number.")
    written = Fraction(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if isinstance(value, Real):
        simple = written.limit_denominator(LONGEST_DENOMINATOR)
        return simple if float(simple) == float(value) else written
    return written
