"""How a check words a field that is not what it should be."""

import reprlib
from collections.abc import Iterator
from typing import Any

_brief = reprlib.Repr()
_brief.maxstring = 70
_brief.maxdict = _brief.maxtuple = _brief.maxlist = 10


def differs(what: str, stated: Any, expected: Any, within: float | None = None) -> Iterator[str]:
    """A fault unless the two are equal. Numbers, and pairs of them, may differ by `within`."""
    if not _equal(stated, expected, within):
        yield f"{what} is {_brief.repr(stated)}, not {_brief.repr(expected)}"


def _equal(stated: Any, expected: Any, within: float | None) -> bool:
    if within is None or stated is None or expected is None:
        return bool(stated == expected)
    if isinstance(expected, tuple):
        return all(_equal(*pair, within) for pair in zip(stated, expected, strict=True))
    return bool(abs(stated - expected) <= within)
