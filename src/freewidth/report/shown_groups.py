"""Which groups a chart has room for, and what it calls them."""

from collections import Counter
from collections.abc import Sequence

from freewidth.report.levels import Result, compared, leading_groups


def seatless(record: Result, column: str) -> list[str]:
    """The groups with no pick in the strictest selection that is compared, the largest first."""
    sizes, levels = record.groups[column], list(compared(record).values())
    counts = levels[-1].counts.get(column, {}) if levels else sizes
    return sorted((label for label in sizes if not counts.get(label)), key=lambda label: -sizes[label])


def charted_groups(record: Result, column: str, limit: int) -> list[str]:
    """At most `limit` labels, in their usual order. A third of the room is kept for those without a pick."""
    kept = set(seatless(record, column)[: limit // 3])
    for room in (limit - len(kept), limit):
        more = [label for label in leading_groups(record, column, room) if label not in kept]
        kept.update(more[: limit - len(kept)])
    return [label for label in record.groups[column] if label in kept]


def coverage_note(record: Result, column: str, labels: Sequence[str]) -> str:
    """Empty if every group is shown."""
    total, without = len(record.groups[column]), set(seatless(record, column))
    if len(labels) == total:
        return ""
    note = f"{len(labels):,} of {total:,} groups"
    shown = len(without.intersection(labels))
    return f"{note}, with {shown:,} of the {len(without):,} that get no seat" if without else note


def distinct_names(labels: Sequence[str], width: int) -> list[str]:
    """Long labels lose their middle. Those that would then read alike are numbered."""
    head, tail = width // 2, (width - 1) // 2
    names = [label if len(label) <= width else f"{label[:head]}…{label[-tail:]}" for label in labels]
    uses = Counter(names)
    return [f"{name} ({place})" if uses[name] > 1 else name for place, name in enumerate(names, 1)]
