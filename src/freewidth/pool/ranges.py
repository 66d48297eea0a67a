"""Groups that a quota sheet names by a range of numbers, such as `18-29` and `60+`."""

import math
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from freewidth.errors import InputError
from freewidth.phrases import quoted
from freewidth.pool.labels import MISSING, part_of
from freewidth.pool.model import Grouping
from freewidth.read.columns import Column

OTHER = "other"
_LOW, _HIGH = r"(?P<low>\d+(\.\d+)?)", r"(?P<high>\d+(\.\d+)?)"
_FORMS = (  # each with whether the range holds its low end, and its high end
    (rf"{_LOW} ?(-|\u2013|to) ?{_HIGH}", True, True),
    (rf"{_LOW} to under {_HIGH}", True, False),
    (rf"{_LOW} ?(\+|(and|or) (over|above|older|more))", True, True),
    (rf"(over|above|>) ?{_LOW}", False, True),
    (rf"(under|below|<) ?{_HIGH}", True, False),
    (rf"{_HIGH} (and|or) (under|below|younger|less)", True, True),
)


class Range(NamedTuple):
    low: float
    high: float
    holds_low: bool
    holds_high: bool
    label: str

    def holds(self, numbers: np.ndarray) -> np.ndarray:
        above = numbers >= self.low if self.holds_low else numbers > self.low
        return above & (numbers <= self.high if self.holds_high else numbers < self.high)


def ranges_of(labels: Iterable[str]) -> list[Range]:
    """In rising order; none unless every label is one."""
    found = [_range(label.strip()) for label in labels]
    return sorted(filter(None, found)) if all(found) else []


def _range(label: str) -> Range | None:
    for form, holds_low, holds_high in _FORMS:
        if match := re.fullmatch(form, label, re.IGNORECASE):
            ends = match.groupdict()
            low, high = float(ends.get("low", -math.inf)), float(ends.get("high", math.inf))
            return Range(low, high, holds_low, holds_high, label) if low < high else None
    return None


def by_ranges(column: Column, ranges: list[Range]) -> Grouping:
    """Rows outside every range are a group of their own. One that two ranges could claim is refused."""
    numbers = column.numbers()
    codes = np.full(len(numbers), len(ranges))
    for code, each in enumerate(ranges):
        inside = each.holds(numbers) & np.isfinite(numbers)
        if len(twice := np.flatnonzero(inside & (codes < code))):
            raise _unclear(column, twice[0], "in both", ranges[codes[twice[0]]], each)
        codes[inside] = code
    for lower, upper in pairwise(ranges):
        between = (codes == len(ranges)) & (numbers >= lower.high) & (numbers <= upper.low)
        if upper.low - lower.high <= 1 and between.any():
            raise _unclear(column, int(between.argmax()), "between", lower, upper)
    codes[~np.isfinite(numbers)] = MISSING
    labels = (*(each.label for each in ranges), OTHER)
    return part_of(Grouping(column.name, labels, codes), np.arange(len(codes)))


def _unclear(column: Column, row: int, place: str, lower: Range, upper: Range) -> InputError:
    return InputError(
        f"Column {quoted(column.name)} holds {column.text(row)}, which is {place} {quoted(lower.label)} and "
        f"{quoted(upper.label)}. Write ranges that meet and do not overlap, as in '18 to under 30' and '30+'."
    )
