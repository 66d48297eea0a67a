"""One column of a table, whatever it was read from."""

import datetime
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from freewidth.read.numerals import Notation, is_missing, mostly_numbers, read_numbers

if TYPE_CHECKING:
    import polars as pl

Kind = Literal["numbers", "true/false", "bit strings", "lists", "text", "empty"]

FLAGS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_BITS = re.compile(r"[01]+")
# Shorter runs of 0 and 1 are ordinary numbers, unless one starts with a zero.
_LONG_BIT_STRING = 16
_SAMPLE = 200


def text_of(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)


def factorize(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct values and each row's index among them, without sorting every row."""
    distinct = np.unique(values[:: max(1, len(values) // 1000)])
    codes = np.searchsorted(distinct, values)
    unseen = values[distinct.take(codes, mode="clip") != values] if len(values) >= 2000 else values[:0]
    if len(unseen):
        distinct = np.union1d(distinct, unseen)
        codes = np.searchsorted(distinct, values)
    return distinct, codes


@dataclass(frozen=True, eq=False)
class Column(ABC):
    name: str
    values: Any

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: np.ndarray) -> "Column":
        return replace(self, values=self.values[rows])

    def cells(self, rows: np.ndarray) -> list[Any]:
        """These rows as they were written."""
        return self.values[rows].tolist()

    def texts(self, rows: np.ndarray) -> list[str]:
        return [text_of(cell).strip() for cell in self.cells(rows)]

    def text(self, row: int) -> str:
        return self.texts(np.array([row]))[0]

    def sample(self) -> list[str]:
        return self.texts(np.arange(0, len(self), max(1, len(self) // _SAMPLE)))

    def distinct(self) -> tuple[list[str], np.ndarray]:
        """Texts, and each row's index among them. Cells of different types may give a text twice."""
        distinct, codes = factorize(self.values)
        return [text_of(value) for value in distinct.tolist()], codes

    def rows_holding(self, wanted: set[str]) -> np.ndarray:
        texts, codes = self.distinct()
        return np.flatnonzero(np.array([text.strip() in wanted for text in texts], bool)[codes])

    def content(self) -> Iterator[np.ndarray | str]:
        """Pieces that change whenever the column does, for hashing."""
        yield "\0".join(self.texts(np.arange(len(self))))

    @abstractmethod
    def numbers(self) -> np.ndarray:
        """A numeric array, not to be written to, with NaN where a cell is not a number."""

    @property
    @abstractmethod
    def kind(self) -> Kind: ...


class NumberColumn(Column):
    """`values` is a numeric or bool array, with NaN for missing cells."""

    def cells(self, rows: np.ndarray) -> list[Any]:
        cells = self.values[rows]
        # Through its own shortest spelling, a float32 0.1 stays 0.1.
        return (cells.astype(str).astype(float) if cells.dtype.char in "ef" else cells).tolist()

    def texts(self, rows: np.ndarray) -> list[str]:
        return list(map(str if self.values.dtype.kind in "iu" else text_of, self.cells(rows)))

    def rows_holding(self, wanted: set[str]) -> np.ndarray:
        """Only the rows with one of the wanted numbers are spelt out."""
        if self.values.dtype.kind not in "iu":
            return super().rows_holding(wanted)
        numbers = [float(text) for text in wanted if text.isascii() and text.removeprefix("-").isdigit()]
        rows = np.flatnonzero(np.isin(self.values.astype(np.float64), numbers))
        return rows[[text in wanted for text in self.texts(rows)]]

    def numbers(self) -> np.ndarray:
        return self.values

    def content(self) -> Iterator[np.ndarray | str]:
        yield self.values

    @cached_property
    def kind(self) -> Kind:
        if self.values.dtype == bool:
            return "true/false"
        return "empty" if np.isnan(self.values[:1]).all() and np.isnan(self.values).all() else "numbers"


class VectorColumn(NumberColumn):
    """`values` is a 2-D array: an embedding or a fingerprint in each cell."""

    @cached_property
    def kind(self) -> Kind:
        return "lists"


@dataclass(frozen=True, eq=False)
class CellColumn(Column):
    """`values` is an array of strings or of any Python objects."""

    notation: Notation = Notation()  # noqa: RUF009 (frozen)

    def distinct(self) -> tuple[list[str], np.ndarray]:
        if self.values.dtype != object:
            return super().distinct()
        cells = self.values.tolist()
        try:
            index = dict.fromkeys(cells, 0)
        except TypeError:  # lists and dicts have no hash
            cells = [text_of(cell) for cell in cells]
            index = dict.fromkeys(cells, 0)
        for code, cell in enumerate(index):
            index[cell] = code
        codes = np.fromiter(map(index.__getitem__, cells), np.intp, len(cells))
        return [text_of(cell) for cell in index], codes

    def numbers(self) -> np.ndarray:
        return self._numbers

    @cached_property
    def _numbers(self) -> np.ndarray:
        if self.kind == "true/false":
            texts, codes = self.distinct()
            return np.array([FLAGS.get(text.strip().casefold(), math.nan) for text in texts])[codes]
        return self._read()

    def _read(self) -> np.ndarray:
        cells = self.values.tolist()
        if self.notation.reads_points:
            with suppress(TypeError, ValueError):
                if "_" not in "".join(cells):  # Python would read 1_2 as twelve
                    return np.array(cells, dtype=float)
        # A workbook's own numbers do not depend on any decimal mark.
        typed = np.array([isinstance(cell, float) for cell in cells], dtype=bool)
        numbers = np.empty(len(cells))
        numbers[typed] = self.values[typed]
        texts, codes = self.take(np.flatnonzero(~typed)).distinct()
        numbers[~typed] = read_numbers(texts, self.notation, self.name)[codes]
        return numbers

    @cached_property
    def kind(self) -> Kind:
        texts = [text for text in self.sample() if not is_missing(text)]
        if len(texts) < 10 and len(self) > _SAMPLE:
            texts = [text.strip() for text in self.distinct()[0] if not is_missing(text)][:_SAMPLE]
        if not texts:
            return "empty"
        if 2 * sum(text.casefold() in FLAGS for text in texts) > len(texts):
            return "true/false" if all(text.casefold() in FLAGS for text in texts) else "text"
        bits = [text for text in texts if len(text) > 1 and _BITS.fullmatch(text)]
        if 10 * len(bits) >= 9 * len(texts) and any(
            text[0] == "0" or len(text) >= _LONG_BIT_STRING for text in bits
        ):
            return "bit strings"
        return "numbers" if mostly_numbers(texts) else "text"


class SeriesColumn(CellColumn):
    """`values` is a polars series of strings without nulls, so that big files need no Python objects."""

    values: "pl.Series"

    def take(self, rows: np.ndarray) -> Column:
        part = replace(self, values=self.values.gather(rows))
        return part if len(rows) > 10_000 else part.in_python()

    def in_python(self) -> CellColumn:
        return CellColumn(self.name, self.values.to_numpy(), self.notation)

    def cells(self, rows: np.ndarray) -> list[Any]:
        return self.values.gather(rows).to_list()

    def rows_holding(self, wanted: set[str]) -> np.ndarray:
        return np.flatnonzero(self.values.str.strip_chars().is_in(list(wanted)).to_numpy())

    def content(self) -> Iterator[np.ndarray | str]:
        yield self.values.str.strip_chars().str.join("\0").item()

    def distinct(self) -> tuple[list[str], np.ndarray]:
        import polars as pl

        # A sample usually shows every label, which saves a pass over the column.
        distinct = self.values.gather_every(max(1, len(self) // 1000)).unique().sort()
        codes = self.values.cast(pl.Enum(distinct), strict=False)
        if codes.has_nulls():
            distinct = self.values.unique().sort()
            codes = self.values.cast(pl.Enum(distinct))
        return distinct.to_list(), codes.to_physical().to_numpy()

    def _read(self) -> np.ndarray:
        import polars as pl

        cells = self.values.str.strip_chars()
        commas_alone = self.notation.mark == "," and not cells.str.contains(".", literal=True).any()
        if commas_alone:
            cells = cells.str.replace(",", ".", literal=True)
        if commas_alone or self.notation.reads_points:
            numbers = cells.cast(pl.Float64, strict=False)
            if not cells.filter(numbers.is_null()).str.contains(r"\d").any():
                return numbers.to_numpy()
        texts, codes = self.distinct()
        return read_numbers(texts, self.notation, self.name)[codes]


def column_of(name: str, cells: Any, notation: Notation = Notation()) -> Column:  # noqa: B008 (frozen)
    """The fitting kind of column for an array or a list of Python values."""
    if isinstance(cells, np.ndarray) and cells.dtype != object:
        if cells.dtype.kind in "biuf":
            return (NumberColumn if cells.ndim == 1 else VectorColumn)(name, cells)
        return CellColumn(name, cells.astype(object if cells.dtype.kind in "ST" else str, copy=False))
    types = set(map(type, cells))
    if types and all(issubclass(kind, np.generic) for kind in types):
        return column_of(name, np.array([cell.item() for cell in cells], dtype=object), notation)
    if types in ({int}, {bool}) or (float in types and types <= {int, float, type(None)}):
        with suppress(OverflowError):
            return NumberColumn(name, np.array(cells, dtype=float if float in types else types.pop()))
    elif types - {type(None), float} in ({list}, {tuple}, {np.ndarray}):
        with suppress(TypeError, ValueError, OverflowError):
            return VectorColumn(name, _stacked(cells))
    return CellColumn(name, np.fromiter(cells, object, len(cells)), notation)


def _stacked(cells: Any) -> np.ndarray:
    present = np.array([hasattr(cell, "__len__") for cell in cells])
    vectors = np.array([cell for cell in cells if hasattr(cell, "__len__")])
    if vectors.ndim != 2 or not vectors.size or vectors.dtype.kind not in "biufO":
        raise ValueError("not vectors of numbers")
    if present.all() and vectors.dtype != object:
        return vectors
    stacked = np.full((len(cells), vectors.shape[1]), math.nan)
    stacked[present] = vectors
    return stacked
