"""Matching the rows of labels to the rows of the data, by id wherever both sides have ids."""

from collections import Counter
from itertools import product
from typing import Any

import numpy as np

from freewidth.errors import InputError
from freewidth.phrases import quoted
from freewidth.read.columns import Column
from freewidth.read.frames import column_of_values
from freewidth.read.table import is_index_name, name_key


def index_of(value: Any) -> list[Column]:
    """The index of a pandas frame or series, if `value` is one."""
    if not hasattr(index := getattr(value, "index", None), "nlevels"):
        return []
    assert index is not None
    name = "__index_level_0__" if index.name is None else str(index.name)
    return [column_of_values(name, index if index.nlevels == 1 else list(map(str, index)))]


def shared_columns(ours: list[Column], theirs: list[Column]) -> list[tuple[Column, Column]]:
    """Pairs of columns that hold the same names: text, or whole numbers under one heading."""
    pairs = []
    for key, other in product(ours, theirs):
        is_text = key.kind == other.kind == "text"
        alike = name_key(key.name) == name_key(other.name) and not key.name.isdigit()
        if is_text or alike:
            wanted = set(key.sample())
            if (is_text and alike) or 2 * len(other.rows_holding(wanted)) > len(wanted):
                pairs.append((key, other))
    return pairs


def matching_rows(keys: list[Column], others: list[Column], what: str) -> np.ndarray | None:
    """For each row of the data, its row among `what`. None where they go by position."""
    unmatched = None
    for key, other in sorted(product(keys, others), key=lambda pair: not _same_name(*pair)):
        # Unnamed row numbers in their own order say no more than positions do.
        counters = [_is_unnamed(column) and counts_up(column) for column in (key, other)]
        if all(counters):
            continue
        ids, theirs = key.texts(np.arange(len(key))), other.texts(np.arange(len(other)))
        if ids == theirs:
            if len(set(ids)) == len(ids) and not any(counters):
                return None
            continue
        if any(counters):
            if set(ids) == set(theirs):
                unmatched = InputError(
                    f"The data and {what} number their rows in different orders, so they could match by "
                    "number or by position. Name the numbers on both sides to join by them (rename_axis in "
                    "pandas), or leave them out to go by position (to_numpy)."
                )
            continue
        counts = Counter(theirs)
        stray = next((text for text in ids if counts[text] != 1), None)
        if stray is None:
            row_of = {text: row for row, text in enumerate(theirs)}
            return np.array([row_of[text] for text in ids])
        both_name_rows = len(counts) == len(theirs) and len(set(ids)) == len(ids) and not counts_up(key)
        if both_name_rows or _same_name(key, other):
            unmatched = unmatched or InputError(
                f"The id {quoted(stray)} is on {counts[stray] or 'no'} rows of {what} (column "
                f"{quoted(other.name)}). Give one row for each id, or take the ids out of {what} to match "
                "by position."
            )
    if unmatched:
        raise unmatched
    return None


def _same_name(key: Column, other: Column) -> bool:
    return name_key(key.name) == name_key(other.name) or (_is_unnamed(key) and _is_unnamed(other))


def _is_unnamed(column: Column) -> bool:
    return is_index_name(column.name) or column.name == "1"


def counts_up(column: Column, in_any_order: bool = False) -> bool:
    """Whether a column holds 0 to n − 1 or 1 to n."""
    if column.kind != "numbers":
        return False
    numbers = np.sort(column.numbers()) if in_any_order else column.numbers()
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())
