"""Floors and caps worked out again from the rules as they were written."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np

from freewidth.pool.labels import label_key
from freewidth.read.table import name_key
from freewidth.records import RuleKind, SavedRequest, WrittenRule
from freewidth.verification.task import Limits

_FLOOR: RuleKind = "floor"
_CAP: RuleKind = "cap"


def limits_given(request: SavedRequest, groups: Sequence[tuple[str, str]], k: int) -> Limits:
    """A rule for one group replaces one for its column, and that replaces one for all."""
    stated = _in_seats(request)
    rules = request.get("rules", stated)
    seats = {(rule["kind"], rule["column"], rule["label"]): _seats(rule, k) for rule in rules}
    for rule in stated:
        if seats.get((rule["kind"], rule["column"], rule["label"])) != _seats(rule, k):
            raise ValueError(f"a {rule['kind']} of {rule['amount']} follows from no rule as written")
    known = set(groups)
    for (kind, column, label), amount in seats.items():
        if kind == "floor" and amount and label is not None and (column, label) not in known:
            raise ValueError(f"the pool has no group {label!r}")

    def side(kind: str, otherwise: int) -> np.ndarray:
        found = {(column, label): amount for (each, column, label), amount in seats.items() if each == kind}
        everywhere = found.get((None, None), otherwise)
        return np.array(
            [found.get(group, found.get((group[0], None), everywhere)) for group in groups], np.int64
        )

    return Limits(side("floor", 0), side("cap", k))


def _seats(rule: WrittenRule, k: int) -> int:
    amount = rule["amount"]
    exact = Fraction(amount.removesuffix("%")) * (Fraction(k, 100) if amount.endswith("%") else 1)
    return min(k, -(-exact // 1) if rule["kind"] == "floor" else exact // 1)


def _in_seats(request: SavedRequest) -> list[WrittenRule]:
    """The rules as the request's older keys give them."""
    return [
        WrittenRule(kind=kind, column=column, label=label, amount=str(amount), origin="")
        for kind, blanket, named in (
            (_FLOOR, request["at_least"], request["floors"]),
            (_CAP, request["at_most"], request["group_caps"]),
        )
        for column, label, amount in [
            *([(None, None, blanket)] if blanket else []),
            *((column, *group) for column, labels in named.items() for group in labels.items()),
        ]
    ]


def quota_file(request: SavedRequest, lines: Sequence[WrittenRule]) -> Iterator[str]:
    """The result's rules for single groups must be the file's, beside any that were given by hand."""

    def key(rule: WrittenRule) -> tuple[object, ...]:
        label: object = label_key(rule["label"] or "")
        with suppress(ValueError):
            label = repr(float(str(label)))
        return rule["kind"], name_key(rule["column"] or ""), label, rule["amount"]

    followed = request.get("rules", _in_seats(request))
    ours, theirs = set(map(key, followed)), set(map(key, lines))
    for line in lines:
        if key(line) not in ours:
            yield f"{line['origin']}: the result has no such {line['kind']} of {line['amount']}"
    for rule in followed:
        if rule["origin"] and key(rule) not in theirs:
            yield f"the file has no {rule['kind']} of {rule['amount']} for {rule['label']!r}"
