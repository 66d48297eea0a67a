"""Between the numbered sets of a quota and the columns and labels that users know."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from difflib import SequenceMatcher
from functools import cached_property

import numpy as np

from freewidth.errors import InputError
from freewidth.phrases import quoted, quoted_list, suggestion
from freewidth.pool.labels import label_key
from freewidth.pool.model import Grouping
from freewidth.quota.amounts import Amount
from freewidth.read.table import name_key

_ALIKE = 0.75  # the share of letters in common from which two labels may be one
_MANY_GROUPS = 100


class GroupNames:
    def __init__(self, groupings: Sequence[Grouping]) -> None:
        self.labels = {grouping.name: grouping.labels for grouping in groupings}
        self.pairs = [(column, label) for column, labels in self.labels.items() for label in labels]

    def per_group(self, amounts: np.ndarray) -> dict[str, dict[str, int]]:
        """An amount for each set, by column and label."""
        values = iter(amounts.tolist())
        return {column: dict(zip(labels, values, strict=False)) for column, labels in self.labels.items()}

    def of_some(self, amounts: Iterable[tuple[int, int]]) -> dict[str, dict[str, int]]:
        """The same for (set, amount) pairs."""
        nested: dict[str, dict[str, int]] = {}
        for index, amount in amounts:
            column, label = self.pairs[index]
            nested.setdefault(column, {})[label] = amount
        return nested

    def spoken(self, index: int) -> str:
        """A set's name in a sentence."""
        column, label = self.pairs[index]
        return quoted(label if len(self.labels) == 1 else f"{column}:{label}")

    def resolve(self, amounts: Sequence[Amount], option: str) -> dict[int, Amount]:
        """Each entry by its set."""
        return self.resolve_sparing(amounts, option, lambda entry: False)[0]

    def resolve_sparing(
        self, amounts: Sequence[Amount], option: str, is_harmless: Callable[[Amount], bool]
    ) -> tuple[dict[int, Amount], list[Amount]]:
        """The same, and the harmless entries whose label the pool lacks.

        A column, once named, is where the labels after it are sought first.
        """
        resolved: dict[int, Amount] = {}
        absent, recent = [], None
        for entry in amounts:
            where = entry.origin or option
            column, label = self._split(entry, where)
            index = self._find(column, label, recent, where)
            if index is None:
                absent.append(replace(entry, column=column, name=label))
            elif resolved.setdefault(index, entry) is not entry:
                raise InputError(f"{where} names {self.spoken(index)} twice. Give each group once.")
            recent = column or recent
        unnamed = [pair for index, pair in enumerate(self.pairs) if index not in resolved] if absent else []
        for entry in absent:
            others = [label for column, label in unnamed if entry.column in (None, column)]
            meant = [label for label in others if _may_misspell(entry.name, label)]
            is_garbled = entry.column is None and re.search("[:=]", entry.name)
            if meant or is_garbled or not is_harmless(entry):
                raise self._unknown(entry, entry.origin or option, meant)
        return resolved, absent

    def column(self, name: str, where: str) -> str:
        """The pool's own spelling of a group column."""
        same = [name] if name in self.labels else [c for c in self.labels if name_key(c) == name_key(name)]
        if len(same) != 1:
            hint = suggestion(name, self.labels, "group columns")
            raise InputError(f"{where} names {quoted(name)}, which is not a group column. {hint}")
        return same[0]

    def _find(self, column: str | None, label: str, recent_column: str | None, where: str) -> int | None:
        found = self._matches(label, column or recent_column) or ([] if column else self._matches(label))
        if len(found) > 1:
            meanings = [":".join(self.pairs[index]) for index in found]
            raise InputError(
                f"{where}: {quoted(label)} could mean {quoted_list(meanings)}. Write one of those."
            )
        return found[0] if found else None

    def _unknown(self, entry: Amount, where: str, meant: list[str]) -> InputError:
        known = self.labels[entry.column] if entry.column else [label for _, label in self.pairs]
        columns = f"column {quoted(entry.column)}" if entry.column else quoted_list(list(self.labels))
        hint = f"Did you mean {quoted(meant[0])}?" if meant else suggestion(entry.name, known, "groups")
        return InputError(
            f"{where} names {quoted(entry.name)}, which is no group of {columns} in this pool. {hint}"
        )

    def _split(self, entry: Amount, where: str) -> tuple[str | None, str]:
        """The column that an entry names, if any, and its label. A label may itself hold a colon."""
        if entry.column is not None:
            return self.column(entry.column, where), entry.name
        if not self._matches(entry.name):
            for column in sorted(self.labels, key=len, reverse=True):
                if entry.name[: len(column) + 1].casefold() == f"{column}:".casefold():
                    return column, entry.name[len(column) + 1 :].strip()
            head, colon, label = entry.name.partition(":")
            same = [column for column in self.labels if name_key(column) == name_key(head)]
            if colon and len(same) == 1:
                return same[0], label.strip()
        return None, entry.name

    def _matches(self, label: str, column: str | None = None) -> list[int]:
        alike = [
            index for index in self._by_key.get(_key(label), []) if column in (None, self.pairs[index][0])
        ]
        return [index for index in alike if self.pairs[index][1] == label] or alike

    @cached_property
    def _by_key(self) -> dict[str | Decimal, list[int]]:
        by_key: dict[str | Decimal, list[int]] = {}
        for index, (_, label) in enumerate(self.pairs):
            by_key.setdefault(_key(label), []).append(index)
        return by_key


def _may_misspell(written: str, label: str) -> bool:
    """Whether one could be a slip for the other, or short for it. Other digits make another label."""
    first, second = label_key(written), label_key(label)
    if re.findall(r"\d+", first) != re.findall(r"\d+", second):
        return False
    is_short = first.startswith(second) or second.startswith(first)
    return (
        is_short or sorted(first) == sorted(second) or SequenceMatcher(None, first, second).ratio() >= _ALIKE
    )


def _key(label: str) -> str | Decimal:
    """Equal for spellings of one label: by value if it is a number, else whatever its case and spacing."""
    text = label_key(label)
    try:
        number = Decimal(text)
    except InvalidOperation:
        return text
    return number if number.is_finite() else text


class SuccessiveAmounts:
    """`per_group` for levels that differ in few groups, since a mapping is sooner copied than built."""

    def __init__(self, names: GroupNames) -> None:
        self._names, self._amounts = names, np.zeros(len(names.pairs), np.int64)
        self._latest = names.per_group(self._amounts)

    def per_group(self, amounts: np.ndarray) -> dict[str, dict[str, int]]:
        amounts = amounts[: len(self._amounts)]  # a pool without groups has a set without a name
        if len(amounts) < _MANY_GROUPS:
            return self._names.per_group(amounts)
        changed = np.flatnonzero(amounts != self._amounts)
        nested = {column: by_label.copy() for column, by_label in self._latest.items()}
        for index, amount in zip(changed.tolist(), amounts[changed].tolist(), strict=True):
            column, label = self._names.pairs[index]
            nested[column][label] = amount
        self._amounts, self._latest = amounts, nested
        return nested
