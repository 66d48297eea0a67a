"""Amounts that users give to groups, as in "f=0.5,m=0.5", "sex:f=3" or {"sex": {"f": 3}}."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

from freewidth.errors import InputError
from freewidth.records import RuleKind, WrittenRule

Amounts = str | Mapping[Any, Any] | Sequence[str]
Blanket = int | Amounts  # one limit for every group, or for every group of a column

# A label may itself hold "=" or "," ("<=50K"), so an entry ends only where a number does.
_NUMBER = r"[-+]?(?:\d{1,30}/\d{1,30}|(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][-+]?\d{1,2})?%?)"
_ENTRY = re.compile(rf"(?P<name>.+?)=\s*(?P<amount>{_NUMBER})\s*(?:,|$)", re.DOTALL)
_BLANKET = re.compile(rf"(?:(?P<column>[^,].*?)\s*[:=])??\s*(?P<amount>{_NUMBER})\s*(?:,|$)")
LONGEST_DENOMINATOR = 10**6


@dataclass(frozen=True)
class Amount:
    """One entry as written. Without a `column`, the name may still start with one ("sex:f")."""

    column: str | None
    name: str
    amount: Fraction
    is_share: bool = False  # of k, as opposed to a number of seats
    origin: str = ""  # the line of a quota file

    def as_floor(self, k: int) -> int:
        return math.ceil(self.amount * k) if self.is_share else int(self.amount)

    def as_cap(self, k: int) -> int:
        return min(k, math.floor(self.amount * k) if self.is_share else int(self.amount))

    def written(self, kind: RuleKind, column: str | None, label: str | None) -> WrittenRule:
        return WrittenRule(kind=kind, column=column, label=label, amount=str(self), origin=self.origin)

    def __str__(self) -> str:
        """The amount, exactly."""
        if not self.is_share:
            return str(self.amount)
        short = f"{float(100 * self.amount):.12g}"
        return f"{short if Fraction(short) == 100 * self.amount else 100 * self.amount}%"


def parse_shares(given: Amounts) -> tuple[Amount, ...]:
    shares = _parse(given, "--shares", "pool, equal, or targets such as f=0.5,m=0.5")
    for share in shares:
        if share.amount < 0 or (share.is_share and share.amount > 1):
            raise InputError(
                f"--shares gives {share.name!r} a share of {float(share.amount):g}. "
                "Write each share between 0 and 1, as in 0.25, 25% or 1/4, or give every group a count."
            )
    if not shares:
        raise InputError("--shares names no group. Give pool, equal, or targets such as f=0.5,m=0.5.")
    return shares


def parse_counts(given: Amounts, option: str) -> tuple[Amount, ...]:
    counts = _parse(given, option, "LABEL=N or LABEL=40%, with COLUMN: in front if there are several columns")
    for count in counts:
        check_count(count, option)
    return counts


def check_count(count: Amount, where: str) -> None:
    if count.amount < 0 or (count.amount > 1 if count.is_share else count.amount.denominator != 1):
        written = count if count.is_share else f"{float(count.amount):g} seats"
        raise InputError(
            f"{where} gives {count.name or 'each group'!r} {written}. "
            "Give a whole number of rows, 0 or more, or a percentage of k such as 40%."
        )


def parse_blanket(given: Blanket, option: str, k: int, *, is_floor: bool) -> tuple[Amount, ...]:
    """Limits on every group, as in 3, "25%", "household:1" or {"household": 1}. They have no `name`."""
    limits: dict[str | None, Amount] = {}
    for column, value in _blanket_entries(given, option):
        if str(value).endswith("%"):
            limit = amount_of(column, "", value, option)
            check_count(limit, option)
            if not is_floor and not limit.as_cap(k):
                raise InputError(f"{option} {limit} of {k} rows is less than one row. Raise it.")
        else:
            seats = int(value) if isinstance(value, str) and value.lstrip("+-").isdecimal() else value
            is_whole = isinstance(seats, Integral) and not isinstance(seats, bool)
            if not is_whole or not (0 <= seats <= k if is_floor else seats >= 1):
                span = f"from 0 to {k}" if is_floor else "of 1 or more"
                raise InputError(f"{option} must be a whole number {span}, or a percentage, not {value!r}.")
            limit = Amount(column, "", Fraction(int(seats)))
        if limits.setdefault(column, limit) is not limit:
            raise InputError(f"{option} is given twice for the same groups. Give it once.")
    return tuple(limit for limit in limits.values() if limit.amount or limit.column or len(limits) > 1)


def _blanket_entries(given: Any, option: str) -> Iterator[tuple[str | None, Any]]:
    if isinstance(given, Mapping):
        yield from ((str(column), value) for column, value in given.items())
    elif isinstance(given, list | tuple):
        yield from (entry for part in given for entry in _blanket_entries(part, option))
    elif not isinstance(given, str):
        yield None, given
    else:
        text, position = given.strip(), 0
        while position < len(text) or not position:
            entry = _BLANKET.match(text, position)
            if entry is None:
                raise InputError(f"{option} cannot read {text[position:]!r}. Write N, 25% or COLUMN:N.")
            yield entry["column"] and entry["column"].strip(), entry["amount"]
            position = entry.end()


def amount_of(column: str | None, name: str, value: object, where: str) -> Amount:
    return Amount(column, name, _exact(value, where, name), str(value).strip().endswith("%"))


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
            yield amount_of(column, str(name), value, option)


def _from_text(text: str, option: str, form: str) -> Iterator[Amount]:
    text, position = text.strip(), 0
    while position < len(text):
        entry = _ENTRY.match(text, position)
        if entry is None:
            raise InputError(f"{option} cannot read {text[position:]!r}. Write {form}.")
        yield amount_of(None, entry["name"].strip(), entry["amount"], option)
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
