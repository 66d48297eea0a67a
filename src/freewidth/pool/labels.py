"""Cells as labels: which are missing, which mean the same, and their tie-break order."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from freewidth.pool.model import Grouping
from freewidth.read.columns import CellColumn, Column, NumberColumn, factorize
from freewidth.read.numerals import SPREADSHEET_ERROR, Notation, is_missing, is_plain, numeral, read_numbers

MISSING = -1
# Fewer than for numbers: "none" and "unknown" are answers that people give.
_NO_LABEL = re.compile(r"|\?|na|n/a|#n/a|<na>|nan|nat|null|#(div/0|value|ref|num)!|#name\?")
_CODE = re.compile(r"[A-Z]{2,5}")
_LEADING_ZERO = re.compile(r"0\d+")


@dataclass(frozen=True)
class Labels:
    texts: tuple[str, ...]  # in tie-break order
    codes: np.ndarray  # int32, MISSING where a row has no label
    values: tuple[Decimal, ...] | None  # if every label is a number
    merged: tuple[Counter[str], ...] = ()  # for each label with several spellings, the rows of each

    @property
    def missing(self) -> np.ndarray:
        return np.flatnonzero(self.codes == MISSING)


def label_key(text: str) -> str:
    """What two spellings of one label have in common."""
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("\0", "").split())
    return folded[:-1] if folded[-1:] == "." and folded[-2:-1].isalpha() else folded


def read_labels(column: Column, as_written: bool = False, first_rules: bool = False) -> Labels:
    if isinstance(column, NumberColumn) and column.values.dtype.kind in "iu":  # nothing to merge or to miss
        distinct, codes = factorize(column.values)
        whole = distinct.tolist()
        return Labels(tuple(map(str, whole)), codes.astype(np.int32), tuple(map(Decimal, whole)))
    spellings, codes = column.distinct()
    keys = [label_key(text) for text in spellings]
    present = _present(spellings, keys, first_rules)
    values = _values(column, [spellings[index].strip() for index in present])
    if values is not None:
        present = [index for index, value in zip(present, values, strict=True) if value.is_finite()]
        values = [value for value in values if value.is_finite()]
    members: dict[tuple[str | Decimal, str], list[int]] = {}
    for rank, index in enumerate(present):
        apart = _tidy(spellings[index]) if as_written else ""
        members.setdefault((values[rank] if values else keys[index], apart), []).append(index)

    recoded = np.full(len(spellings), MISSING, dtype=np.int32)
    counts = np.bincount(codes, minlength=len(spellings)) if len(members) < len(present) else None
    texts, merged = [], []
    order = sorted(members)
    for code, (key, apart) in enumerate(order):
        indices = members[key, apart]
        if counts is not None and len(indices) > 1:
            indices.sort(key=lambda index: (-counts[index], spellings[index].strip(), spellings[index]))
            rows_of: Counter[str] = Counter()
            for index in indices:
                rows_of[spellings[index]] += counts[index]
            merged += [rows_of] * (len(rows_of) > 1)
        recoded[indices] = code
        text = _tidy(spellings[indices[0]])
        texts.append(text if isinstance(key, str) or as_written else _number_label(text, key))
    ordered_values = None if values is None else tuple(Decimal(key) for key, _ in order)
    return Labels(tuple(texts), recoded[codes], ordered_values, tuple(merged))


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\0", "").strip())


def codes_in_use(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `factorize`, but MISSING stays MISSING."""
    used, codes = factorize(codes)
    return (used[1:], codes - 1) if len(used) and used[0] == MISSING else (used, codes)


def part_of(grouping: Grouping, rows: np.ndarray) -> Grouping:
    """The grouping of these rows alone, without the labels that none of them has."""
    used, codes = codes_in_use(grouping.codes[rows])
    labels = [grouping.labels[code] for code in used.tolist()]
    if len(labels) < len(grouping.labels) and all(map(is_plain, labels)):
        # The last label that was not a number may just have gone, and then numbers sort by value.
        order = sorted(range(len(labels)), key=lambda index: float(labels[index]))
        labels, codes = [labels[index] for index in order], np.append(np.argsort(order), MISSING)[codes]
    return Grouping(grouping.name, tuple(labels), codes.astype(np.int32))


def _present(spellings: Sequence[str], keys: Sequence[str], first_rules: bool) -> list[int]:
    present = [index for index, key in enumerate(keys) if not _NO_LABEL.fullmatch(key)]
    if not first_rules:
        present = [index for index in present if not SPREADSHEET_ERROR.fullmatch(keys[index])]
        if all(keys[index] in ("true", "false", "yes", "no") for index in present):
            return present
    # Beside EU and APAC, or US and GB, NA is a place.
    if "na" in keys and present and all(_CODE.fullmatch(spellings[index].strip()) for index in present):
        present += [index for index, text in enumerate(spellings) if text.strip() == "NA"]
    return present


def _values(column: Column, texts: list[str]) -> list[Decimal] | None:
    """Each label's exact value, NaN for one that says it is missing; None unless they are all numbers."""
    notation = column.notation if isinstance(column, CellColumn) else Notation()
    if not all(numeral(text) or text in ("inf", "-inf") for text in texts):
        return None
    if len({found.unit for found in map(numeral, texts) if found}) > 1:  # 1 and 1 a are two labels
        return None
    numbers = read_numbers(texts, notation, column.name).tolist()
    if not all(
        math.isfinite(number) or is_missing(text) for text, number in zip(texts, numbers, strict=True)
    ):
        return None
    # Long whole numbers keep the digits that a float would lose.
    return [
        Decimal(text) if text.isascii() and text.isdigit() else Decimal(repr(number))
        for text, number in zip(texts, numbers, strict=True)
    ]


def _number_label(text: str, value: Decimal) -> str:
    """One spelling for 0, 0.0 and 0,00; a code such as 007 or 10% stays as it was written."""
    found = numeral(text)
    if _LEADING_ZERO.fullmatch(text) or (found and found.unit) or abs(value) >= 10**16:
        return text
    return str(int(value)) if value == int(value) else str(value)
