"""Quota columns: labels as they are, bands of a number, and crossings of several columns."""

import math
import re
import shlex
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from freewidth.errors import InputError
from freewidth.phrases import counted, quoted, quoted_list
from freewidth.pool.flaws import Flaw, missing_cells, number_flaws
from freewidth.pool.labels import MISSING, Labels, codes_in_use, part_of, read_labels
from freewidth.pool.model import Grouping
from freewidth.pool.ranges import by_ranges, ranges_of
from freewidth.read.columns import Column, text_of
from freewidth.read.numerals import is_plain

EACH = "each"
CROSS = "+"
_MOST_PLAIN_VALUES = 20
_MERGES_SHOWN = 20
_QUICK_LOOK = 10_000  # rows


@dataclass(frozen=True)
class GroupColumn:
    column: Column
    rule: str = ""  # what follows the colon: cut points, EACH or nothing
    given_as_array: bool = False


def read_grouping(
    group: GroupColumn, first_rules: bool, is_quota: bool
) -> tuple[Grouping, list[Flaw], list[str]]:
    """The grouping, with MISSING codes in the flawed rows; those flaws; and notes."""
    column = group.column
    if column.kind == "lists":
        raise InputError(
            f"Column {quoted(column.name)} holds lists. A group column needs one label in each row."
        )
    if ranges := ranges_of(group.rule.split(",")):
        if column.kind == "numbers" and not len(column.rows_holding({each.label for each in ranges})):
            return by_ranges(column, ranges), number_flaws(column), []
        group = replace(group, rule="")  # the cells hold the ranges' names already
    if group.rule not in ("", EACH):
        return _bands(column, _cut_points(column.name, group.rule)), number_flaws(column), []
    checked = is_quota and not group.rule
    if checked and column.kind == "numbers" and len(column) > _QUICK_LOOK:
        # This refuses a million measurements before they are all made into labels.
        _check_few_values(group, read_labels(column.take(np.arange(_QUICK_LOOK))))
    if checked and not first_rules and column.kind == "numbers" and any("," in t for t in column.sample()):
        column.numbers()  # refuses coded answers such as 1,2
    labels = read_labels(column, group.rule == EACH and not first_rules, first_rules)
    if checked and not first_rules:
        _check_one_answer(column.name, labels.texts)
    if checked:
        _check_few_values(group, labels)
    if checked and len(labels.texts) == len(column) > _MOST_PLAIN_VALUES and not group.given_as_array:
        raise InputError(
            f"Column {quoted(column.name)} has a different value in each row, so it makes no groups. "
            f"Choose a column whose values repeat, or insist with --group {column.name}:each."
        )
    flaws = [missing_cells(column, labels.missing, "a label")]
    return Grouping(column.name, labels.texts, labels.codes), flaws, _notes(column.name, labels)


def _check_one_answer(name: str, labels: tuple[str, ...]) -> None:
    answers = {label: {part.strip() for part in re.split("[,;|]", label)} - {""} for label in labels}
    uses = Counter(part for parts in answers.values() for part in parts)
    for label, parts in answers.items():
        if sum(uses[part] > 1 for part in parts) > 1 and any(part in answers for part in parts):
            raise InputError(
                f"Column {quoted(name)} holds several answers in one cell, as in {quoted(label)}, and a row "
                "belongs to one group of a column. Give each answer a yes/no column of its own, or make each "
                f"combination a group with --group {shlex.quote(f'{name}:each')}."
            )


def _notes(name: str, labels: Labels) -> list[str]:
    notes = []
    if merged := labels.merged:
        sets = "; ".join(map(_spellings, merged[:_MERGES_SHOWN]))
        sets += f"; and {len(merged) - _MERGES_SHOWN} more sets" * (len(merged) > _MERGES_SHOWN)
        notes.append(f"Labels in {name!r} were merged: {sets}. To keep spellings apart, use {name}:each.")
    if "NA" in labels.texts:
        notes.append(f"NA in {name!r} was taken for a code like the others, and not for a missing label.")
    return notes


def _spellings(rows_of: Counter[str]) -> str:
    """Notes are shared, and a spelling that one row has could point to its owner."""
    common = sorted(text for text, rows in rows_of.items() if rows > 1)
    rare = len(rows_of) - len(common)
    parts = [quoted_list(common)] if common else []
    return " and ".join(parts + [f"{counted(rare, 'spelling')} used once"] * bool(rare))


def crossed(groupings: list[Grouping]) -> Grouping:
    """One group for each combination that occurs, ordered by the first column, then by the next."""
    result = groupings[0]
    for other in groupings[1:]:
        pairs = result.codes.astype(np.int64) * len(other.labels) + other.codes
        pairs[(result.codes == MISSING) | (other.codes == MISSING)] = MISSING
        used, codes = codes_in_use(pairs)
        name = result.name + CROSS + other.name
        parts = (divmod(pair, len(other.labels)) for pair in used.tolist())
        labels = tuple(result.labels[left] + CROSS + other.labels[right] for left, right in parts)
        if len(set(labels)) < len(labels):
            raise InputError(
                f"Crossing {quoted(name)} gives two groups one name. Take {CROSS} out of the labels."
            )
        result = Grouping(name, labels, codes.astype(np.int32))
    return result


def _check_few_values(group: GroupColumn, labels: Labels) -> None:
    name = group.column.name
    values = labels.values or ()
    # An array was made to be labels, so any number of whole ones will do.
    many = len(values) > _MOST_PLAIN_VALUES and not group.given_as_array
    if many or any(value != value.to_integral_value() for value in values):
        numbers = group.column.numbers()
        thirds = np.unique(np.quantile(numbers[np.isfinite(numbers)], [1 / 3, 2 / 3], method="higher"))
        cuts = ",".join(dict.fromkeys(f"{cut:.4g}" if abs(cut) < 1e4 else f"{cut:.0f}" for cut in thirds))
        form = "group={{'{}': values}}" if group.given_as_array else "--group {}"
        raise InputError(
            f"Column {quoted(name)} holds {'over 20 different numbers' if many else 'fractions'}. "
            f"Cut it into bands, as in {form.format(f'{name}:{cuts}')}, or make each value a group "
            f"with {form.format(f'{name}:each')}."
        )


def _cut_points(name: str, rule: str) -> list[float]:
    parts = [part.strip() for part in rule.split(",")]
    cuts = [float(part) for part in parts if is_plain(part) and math.isfinite(float(part))]
    if len(cuts) < len(parts) or any(low >= high for low, high in pairwise(cuts)):
        raise InputError(
            f"Cannot read {quoted(rule)} as bands of {quoted(name)}. "
            f"Give rising numbers, as in {name}:25,60, or {name}:each."
        )
    return cuts


def _bands(column: Column, cuts: list[float]) -> Grouping:
    """A cut point belongs to the band above it. The labels hold no sign that an option gives a meaning."""
    if column.kind not in ("numbers", "empty"):
        raise InputError(
            f"Column {quoted(column.name)} holds {column.kind}, so it has no bands. Leave them out."
        )
    numbers = column.numbers()
    names = [text_of(cut) for cut in cuts]
    labels = (
        f"under {names[0]}",
        *(f"{a} to under {b}" for a, b in pairwise(names)),
        f"{names[-1]} and over",
    )
    # Compared in the column's own precision, a float32 0.7 is not under 0.7.
    edges = np.array(cuts, dtype=numbers.dtype if numbers.dtype == np.float32 else float)
    codes = np.where(np.isfinite(numbers), np.searchsorted(edges, numbers, side="right"), MISSING)
    return part_of(Grouping(column.name, labels, codes), np.arange(len(codes)))
