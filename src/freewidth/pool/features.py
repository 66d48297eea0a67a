"""The columns that distances are measured on, gathered into one matrix in the form their metric needs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from freewidth.errors import InputError
from freewidth.pool import limits
from freewidth.pool.columns import Column
from freewidth.pool.flaws import Flaw, missing_cells, number_flaws
from freewidth.pool.labels import MISSING, read_labels
from freewidth.pool.numerals import is_missing
from freewidth.pool.options import ReadOptions, listed, quoted
from freewidth.pool.roles import unknown_column
from freewidth.pool.table import Table, is_column_spec

_BINARY_METRICS = ("jaccard", "hamming")
_NUMERIC_KINDS = ("numbers", "true/false", "lists")
_LATITUDE = re.compile(r"(.*[ _.]|decimal)?lat(itude)?([ _.(].*)?", re.IGNORECASE)
_LONGITUDE = re.compile(r"(.*[ _.]|decimal)?(lng|lon|long|longitude)([ _.(].*)?", re.IGNORECASE)
_BLOCK_CELLS = 2**16  # a block of the matrix that stays in the processor's cache


@dataclass(frozen=True)
class Features:
    matrix: np.ndarray  # unscaled; possibly the caller's own array
    names: tuple[str, ...]
    categories: tuple[int, ...] = ()  # the columns that hold category codes
    flaws: list[Flaw] = field(default_factory=list)
    notes: tuple[str, ...] = ()


def choose_columns(
    table: Table, reserved: dict[Column, str], options: ReadOptions
) -> tuple[list[Column], dict[str, str]]:
    """The feature columns, and why each other column is not one."""
    ignored = set(_listed_columns(table, "ignore", options.ignore))
    why = dict(reserved) | dict.fromkeys(ignored, "ignored")
    if options.features is not None:
        chosen = [
            column for column in _listed_columns(table, "features", options.features) if column not in ignored
        ]
    else:
        chosen = _default_columns([column for column in table.columns if column not in why], options.metric)
    taken = set(chosen)
    left_out = {
        column.name: why.get(column)
        or ("not in --features" if options.features is not None else _unfit(column, options))
        for position, column in enumerate(table.columns)
        if column not in taken and not (table.is_unnamed(position) and column.kind == "empty")
    }
    if not chosen:
        others = ", ".join(f"{quoted(name)} ({reason})" for name, reason in list(left_out.items())[:6])
        raise InputError(
            f"No column is left to measure {options.metric} distances on: {others}. Name some with "
            "--features, use --metric gower for categories, or set --separator if columns ran together."
        )
    return chosen, left_out


def gather(columns: list[Column], options: ReadOptions) -> Features:
    if options.metric == "haversine":
        return _places(columns)
    blocks, categories, flaws = [], [], []
    names: list[str] = []
    notes: list[str] = []
    for column in columns:
        if column.kind == "bit strings" and options.metric in _BINARY_METRICS:
            block, found = _bits_of_strings(column)
        elif column.kind in _NUMERIC_KINDS or (column.kind == "bit strings" and len(column.text(0)) < 16):
            block, found = column.numbers(), number_flaws(column, ", or leave the column out with --ignore")
        elif options.metric in ("gower", "hamming") and column.kind != "empty":
            labels = read_labels(column)
            block, found = (
                labels.codes,
                [missing_cells(column, np.flatnonzero(labels.codes == MISSING), "a value")],
            )
            categories.append(len(names))
            notes.extend(labels.notes)
        else:
            raise InputError(
                f"Column {quoted(column.name)} is {_unfit(column, options)}, so it cannot be a feature under "
                f"{options.metric}. Leave it out, or use --metric gower for categories."
            )
        if options.metric == "jaccard" and block.dtype != bool:
            found.append(_not_bits(column, block))
        blocks.append(block)
        flaws += found
        names += _names(column, block)
    bits = options.metric == "jaccard" or (options.metric == "hamming" and all(map(_is_bits, blocks)))
    return Features(
        _side_by_side(blocks, bool if bits else float), tuple(names), tuple(categories), flaws, tuple(notes)
    )


def _listed_columns(table: Table, option: str, value: Any) -> list[Column]:
    if value is None:
        return []
    specs = [value] if is_column_spec(value) or not isinstance(value, Iterable) else list(value)
    columns = []
    for spec in specs:
        # A name may hold a comma itself.
        parts = [spec] if table.named(spec) is not None else filter(str.strip, str(spec).split(","))
        for part in parts:
            if (column := table.named(part) or table.at(part)) is None:
                raise unknown_column(option, part, [table])
            columns.append(column)
    return list(dict.fromkeys(columns))


def _default_columns(columns: list[Column], metric: str) -> list[Column]:
    def of_kind(*kinds: str) -> list[Column]:
        return [column for column in columns if column.kind in kinds]

    if metric == "gower":
        return [c for c in of_kind("numbers", "true/false", "text") if c.kind != "text" or not _names_rows(c)]
    if metric == "haversine":
        named = [c for c in columns if _LATITUDE.fullmatch(c.name) or _LONGITUDE.fullmatch(c.name)]
        return named if len(named) == 2 else of_kind("numbers") or of_kind("lists")
    if metric in _BINARY_METRICS:
        flat = of_kind("numbers", "true/false")
        if metric == "jaccard":
            return of_kind("bit strings", "lists") or list(filter(_mostly_bits, flat)) or flat
        return of_kind("bit strings", "lists") or flat or [c for c in of_kind("text") if not _names_rows(c)]
    if metric == "cosine" and len(vectors := of_kind("lists")) == 1:
        return vectors
    return of_kind("numbers") or of_kind("lists") or of_kind("true/false")


def _unfit(column: Column, options: ReadOptions) -> str:
    if column.kind == "text":
        return "text" if options.metric != "gower" else "text that differs in every row"
    if column.kind == "numbers":
        return {"haversine": "not a coordinate", "jaccard": "not bits"}.get(
            options.metric, "beside the vectors"
        )
    return column.kind


def _names_rows(column: Column) -> bool:
    """Text that never repeats would add the same to every distance."""
    return (
        len(column) > 20
        and len(set(sample := column.sample())) == len(sample)
        and len(column.distinct()[0]) == len(column)
    )


def _mostly_bits(column: Column) -> bool:
    numbers = column.numbers()
    return bool(2 * np.count_nonzero((numbers == 0) | (numbers == 1)) > np.count_nonzero(~np.isnan(numbers)))


def _is_bits(block: np.ndarray) -> bool:
    return block.dtype == bool or bool(((block == 0) | (block == 1)).all())


def _names(column: Column, block: np.ndarray) -> list[str]:
    if block.ndim == 1:
        return [column.name]
    positions = map(str, range(1, block.shape[1] + 1))
    return [f"{column.name}[{position}]" for position in positions] if column.name else list(positions)


def _side_by_side(blocks: list[np.ndarray], dtype: type) -> np.ndarray:
    blocks = [block[:, None] if block.ndim == 1 else block for block in blocks]
    rows, width = len(blocks[0]), sum(block.shape[1] for block in blocks)
    limits.check_shape("The feature matrix", rows, width, np.dtype(dtype).itemsize)
    if len(blocks) == 1:
        # Numba compiles anew for an array that is read-only or unaligned, so those are copied too.
        return np.require(blocks[0], dtype, ["C", "W", "A", "E"])
    matrix = np.empty((rows, width), dtype)
    step = max(256, _BLOCK_CELLS // width)
    for start in range(0, rows, step):
        part = slice(start, start + step)
        np.concatenate([block[part] for block in blocks], axis=1, out=matrix[part], casting="unsafe")
    return matrix


def _not_bits(column: Column, block: np.ndarray) -> Flaw:
    wrong = ((block != 0) & (block != 1) & np.isfinite(block)).reshape(len(block), -1)

    def explain(row: int) -> str:
        position = int(np.argmax(wrong[row]))
        return (
            f"column {quoted(_names(column, block)[position])} holds {np.ravel(block[row])[position]:g}, and "
            "jaccard needs 0 or 1. Turn counts into bits, unpack packed bytes, or leave the column out "
            "with --ignore."
        )

    return Flaw(np.flatnonzero(wrong.any(axis=1)), explain)


def _bits_of_strings(column: Column) -> tuple[np.ndarray, list[Flaw]]:
    texts = column.texts(np.arange(len(column)))
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    width = int(np.bincount(lengths[lengths > 1]).argmax())
    limits.check_shape(f"Column {quoted(column.name)}", len(texts), width, cell_bytes=4)
    blank = "?" * width
    joined = "".join(text if len(text) == width else blank for text in texts).encode("ascii", "replace")
    digits = np.frombuffer(joined, np.uint8).reshape(-1, width) - ord("0")
    wrong = np.flatnonzero(digits.max(axis=1) > 1)
    missing = np.array([is_missing(texts[row]) for row in wrong], dtype=bool)

    def explain(row: int) -> str:
        return (
            f"column {quoted(column.name)} holds {quoted(texts[row])}, and the others are {width} "
            "digits of 0 and 1. Correct it; a spreadsheet may have dropped its leading zeros."
        )

    return digits == 1, [
        missing_cells(column, wrong[missing], "a bit string"),
        Flaw(wrong[~missing], explain),
    ]


def _places(columns: list[Column]) -> Features:
    swapped = any(_LONGITUDE.fullmatch(c.name) for c in columns[:1]) or any(
        _LATITUDE.fullmatch(c.name) for c in columns[1:]
    )
    features = gather(columns[::-1] if swapped else columns, ReadOptions())
    if len(features.names) != 2:
        raise InputError(
            f"haversine needs two columns, and there are {len(features.names)}: "
            f"{listed(list(features.names))}. Name them with --features LATITUDE,LONGITUDE."
        )
    latitude, longitude = features.matrix.T
    first, second = map(quoted, features.names)

    def explain(row: int) -> str:
        return (
            f"latitude {latitude[row]:g} (column {first}) and longitude {longitude[row]:g} (column {second}) "
            "are not a place: give degrees, latitude from -90 to 90 and longitude from -180 to 360. "
            "If the two are swapped, name them with --features LATITUDE,LONGITUDE."
        )

    outside = (np.abs(latitude) > 90) | (longitude < -180) | (longitude > 360)
    outside &= np.isfinite(features.matrix).all(axis=1)
    known = _LATITUDE.fullmatch(features.names[0]) or _LONGITUDE.fullmatch(features.names[1])
    notes = () if known else (f"Took column {first} as latitude and {second} as longitude.",)
    return replace(features, flaws=[*features.flaws, Flaw(np.flatnonzero(outside), explain)], notes=notes)
