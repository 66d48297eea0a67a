"""What the page needs to list the picks and step through the levels, cut down to a budget."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from jinja2.utils import htmlsafe_json_dumps

from freewidth.files import spreadsheet_safe
from freewidth.phrases import listed
from freewidth.records import CurveRecord, Level
from freewidth.report import command
from freewidth.report.draw import tie_note
from freewidth.report.levels import Result, free_level, has_quota, level_name, level_number, paradox_levels
from freewidth.report.picks import Picks
from freewidth.report.pool_picture import Picture, pool_picture
from freewidth.report.prices import price, standing
from freewidth.report.words import capitalised, label_text, printable, sentence

# Sizes in bytes, without the text that goes with each. The budget leaves the rest of 2 MB to the page.
_BUDGET = 1_200_000
_ROW_BYTES = 110
_STEP_BYTES = 650
_CHANGE_BYTES = 7
_AMOUNT_BYTES = 12


@dataclass(frozen=True)
class Explorer:
    """Rows go by their index in `rows`. Each of the `steps` lists those that enter and leave."""

    steps: Sequence[dict[str, Any]]
    start: int
    chosen: Sequence[int]  # at the start, ascending
    columns: Sequence[str]
    numeric: Sequence[bool]
    rows: Sequence[Sequence[str]]
    opening: str | None  # of the command
    rules: str
    plain_ending: str  # for no quota
    pins: Sequence[str | int] | None  # what --include takes for each row; 0 where that is its first cell
    picture: Picture | None
    is_thinned: bool

    @property
    def script_data(self) -> dict[str, Any]:
        texts = (cell for cells in (self.columns, *self.rows) for cell in cells)
        names = ("steps", "start", "columns", "numeric", "rows", "opening", "rules", "pins")
        # Counted along the header and then each row: the cells that a spreadsheet would compute.
        formulas = [place for place, cell in enumerate(texts) if spreadsheet_safe(cell) != cell]
        return {name: getattr(self, name) for name in names} | {
            "formulas": formulas,
            "plainEnding": self.plain_ending,
        }


def explorer(record: Result, group_limit: int) -> Explorer:
    picks, is_thinned = Picks(record), False
    levels: list[Level]
    if isinstance(record, CurveRecord):
        first = free_level(record) or (record.baseline if record.vary == "caps" else record.levels[0])
        levels = _within_budget(record, first, picks)
        is_thinned = len(levels) < len(record.levels)
        levels = [record.baseline, *levels] if record.vary == "caps" else levels
    else:
        # Beside a lottery's panel, one drawn without a quota would be no one's loss.
        first, levels = record, [record.baseline, record] if has_quota(record) and record.needs else [record]
    ids = picks.ordered(levels)
    index_of = {row: index for index, row in enumerate(ids)}
    rows = [picks.cells(row, name) for row, name in ids.items()]
    amounts = [picks.stands_for] if any(level.stands_for for level in levels) else []
    opening = command.opening(record)
    return Explorer(
        steps=list(_steps(record, levels, index_of)),
        start=next(index for index, level in enumerate(levels) if level is first),
        chosen=sorted(index_of[row] for row in first.rows if row in index_of),
        columns=[printable(name) for name in (*(column.name for column in picks.columns), *amounts)],
        numeric=[column.is_number for column in picks.columns] + [True] * len(amounts),
        rows=[cells + [""] * len(amounts) for cells in rows],
        opening=opening,
        rules=command.rules(record) if opening else "",
        plain_ending=command.ending(record, record.baseline),
        pins=_pins(list(ids.values()), rows) if opening and "distance" in record.needs else None,
        picture=pool_picture(record, record.projection, index_of, group_limit) if record.projection else None,
        is_thinned=is_thinned,
    )


def _pins(ids: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str | int] | None:
    """None unless each id names one row as it is printed."""
    if len(set(ids)) < len(ids) or not all(name and printable(name) == name for name in ids):
        return None
    return [0 if name == cells[0] else name for name, cells in zip(ids, rows, strict=True)]


def _within_budget(curve: CurveRecord, first: Level, picks: Picks) -> list[Level]:
    """Every level if they fit, or else every second, fourth and so on, with those that the answer names."""
    named = {
        level_number(first),
        level_number(curve.levels[-1]),
        *map(level_number, paradox_levels(curve)[:1]),
    }
    stride = 1
    while True:
        levels = [
            level
            for index, level in enumerate(curve.levels)
            if index % stride == 0 or level_number(level) in named
        ]
        if stride >= len(curve.levels) or _fits(curve, levels, picks):
            return levels
        stride *= 2


def _fits(curve: CurveRecord, levels: Sequence[Level], picks: Picks) -> bool:
    size = _STEP_BYTES * len(levels)
    seen: set[int] = set()
    before: set[int] = set()
    for level in levels:
        rows = set(level.rows) or before
        new = [picks.cells(*pair) for pair in zip(level.rows, level.ids, strict=False) if pair[0] not in seen]
        size += len(htmlsafe_json_dumps([*new, *map(printable, _details(curve, level))]))
        size += _ROW_BYTES * len(new) + _CHANGE_BYTES * len(rows ^ before)
        size += _AMOUNT_BYTES * len(level.stands_for)
        if size > _BUDGET:
            return False
        seen |= rows
        before = rows
    return True


def _steps(record: Result, levels: Sequence[Level], index_of: dict[int, int]) -> Iterator[dict[str, Any]]:
    before: set[int] = set()
    for level in levels:
        rows = {index_of[row] for row in level.rows if row in index_of} or before
        if not has_quota(level) and level.cap is None and not level.seats:
            name, where = "No quota", "with no quota"
        elif isinstance(record, CurveRecord):
            name, where = capitalised(level_name(level)), f"at {level_name(level)}"
        else:
            name, where = "The quota", "under the quota"
        title = f"{name} {price(record, level)}." if has_quota(level) else f"{name}: nothing is ruled out."
        amounts = sorted(zip((index_of.get(row, 0) for row in level.rows), level.stands_for, strict=False))
        yield {
            "name": name,
            "heading": f"The picks {where}" if record.groups else "The picks",
            "verdict": level.verdict,
            "title": printable(title) if record.groups else "",
            "text": printable(" ".join(_details(record, level))),
            "empty": not level.rows,
            "enter": sorted(rows - before),
            "leave": sorted(before - rows),
            "amounts": [round(amount, 6) for _, amount in amounts],
            "ruled": not command.is_baseline(record, level),
            "ending": command.ending(record, level),
            "doubt": command.doubt(record, level),
        }
        before = rows


def _details(record: Result, level: Level) -> Iterator[str]:
    if level.reason:
        yield sentence(level.reason)
    if level.rows:
        yield standing(record, level)
    # A selection's tables give these counts already.
    for column, counts in level.counts.items() if isinstance(record, CurveRecord) else ():
        floors = level.floors.get(column, {})
        held = [
            f"{label_text(label)} ({count:,}{f', floor {floors[label]:,}' if floors.get(label) else ''})"
            for label, count in sorted(counts.items(), key=lambda pair: -pair[1])
            if count
        ]
        some = f", from {len(held):,} of {len(counts):,} groups" if len(held) < len(counts) else ""
        yield f"Picks by {label_text(column)}{some}: {listed(held, 8)}."
    yield from tie_note(record, level)
