"""Numbers and users' text as every report writes them."""

import math
import re
import zlib
from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal

DIGITS = 4
EXACT = 14  # for a figure from the user's own data; more would show binary noise
_LONGEST_LABEL = 64

# Control codes, direction overrides, and what neither UTF-8 nor XML can hold.
_UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def printable(text: str) -> str:
    """`text` with whatever could steer a terminal or break a file spelled out as an escape."""
    return re.sub(_UNPRINTABLE, lambda found: found[0].encode("unicode_escape").decode(), text)


def number(value: float | None, digits: int = DIGITS, rounding: str = ROUND_HALF_EVEN) -> str:
    """To this many digits, but with all those before the point."""
    if value is None:
        return "-"
    if isinstance(value, int) or not math.isfinite(value):
        return str(value)
    written = Decimal(repr(float(value) + 0.0))
    if 1 <= abs(value) < 1e15:
        digits = max(digits, written.adjusted() + 1)
    return f"{float(Context(digits, rounding).plus(written)):.{digits + (abs(value) < 1e15)}g}"


def bound_text(value: float | None, *, is_upper: bool, digits: int = DIGITS) -> str:
    """Rounded outward, so that it stays true."""
    return number(value, digits, ROUND_CEILING if is_upper else ROUND_FLOOR)


def digits_apart(one: float | None, other: float | None) -> int:
    """The fewest digits, from the usual four, at which two values read differently."""
    enough = (digits for digits in range(DIGITS, EXACT + 1) if number(one, digits) != number(other, digits))
    return DIGITS if one == other else next(enough, EXACT)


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
    """A group's label or a row's id, short enough for a sentence or a table.

    A cut one ends in a checksum of the whole, so that names which differ only in the cut part stay apart.
    """
    if len(label) <= _LONGEST_LABEL:
        return label
    return f"{label[:24]}...{label[-12:]} #{zlib.crc32(label.encode(errors='surrogatepass')):08x}"


def column_text(name: str) -> str:
    """A column that goes by its position would read as a bare number."""
    return f"column {name}" if name.isdigit() else label_text(name)
