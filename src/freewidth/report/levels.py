"""The levels that reports single out. A curve's levels run from the loosest quota to the strictest."""

from collections.abc import Mapping

from freewidth.records import CurveRecord, Header, Level, SelectionRecord

Result = CurveRecord | SelectionRecord


def level_number(level: Level) -> int:
    """The level's number: its seats, or its cap on a caps curve."""
    return level.cap or level.seats or 0


def level_name(level: Level) -> str:
    return f"level {level.seats}" if level.cap is None else f"a cap of {level.cap}"


def free_level(curve: CurveRecord) -> Level | None:
    """The strictest level that is proven free."""
    return next((level for level in reversed(curve.levels) if level.verdict == "free"), None)


def estimated_level(curve: CurveRecord) -> Level | None:
    """M* by the best values found, if that level is not yet proven free."""
    unsettled = (level for level in curve.levels if level.verdict == "unknown" and level.seats)
    return next((level for level in unsettled if level.seats == curve.free_seats_estimate), None)


def paradox_levels(curve: CurveRecord) -> list[Level]:
    """The levels that cost something although a higher one is free."""
    free = free_level(curve)
    below = curve.levels[: curve.levels.index(free)] if free else ()
    return [level for level in below if level.verdict == "costs"]


def is_exact(record: Header, level: Level) -> bool:
    """Whether both values that the level's cost compares are proven."""
    return level.status == record.baseline.status == "optimal"


def is_blend(record: Header) -> bool:
    return "score" in record.needs and "distance" in record.needs


def has_quota(level: Level) -> bool:
    return any(level.caps.values()) or any(any(floors.values()) for floors in level.floors.values())


def compared(record: Result) -> Mapping[str, Level]:
    """The selections whose group counts are set side by side, by title."""
    titled: dict[str, Level | None]
    if isinstance(record, SelectionRecord):
        titled = {"No quota": record.baseline if has_quota(record) else None, "Chosen": record}
    else:
        free = free_level(record)
        titled = {"Free selection" if free and has_quota(free) else "No quota": free}
        strictest = next((level for level in reversed(record.levels) if level.rows), None)
        if strictest and strictest.seats == record.k:
            titled["Whole quota"] = strictest
        elif strictest and strictest is not free:
            titled[f"Cap of {strictest.cap}" if strictest.cap else f"Level {strictest.seats}"] = strictest
    return {title: level for title, level in titled.items() if level and level.rows}


def leading_groups(record: Result, column: str, limit: int) -> list[str]:
    """At most `limit` labels, in their usual order: those with the most picks, then the largest."""
    sizes = record.groups.get(column, {})
    picks = [level.counts.get(column, {}) for level in compared(record).values()]

    def weight(label: str) -> tuple[int, int]:
        return sum(counts.get(label, 0) for counts in picks), sizes[label]

    kept = set(sorted(sizes, key=weight, reverse=True)[:limit])
    return [label for label in sizes if label in kept]


def group_shares(record: Result, column: str, labels: list[str]) -> dict[str, list[float]]:
    """These groups' shares of the pool and of each compared selection."""
    sizes = record.groups[column]
    pool_size = sum(sizes.values())
    shares = {"Pool": [sizes[label] / pool_size for label in labels]}
    for title, level in compared(record).items():
        shares[title] = [level.counts.get(column, {}).get(label, 0) / record.k for label in labels]
    return shares
