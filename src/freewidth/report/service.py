"""How well picks represent the pool: what each stands for, and how far each group lies from them."""

from collections.abc import Iterator

from freewidth.records import Level
from freewidth.report.assumptions import weight_name
from freewidth.report.document import Block, TextTable
from freewidth.report.levels import Result, compared, leading_groups
from freewidth.report.words import label_text, number, percent


def picks_table(record: Result, level: Level, limit: int) -> Iterator[Block]:
    if not level.stands_for:
        return
    total = sum(level.stands_for)
    ranked = sorted(zip(level.ids, level.stands_for, strict=False), key=lambda pick: -pick[1])
    yield TextTable(
        ["Pick", "Stands for weight" if weight_name(record.input) else "Stands for rows", "Share"],
        [
            [label_text(name), number(amount), percent(amount / (total or 1))]
            for name, amount in ranked[:limit]
        ],
    )
    if len(ranked) > limit:
        yield f"These are the largest {limit} of {len(ranked):,}; --json has them all."


def service_tables(record: Result, limit: int) -> Iterator[Block]:
    shown = {title: level for title, level in compared(record).items() if level.service}
    for column in record.groups if shown else ():
        labels = leading_groups(record, column, limit)
        yield TextTable(
            [label_text(column), *(f"{title}: {kind}" for title in shown for kind in ("mean", "worst"))],
            [
                [
                    label_text(label),
                    *(cell for level in shown.values() for cell in _cells(level, column, label)),
                ]
                for label in labels
            ],
        )
    if shown:
        unit = f", in {record.unit}" if record.unit else ""
        yield f"The distance from a group's rows to their nearest pick, of whichever group{unit}."


def _cells(level: Level, column: str, label: str) -> tuple[str, str]:
    found = level.service.get(column, {}).get(label)
    return (number(found["mean"]), number(found["worst"])) if found else ("-", "-")
