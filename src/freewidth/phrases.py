"""Counts and lists in English, for messages and reports alike."""

import difflib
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


def number_ranges(numbers: Iterable[int], limit: int = 12) -> str:
    """`3, 7 to 9 and 12`."""
    pieces = []
    for _, pairs in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        run = [str(value) for _, value in pairs]
        pieces += run if len(run) < 3 else [f"{run[0]} to {run[-1]}"]
    return listed(pieces, limit)


def suggestion(word: str, known: Iterable[str], noun: str) -> str:
    """A sentence that offers the known names nearest to a wrong one, or else lists the first few."""
    by_folded = {name.casefold(): name for name in known}
    near = difflib.get_close_matches(word.casefold()[:100], by_folded, n=3)
    if near:
        return f"Did you mean {' or '.join(quoted(by_folded[name]) for name in near)}?"
    return f"The {noun} are {quoted_list(list(by_folded.values()), 12)}."


def quoted(text: str) -> str:
    """A user's text for a message: short, on one line, and with control characters spelled out."""
    return repr(shortened(text, 60))


def quoted_list(texts: list[str], most: int = 5) -> str:
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + rest
