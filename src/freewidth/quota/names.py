"""Between the numbered sets of a quota and the columns and labels that users know."""

from collections.abc import Iterable, Sequence
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from functools import cached_property

import numpy as np

from freewidth.errors import InputError
from freewidth.phrases import quoted, quoted_list, suggestion
from freewidth.pool.labels import label_key
from freewidth.pool.model import Grouping
from freewidth.quota.amounts import Amount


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

    def resolve(self, amounts: Sequence[Amount], option: str) -> dict[int, Fraction]:
        """Each amount by its set. A column, once named, is where the labels after it are sought first."""
        resolved: dict[int, Fraction] = {}
        column = None
        for entry in amounts:
            index = self._find(entry, column, option)
            if index in resolved:
                raise InputError(f"{option} names {self.spoken(index)} twice. Give each group once.")
            resolved[index] = entry.amount
            column = self.pairs[index][0] if self._split(entry)[0] else column
        return resolved

    def _find(self, entry: Amount, recent_column: str | None, option: str) -> int:
        column, label = self._split(entry)
        if column is not None and column not in self.labels:
            hint = suggestion(column, self.labels, "group columns")
            raise InputError(f"{option} names {quoted(column)}, which is not a group column. {hint}")
        found = self._matches(label, column or recent_column) or ([] if column else self._matches(label))
        if len(found) == 1:
            return found[0]
        if found:
            meanings = [":".join(self.pairs[index]) for index in found]
            raise InputError(
                f"{option}: {quoted(label)} could mean {quoted_list(meanings)}. Write one of those."
            )
        known = self.labels[column] if column else [label for _, label in self.pairs]
        where = f"column {quoted(column)}" if column else quoted_list(list(self.labels))
        hint = suggestion(label, known, "groups")
        raise InputError(f"{option} names {quoted(label)}, which is no group of {where} in this pool. {hint}")

    def _split(self, entry: Amount) -> tuple[str | None, str]:
        """The column that an entry names, if any, and its label. A label may itself hold a colon."""
        if entry.column is not None:
            same = [column for column in self.labels if _key(column) == _key(entry.column)]
            return same[0] if len(same) == 1 else entry.column, entry.name
        if not self._matches(entry.name):
            for column in sorted(self.labels, key=len, reverse=True):
                if entry.name[: len(column) + 1].casefold() == f"{column}:".casefold():
                    return column, entry.name[len(column) + 1 :].strip()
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


def _key(label: str) -> str | Decimal:
    """Equal for spellings of one label: by value if it is a number, else whatever its case and spacing."""
    text = label_key(label)
    try:
        number = Decimal(text)
    except InvalidOperation:
        return text
    return number if number.is_finite() else text
