"""Counts and lists in English, for messages and reports alike."""

from collections.abc import Iterable, Sequence
from itertools import groupby


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], limit: int = 12) -> str:
    """`a, b and c`, cut short after `limit` items."""
    if len(items) > limit + 1:
        items = [*items[:limit], f"{len(items) - limit:,} more"]
    return "".join(items) if len(items) < 2 else f"{', '.join(items[:-1])} and {items[-1]}"


def spans(numbers: Iterable[int], limit: int = 12) -> str:
    """`3, 7 to 9 and 12`."""
    pieces = []
    for _, pairs in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        run = [str(value) for _, value in pairs]
        pieces += run if len(run) < 3 else [f"{run[0]} to {run[-1]}"]
    return listed(pieces, limit)
