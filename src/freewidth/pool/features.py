"""The columns that distances are measured on, gathered into one matrix in the form their metric needs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from freewidth import limits
from freewidth.arrays import spans
from freewidth.errors import InputError
from freewidth.geometry.metrics import Metric, metric_named
from freewidth.options import ReadOptions
from freewidth.phrases import quoted, quoted_list
from freewidth.pool.flaws import Flaw, missing_cells, number_flaws
from freewidth.pool.labels import read_labels
from freewidth.pool.roles import unknown_column
from freewidth.pool.spelled import MORGAN_BITS, MORGAN_RADIUS, content_of, read_spelled
from freewidth.read.columns import Column
from freewidth.read.table import Table, is_column_spec

_NUMERIC_KINDS = ("numbers", "true/false", "lists")
_LATITUDE = re.compile(r"(.*[ _.]|decimal)?lat(itude)?([ _.(].*)?", re.IGNORECASE)
_LONGITUDE = re.compile(r"(.*[ _.]|decimal)?(lng|lon|long|longitude)([ _.(].*)?", re.IGNORECASE)
_X, _Y = (re.compile(rf"(.*[ _.])?{axis}([ _.]?coord.*)?", re.IGNORECASE) for axis in "xy")
_WANTED = {  # names of columns that a form of features is plainly meant for
    "directions": re.compile(r"embedding|vector", re.IGNORECASE),
    "bits": re.compile(r"smiles|inchi|fingerprint|ecfp|morgan|maccs", re.IGNORECASE),
}
_ENTRY = re.compile(r"(\[\d+\]| \((lat|long)itude\))$")  # what an entry adds to a column's name
_FEWEST_ENTRIES = 16  # of a fingerprint or an embedding that is spread over columns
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
        free = [column for column in table.columns if column not in why]
        chosen = _stated_columns(table, options) or _default_columns(
            free, metric_named(options.metric), table
        )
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
            f"No column is left to measure distances on: {others}. Name some with "
            "--features, use --metric gower for categories, or set --separator if columns ran together."
        )
    return chosen, left_out


def metric_of(columns: list[Column], options: ReadOptions) -> str:
    if options.metric != "auto":
        return options.metric
    contents = [content_of(column) for column in columns]
    if contents == ["molecules"] and options.scale in ("auto", "none"):
        return "jaccard"
    is_place = contents == ["points"] or len(columns) == len(_pair(columns, _LATITUDE, _LONGITUDE))
    return "haversine" if is_place and options.scale in ("auto", "none") else "euclidean"


def gather(columns: list[Column], options: ReadOptions) -> Features:
    metric = metric_named(options.metric)
    if metric.form == "places":
        return _places(columns, options)
    blocks, categories, flaws = [], [], []
    names: list[str] = []
    notes: list[str] = []
    for column in columns:
        content = column.kind if options.first_rules else content_of(column)
        if content in ("bit strings", "molecules"):
            spelled = metric.takes_bits
        else:
            spelled = column.kind == "text" and content in ("lists", "points")
        if spelled:
            block, found = read_spelled(column, content)
            if content == "molecules":
                kind = f"Morgan fingerprints of radius {MORGAN_RADIUS} and {MORGAN_BITS:,} bits"
                notes.append(f"The SMILES in {quoted(column.name)} became {kind}, without chirality.")
        elif content == "hex" and metric.takes_bits:
            raise InputError(
                f"Column {quoted(column.name)} looks like fingerprints in hexadecimal, which are not read. "
                "Give strings of 0 and 1 or SMILES, or leave the column out with --ignore."
            )
        elif column.kind in _NUMERIC_KINDS or (column.kind == "bit strings" and len(column.text(0)) < 16):
            block, found = column.numbers(), number_flaws(column, ", or leave the column out with --ignore")
        elif metric.takes_categories and column.kind != "empty":
            labels = read_labels(column, first_rules=options.first_rules)
            block, found = labels.codes, [missing_cells(column, labels.missing, "a value")]
            categories.append(len(names))
            if labels.merged:
                notes.append(f"Values of {quoted(column.name)} that differ only in spelling count as equal.")
        else:
            raise InputError(
                f"Column {quoted(column.name)} holds {content}, so it cannot be a feature under "
                f"{options.metric}. Leave it out with --ignore, or use --metric "
                + ("tanimoto." if content == "molecules" else "gower for categories.")
            )
        if metric.form == "bits" and block.dtype != bool:
            found.append(_not_bits(column, block))
        blocks.append(block)
        flaws += found
        axes = [f"{column.name} (latitude)", f"{column.name} (longitude)"]
        names += axes if content == "points" else _names(column, block)
    bits = metric.form == "bits" or (metric.takes_bits and all(map(_is_bits, blocks)))
    # Narrow embeddings stay as they are, so that scaling makes the only float64 copy.
    is_narrow = (
        metric.takes_scale and len(blocks) == 1 and blocks[0].ndim == 2 and blocks[0].dtype == np.float32
    )
    matrix = blocks[0] if is_narrow else side_by_side(blocks, bool if bits else float)
    return Features(matrix, tuple(names), tuple(categories), flaws, tuple(notes))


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


def _stated_columns(table: Table, options: ReadOptions) -> list[Column]:
    by_name = {column.name: column for column in table.columns}
    names = (name if name in by_name else _ENTRY.sub("", name) for name in options.stated.get("features", ()))
    return [by_name[name] for name in dict.fromkeys(names) if name in by_name]


def _default_columns(columns: list[Column], metric: Metric, table: Table) -> list[Column]:
    contents = {column: content_of(column) for column in columns}

    def holding(*wanted: str) -> list[Column]:
        return [column for column in columns if contents[column] in wanted]

    def one_of(rivals: list[Column], beside: list[Column]) -> list[Column]:
        if rivals and len(every := rivals + beside) > 1:
            content = contents[every[0]].replace("lists", "vectors")
            raise InputError(
                f"The distance could be measured on {quoted(every[0].name)} ({content}) or on "
                f"{quoted_list([column.name for column in every[1:]])}. Say which with --features."
            )
        return rivals

    if metric.form in _WANTED and not holding("lists", "bit strings", "molecules", "hex"):
        # No other numbers stand in for such a column, so `gather` refuses it.
        meant = [c for c in holding("text", "empty") if _WANTED[metric.form].search(c.name)]
        if meant and len(holding("numbers", "true/false")) < _FEWEST_ENTRIES:
            return meant
    flat = holding("numbers", "true/false")
    categories = [c for c in holding("text", "molecules") if metric.takes_categories and not _names_rows(c)]
    if metric.form == "mixed":
        return sorted(flat + categories, key={column: at for at, column in enumerate(columns)}.__getitem__)
    if metric.form == "places":
        found = (
            _pair(columns, _LATITUDE, _LONGITUDE) or one_of(holding("points"), []) or _pair(columns, _Y, _X)
        )
        if not found and table.header is not None:
            raise InputError(
                "haversine needs one latitude and one longitude, and the columns' names do not say which. "
                "Name them with --features LATITUDE,LONGITUDE."
            )
        return found or holding("numbers")
    if metric.takes_bits:
        bits = list(filter(_mostly_bits, flat))
        # A few flags such as `active` are no fingerprint, so a column that may hold one comes first.
        spelled = [] if len(bits) >= _FEWEST_ENTRIES else one_of(holding("molecules"), []) or holding("hex")
        plain = (bits or flat) if metric.form == "bits" else (flat or categories)
        return holding("bit strings", "lists") or spelled or plain
    if metric.name == "auto" and (molecules := one_of(holding("molecules"), holding("lists"))):
        return molecules
    numbers = holding("numbers")
    vectors = one_of(holding("lists"), numbers if metric.form == "coordinates" else [])
    return vectors or numbers or holding("points") or holding("true/false")


def _pair(columns: list[Column], *axes: re.Pattern[str]) -> list[Column]:
    """The one column that is named for each axis, or nothing."""
    found = [[column for column in columns if axis.fullmatch(column.name)] for axis in axes]
    return [named[0] for named in found] if all(len(named) == 1 for named in found) else []


def _unfit(column: Column, options: ReadOptions) -> str:
    form = metric_named(options.metric).form
    if column.kind == "numbers":
        return "not a coordinate" if form == "places" else "beside the vectors or bits"
    unique = column.kind == "text" and form == "mixed"
    return "text that differs in every row" if unique else content_of(column)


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


def side_by_side(blocks: list[np.ndarray], dtype: type) -> np.ndarray:
    blocks = [block[:, None] if block.ndim == 1 else block for block in blocks]
    rows, width = len(blocks[0]), sum(block.shape[1] for block in blocks)
    limits.check_shape("The feature matrix", rows, width, np.dtype(dtype).itemsize)
    if len(blocks) == 1:
        # Numba compiles anew for an array that is read-only or unaligned, so those are copied too.
        return np.require(blocks[0], dtype, ["C", "W", "A", "E"])
    matrix = np.empty((rows, width), dtype)
    for part in spans(rows, max(256, _BLOCK_CELLS // width)):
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


def _places(columns: list[Column], options: ReadOptions) -> Features:
    swapped = any(_LONGITUDE.fullmatch(c.name) for c in columns[:1]) or any(
        _LATITUDE.fullmatch(c.name) for c in columns[1:]
    )
    on_axes = len(columns) == 2 and not options.first_rules and _pair(columns, _Y, _X)
    features = gather(
        on_axes or (columns[::-1] if swapped else columns), replace(options, metric="euclidean")
    )
    if len(features.names) != 2:
        raise InputError(
            f"haversine needs two columns, and there are {len(features.names)}: "
            f"{quoted_list(list(features.names))}. Name them with --features LATITUDE,LONGITUDE."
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
    known = (
        "latitude" in features.names[0]
        or _LATITUDE.fullmatch(features.names[0])
        or _LONGITUDE.fullmatch(features.names[1])
    )
    notes = () if known else (f"Took column {first} as latitude and {second} as longitude.",)
    return replace(features, flaws=[*features.flaws, Flaw(np.flatnonzero(outside), explain)], notes=notes)
