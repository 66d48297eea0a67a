"""A quota file: a line for each group, with its column, its label, and its fewest and most seats."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from freewidth.errors import InputError
from freewidth.options import ReadOptions
from freewidth.phrases import quoted
from freewidth.pool.labels import label_key
from freewidth.quota.amounts import Amount, amount_of, check_count
from freewidth.read.columns import Column
from freewidth.read.delimited import USUAL
from freewidth.read.sources import open_source
from freewidth.read.table import Table, name_key
from freewidth.records import RuleKind, WrittenRule

# The usual names of each part, the likeliest first. Panel tools call either of the first two "feature".
_HEADERS = {
    "column": ("column", "category", "attribute", "variable", "feature"),
    "label": ("label", "value", "name", "level", "feature", "group"),
    "min": ("min", "minimum", "floor", "atleast"),
    "max": ("max", "maximum", "cap", "atmost"),
}
_FORM = "Give it the header column,label,min,max."


@dataclass(frozen=True)
class QuotaFile:
    floors: tuple[Amount, ...]
    caps: tuple[Amount, ...]

    @property
    def lines(self) -> list[WrittenRule]:
        sides: dict[RuleKind, tuple[Amount, ...]] = {"floor": self.floors, "cap": self.caps}
        return [each.written(kind, each.column, each.name) for kind, side in sides.items() for each in side]


def read_quota(given: object) -> QuotaFile:
    """From a path or a frame. An empty min or max is no limit."""
    try:
        source = open_source(given, ReadOptions(needs_distance=False), replace(USUAL, as_written=True))
    except InputError as error:
        raise InputError(f"In the file for --quota: {error}") from None
    name, table = source.name or "the quota table", source.content
    if not isinstance(table, Table):
        raise InputError(f"{name} has no header, so it is no quota file. {_FORM}")
    parts = _parts(table, name)
    lines = range(1, table.size + 1) if table.lines is None else table.lines.tolist()
    origins = [f"{'Row' if table.lines is None else 'Line'} {line} of {name}" for line in lines]
    groups = list(_groups(parts["column"], parts["label"], origins))
    sides = [list(_limits(parts.get(side), groups, origins)) for side in ("min", "max")]
    # After a min of 0.4, a max of 1 is 100%.
    sides[1] = [
        replace(cap, is_share=True) if floor and cap and _is_bare_share(floor) and cap.amount == 1 else cap
        for floor, cap in zip(*sides, strict=True)
    ]
    _check_ones([limit for side in sides for limit in side if limit])
    sides = [[limit and _as_meant(limit) for limit in side] for side in sides]
    for floor, cap in zip(*sides, strict=True):
        if floor and cap and floor.is_share == cap.is_share and floor.amount > cap.amount:
            raise InputError(
                f"{floor.origin} gives {quoted(floor.name)} a min of {floor}, above its max of {cap}. "
                "Correct one of them."
            )
    floors, caps = (tuple(filter(None, side)) for side in sides)
    if not floors and not caps:
        raise InputError(f"{name} gives no group a min or a max. Add a line for each group.")
    return QuotaFile(floors, caps)


def _parts(table: Table, name: str) -> dict[str, Column]:
    unused = {name_key(column.name).strip("%()."): column for column in table.columns}
    parts = {}
    for part, headers in _HEADERS.items():
        if header := next((header for header in headers if header in unused), None):
            parts[part] = unused.pop(header)
    for part in ("column", "label", "min" if "max" not in parts else "max"):
        if part not in parts:
            raise InputError(f"{name} has no header {quoted(part)}, so it is no quota file. {_FORM}")
    return parts


def _groups(columns: Column, labels: Column, origins: Sequence[str]) -> Iterator[tuple[str, str]]:
    rows = np.arange(len(origins))
    seen: dict[tuple[str, str], str] = {}
    for column, label, origin in zip(columns.texts(rows), labels.texts(rows), origins, strict=True):
        if not column or not label:
            raise InputError(f"{origin} has no {'label' if column else 'column'}. Fill it in on every line.")
        first = seen.setdefault((name_key(column), label_key(label)), origin)
        if first != origin:
            raise InputError(
                f"{origin} names {quoted(label)} again, after {first.partition(' of ')[0].lower()}. "
                "Give each group one line."
            )
        yield column, label


def _limits(
    cells: Column | None, groups: Sequence[tuple[str, str]], origins: Sequence[str]
) -> Iterator[Amount | None]:
    if cells is None:
        yield from [None] * len(groups)
        return
    for row, text in enumerate(cells.texts(np.arange(len(groups)))):
        value: object = "".join(text.split()).replace(",", ".") if "%" in text else text
        if text and "%" not in text:
            number = float(cells.take(np.array([row])).numbers()[0])
            value = text if math.isnan(number) else f"{number!r}%" if "%" in cells.name else number
        yield replace(amount_of(*groups[row], value, origins[row]), origin=origins[row]) if text else None


def _is_bare_share(limit: Amount) -> bool:
    """A workbook stores the cell that it shows as 40% as 0.4."""
    return not limit.is_share and 0 < limit.amount < 1


def _as_meant(limit: Amount) -> Amount:
    limit = replace(limit, is_share=True) if _is_bare_share(limit) else limit
    check_count(limit, limit.origin)
    return limit


def _check_ones(limits: Sequence[Amount]) -> None:
    if any(map(_is_bare_share, limits)):
        for limit in limits:
            if limit.amount == 1 and not limit.is_share:
                raise InputError(
                    f"{limit.origin} gives {quoted(limit.name)} 1, which beside shares could be one seat or "
                    "100%. Leave a max of 100% empty, or write the shares as text with a % sign."
                )
