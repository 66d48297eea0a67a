"""Numbers and users' text as every report writes them."""

import math
import re
from collections.abc import Callable

from freewidth.phrases import shortened

# Control codes, direction overrides, and what neither UTF-8 nor XML can hold.
_UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def printable(text: str) -> str:
    """`text` with whatever could steer a terminal or break a file spelled out as an escape."""
    return re.sub(_UNPRINTABLE, lambda found: found[0].encode("unicode_escape").decode(), text)


def number(value: float | None) -> str:
    """A whole number in full, and any other to six digits."""
    if value is None:
        return "-"
    if isinstance(value, int) or 1e6 <= abs(value) < 1e15:
        return str(round(value))
    return f"{value + 0.0:.6g}"


def percent(share: float | None, rounding: Callable[[float], int] = round) -> str:
    """A share as a percentage. Pass `math.ceil` or `math.floor` for a bound, so that it stays true."""
    if share is None:
        return "-"
    if 0 < share < 1e-4 and rounding is round:
        return "<0.01%"
    steps = 100 if abs(share) < 0.01 else 10
    # Twelve digits first, or the binary noise in 0.07 would round up to 7.1%.
    return f"{rounding(float(f'{share * 100 * steps:.12g}')) / steps:g}%"


def percent_range(shares: tuple[float, float]) -> str:
    return f"{percent(shares[0], math.floor)} to {percent(shares[1], math.ceil)}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    return text if text.endswith((".", "?")) else text + "."


def label_text(label: str) -> str:
    """A group's label or a row's id, short enough for a sentence or a table."""
    return shortened(label, 48)


def column_text(name: str) -> str:
    """A column that goes by its position would read as a bare number."""
    return f"column {name}" if name.isdigit() else label_text(name)
