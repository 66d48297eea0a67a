"""Numbers as people write them: either decimal mark, thousands marks, currencies, percentages and units."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from freewidth.errors import InputError
from freewidth.phrases import quoted

SPREADSHEET_ERROR = re.compile(r"#(n/a|name\?|getting_data|#+|[a-z/0]{3,8}!)|err:5\d\d", re.IGNORECASE)
_MISSING = re.compile(
    r"|[?.]+|[-–—]+|n[./]?a\.?|<na>|nat|[+-]?(nan|inf|infinity|∞)|null|none|nil|missing|unknown|\\n"
    rf"|{SPREADSHEET_ERROR.pattern}"
)
_PLAIN = re.compile(r"[+-]?(\d+(\.\d+)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_POINT_FOR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
_ONLY_A_DECIMAL_COMMA = re.compile(r"-?(?![1-9]\d{0,2},\d{3}$)\d+,\d+", re.ASCII)
_SEVERAL_CODES = re.compile(r"[1-9]\d?,[1-9]\d?", re.ASCII)
# Only what can be nothing but a unit: a lone m, K or s may be a million, a thousand or a decade.
UNIT = (
    r"[%$€£¥₹₩₽]|°[CF]?|[kmμ]?g|[kcmμn]m[23]?|m[23]|m[sLl]|h|min|sec|lbs?|oz|ft|[kMG]B|km/h|mph|ppm|kcal"
    r"|kWh?|[kM]?Hz|[kh]Pa|mmHg|years?|yrs?|months?|weeks?|days?|hours?|USD|EUR|GBP|CHF"
)
_DRESSED = re.compile(
    r"(?P<sign>[+-]?) ?(?P<currency>(?:[A-Z]{1,2})?[$€£¥₹₩₽]|(?:USD|EUR|GBP|CHF) )? ?(?P<inner_sign>-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<exponent>[eE][+-]?\d+)?(?P<late_sign>-?)"
    rf" ?(?P<unit>{UNIT})?",
    re.ASCII,
)
_DIGITS = {
    # Thousands come in threes, or in the Indian twos and a three.
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}([{other}' ])(\d{{3}}\2)*\d{{3}}|[1-9]\d?({other}\d\d)+{other}\d{{3}})"
        rf"([{mark}]\d*)?"
    )
    for mark, other in ((".", ","), (",", "."))
}
_SPELLINGS = str.maketrans({"−": "-", "–": "-", "’": "'"})


class Numeral(NamedTuple):
    """One cell under each decimal mark; NaN where it cannot be read that way."""

    with_point: float
    with_comma: float
    unit: str


@dataclass(frozen=True)
class Notation:
    """What is known about the decimal mark of a whole table."""

    mark: str | None = None  # for the columns that can be read with either
    doubts_points: bool = False  # 1.234 may mean a thousand and more, as in a file with semicolons

    @property
    def reads_points(self) -> bool:
        return self.mark == "." or (self.mark is None and not self.doubts_points)


def is_missing(text: str) -> bool:
    """Whether a cell says that there is no usable number."""
    return _MISSING.fullmatch(text.strip().casefold()) is not None


def is_plain(text: str) -> bool:
    return _PLAIN.fullmatch(text) is not None


def numeral(text: str) -> Numeral | None:
    if is_plain(text) and not _POINT_FOR_THOUSANDS.fullmatch(text):
        return Numeral(float(text), math.nan if "." in text else float(text), "")
    if _ONLY_A_DECIMAL_COMMA.fullmatch(text):
        return Numeral(math.nan, float(text.replace(",", ".")), "")
    if len(text) > 400:
        return None
    text = unicodedata.normalize("NFKC", text).translate(_SPELLINGS).strip().removeprefix("'")
    in_brackets = text.startswith("(") and text.endswith(")")  # an accountant's minus
    parts = _DRESSED.fullmatch(text[1:-1] if in_brackets else text)
    if parts is None:
        return None
    signs = parts["sign"] + parts["inner_sign"] + parts["late_sign"] + "-" * in_brackets
    unit = ((parts["currency"] or "") + (parts["unit"] or "")).strip()
    values = []
    for mark in ".,":
        value = math.nan
        if _DIGITS[mark].fullmatch(parts["digits"]):
            bare = re.sub(rf"[^\d{mark}]", "", parts["digits"]).replace(",", ".")
            value = float(signs[:1] + bare + (parts["exponent"] or ""))
        values.append(value / 100 if unit == "%" else value)
    if len(signs) > 1 or all(map(math.isnan, values)):
        return None
    return Numeral(values[0], values[1], unit)


def mostly_numbers(texts: Sequence[str]) -> bool:
    """Whether at least half of these cells are numbers, bare or in one and the same unit."""
    if 2 * sum(map(is_plain, texts)) >= len(texts):
        return bool(texts)
    units = Counter(found.unit for found in map(numeral, texts) if found)
    bare = units.pop("", 0)
    repeated = max((count for count in units.values() if count > 1), default=0)
    return 2 * (bare + repeated) >= len(texts)


def notation_of(texts: Iterable[str], decimal: str | None, semicolons: bool = False) -> Notation:
    """Work the decimal mark out from those sample cells that can be read in one way only."""
    if decimal is not None:
        return Notation(decimal)
    texts = (text for text in texts if "." in text or ("," in text and (semicolons or not are_codes(text))))
    marked = [found for found in map(numeral, texts) if found]
    points = sum(math.isnan(found.with_comma) for found in marked)
    commas = sum(math.isnan(found.with_point) for found in marked)
    if points != commas:
        return Notation("." if points > commas else ",")
    return Notation(doubts_points=semicolons and bool(marked))


def are_codes(text: str) -> bool:
    """Whether this may be two answers to one question, which surveys list in rising order."""
    first, _, second = text.partition(",")
    return bool(_SEVERAL_CODES.fullmatch(text)) and int(first) < int(second)


def read_numbers(texts: Sequence[str], notation: Notation, column: str) -> np.ndarray:
    """The cells of one column as float64, with NaN for those that are not numbers like the rest."""
    unread = Numeral(math.nan, math.nan, "")
    cells = [numeral(text) or unread for text in texts]
    with_point = np.array([cell.with_point for cell in cells], dtype=float)
    with_comma = np.array([cell.with_comma for cell in cells], dtype=float)
    values = with_point if _mark(with_point, with_comma, texts, notation, column) == "." else with_comma
    units = Counter(cell.unit for cell in cells if cell is not unread)
    if len(units) > 1:
        usual = units.most_common(1)[0][0]
        for index, cell in enumerate(cells):
            # Beside percentages a bare 5 could be 5% or 500%, and beside kilograms it could be grams.
            if cell.unit != usual and (cell.unit or (usual[-1] not in "$€£¥₹₩₽" and values[index] != 0)):
                values[index] = math.nan
    return values


def _mark(
    with_point: np.ndarray, with_comma: np.ndarray, texts: Sequence[str], notation: Notation, column: str
) -> str:
    point_failures, comma_failures = np.isnan(with_point).sum(), np.isnan(with_comma).sum()
    if point_failures > comma_failures and notation.mark != ",":
        with_commas = [text.strip() for text in texts if "," in text]
        if with_commas and all(map(are_codes, with_commas)):
            raise InputError(
                f"Column {quoted(column)} holds {quoted(with_commas[0])}, which may be several answers or a "
                "number with a decimal comma. Leave the column out with --ignore, or pass --decimal comma."
            )
    if point_failures != comma_failures:
        return "." if point_failures < comma_failures else ","
    if notation.mark is not None:
        return notation.mark
    for index in np.flatnonzero((with_point < with_comma) | (with_point > with_comma)).tolist():
        if "," in texts[index] or notation.doubts_points:
            raise InputError(
                f"Column {quoted(column)} holds {quoted(texts[index])}, which is {with_point[index]:g} "
                f"with a decimal point and {with_comma[index]:g} with a decimal comma. "
                "Say which with --decimal point or --decimal comma."
            )
    return "."
