"""A result as CSV: a line for each level, or for each chosen row of a selection."""

import csv
import io
import json
from collections.abc import Iterator, Mapping

from freewidth.files import spreadsheet_safe
from freewidth.records import BatchRecord, CurveRecord, Level, SelectionRecord
from freewidth.report.saved import Record

Line = Mapping[str, object]


def to_csv(record: Record) -> bytes:
    """UTF-8. Text beyond ASCII gets a byte-order mark, without which Excel misreads it."""
    lines = list(lines_of(record))
    columns = list(dict.fromkeys(column for line in lines for column in line)) or ["row", "id"]
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(columns)
    for line in lines:
        writer.writerow(
            spreadsheet_safe(cell) if isinstance(cell, str) else cell for cell in map(line.get, columns)
        )
    text = output.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "backslashreplace")


def lines_of(record: Record) -> Iterator[Line]:
    if isinstance(record, SelectionRecord):
        yield from ({"row": row, "id": name} for row, name in zip(record.rows, record.ids, strict=False))
    elif isinstance(record, BatchRecord):
        for pool, curve in record.curves.items():
            yield from ({"pool": pool, **line} for line in lines_of(curve))
        for pool, message in record.failures.items():
            yield {"pool": pool, "status": "failed", "reason": message}
        yield from ({"pool": pool, "status": "unfinished"} for pool in record.unfinished)
    else:
        yield from (_level_line(record, level) for level in record.levels)


def _level_line(curve: CurveRecord, level: Level) -> Line:
    low, high = level.cost_range or (None, None)
    line: dict[str, object] = {"cap": level.cap} if curve.vary == "caps" else {"seats": level.seats}
    line |= {"verdict": level.verdict, "status": level.status, "value": level.value, "bound": level.bound}
    line |= {"cost": level.cost, "cost_low": low, "cost_high": high}
    if "score" in curve.needs:
        line |= {"score": level.score, "score_loss": level.score_loss}
    for kind, per_group in (("floor", level.floors), ("count", level.counts)):
        for column, sizes in curve.groups.items():
            line |= {f"{kind} {column}={label}": per_group.get(column, {}).get(label) for label in sizes}
    ids = json.dumps(level.ids, ensure_ascii=False)
    return line | {"rows": json.dumps(level.rows), "ids": ids, "reason": level.reason}
