"""Every row's features, groups and score, with the flaws found in them, before any row is left out."""

from dataclasses import dataclass, replace

import numpy as np

from freewidth import limits
from freewidth.errors import InputError
from freewidth.geometry.metrics import metric_named
from freewidth.options import ReadOptions
from freewidth.pool.amounts import read_amounts, read_candidates
from freewidth.pool.features import Features, choose_columns, gather, metric_of, side_by_side
from freewidth.pool.flaws import Flaw
from freewidth.pool.groups import GroupColumn, crossed, read_grouping
from freewidth.pool.matrix import check_square, distance_matrix, in_row_order, name_column
from freewidth.pool.model import Grouping
from freewidth.pool.roles import IDENTIFIER, Inputs, Roles
from freewidth.pool.spelled import content_of
from freewidth.read.arrays import table_of_array
from freewidth.read.columns import Column, VectorColumn
from freewidth.read.table import Table


@dataclass(frozen=True)
class Parts:
    features: Features
    left_out: dict[str, str]
    metric: str  # never auto, nor is the scale
    scale: str
    groupings: tuple[Grouping, ...]
    by: Grouping | None
    id_column: Column | None
    amounts: dict[str, np.ndarray]  # those of score, weight and candidates that were given
    flaws: list[Flaw]
    notes: list[str]


def read_parts(inputs: Inputs, roles: Roles, options: ReadOptions) -> Parts:
    flaws: list[Flaw] = []
    notes = [note for table in inputs.tables for note in table.notes]
    notes += [
        f"The rows given as {what} were matched to the data's by id." for what in dict.fromkeys(inputs.joined)
    ]

    def found(column: Column, new: list[Flaw]) -> None:
        flaws.extend(replace(flaw, lines=inputs.lines_of(column)) for flaw in new if len(flaw.rows))

    def grouping_of(group: GroupColumn, is_quota: bool = True) -> Grouping:
        grouping, wrong, said = read_grouping(group, options.first_rules, is_quota)
        found(group.column, wrong)
        notes.extend(said)
        return grouping

    groupings = [grouping_of(group) for group in roles.groups]
    if options.intersect and groupings:
        groupings = [crossed(groupings)]
    by = None if roles.by is None else grouping_of(roles.by, is_quota=False)
    amounts = {}
    for option, column in (
        ("score", roles.score),
        ("weight", roles.weight),
        ("candidates", roles.candidates),
    ):
        if column is not None:
            amounts[option], wrong = (
                read_candidates(column) if option == "candidates" else read_amounts(column, option)
            )
            found(column, wrong)

    id_column = roles.id
    columns: list[Column] = []
    left_out: dict[str, str] = {}
    if not options.needs_distance:
        features = Features(np.empty((inputs.size, 0)), ())
        options = replace(options, metric=options.metric.replace("auto", "euclidean"))
    elif metric_named(options.metric).is_matrix:
        features, left_out, id_column = _matrix(inputs, roles, options)
    else:
        columns, left_out = _feature_columns(inputs, roles.reserved, options)
        options = replace(options, metric=metric_of(columns, options))
        features = gather(columns, options)
        found(columns[0], features.flaws)
    scale = _scale(inputs, columns, features, options)
    notes += features.notes
    return Parts(
        features, left_out, options.metric, scale, tuple(groupings), by, id_column, amounts, flaws, notes
    )


def _feature_columns(
    inputs: Inputs, reserved: dict[Column, str], options: ReadOptions
) -> tuple[list[Column], dict[str, str]]:
    content = inputs.data.content
    if isinstance(content, Table):
        return choose_columns(content, reserved, options)
    if content.size == 0:
        raise InputError("The array has no columns. Give each row at least one feature.")
    if inputs.table is None and options.features is None and options.ignore is None:
        return [VectorColumn("", content.reshape(len(content), -1))], {}
    table = inputs.table or table_of_array(content)
    # Every column of an array is a feature, whatever it holds.
    rest = [column.name for column in table.columns if column not in reserved]
    return choose_columns(
        table, reserved, replace(options, features=rest) if options.features is None else options
    )


def _matrix(
    inputs: Inputs, roles: Roles, options: ReadOptions
) -> tuple[Features, dict[str, str], Column | None]:
    reserved, names = roles.reserved, roles.id
    if isinstance(table := inputs.data.content, Table):
        identifiers = {column for column, why in reserved.items() if why == IDENTIFIER}
        first = name_column([c for c in table.columns if c not in reserved or c in identifiers], table.size)
        if first is table.columns[0]:
            reserved, names = {**reserved, first: "row names"}, first if options.id is None else names
        if names in table.columns:
            # A row's name, on top of its column, is no id however it looks.
            headings = set(names.texts(np.arange(min(table.size, limits.MAX_MATRIX_ROWS))))
            reserved = {c: why for c, why in reserved.items() if c is names or c.name not in headings}
            named = [c.name for c in table.columns if c is not names and c.name in headings]
            if len(named) == table.size and options.features is None:  # a triangle's last one may be empty
                options = replace(options, features=named)
        if options.features is None:
            rest = [c for c in table.columns if reserved.get(c, "a code") == "a code"]
            plain = [c.name for c in rest if c.kind == "numbers"] or [
                c.name for c in rest if c.kind == "lists"
            ]
            options = replace(options, features=plain)
    columns, left_out = _feature_columns(inputs, reserved, options)
    check_square(inputs.size, sum(column.numbers()[:1].size for column in columns))
    numbers = [column.numbers() for column in in_row_order(columns, names, options.first_rules)]
    precision = np.result_type(*{block.dtype for block in numbers})
    matrix = distance_matrix(side_by_side(numbers, float), precision, names, not options.first_rules)
    return Features(matrix, ()), left_out, names


def _scale(inputs: Inputs, columns: list[Column], features: Features, options: ReadOptions) -> str:
    if options.scale != "auto" and options.needs_distance:
        return options.scale
    if options.stated.get("scale") in ("standard", "none"):
        return options.stated["scale"]
    table = inputs.data.content
    # A list of rows with a gap in it is held as a table, but it was given as an array.
    is_table = isinstance(table, Table) and (table.header is not None or table.lines is not None)
    has_units = is_table and metric_named(options.metric).form == "coordinates"
    has_units = has_units and any(content_of(column) != "lists" for column in columns)
    return "standard" if has_units and not _has_unit_rows(features.matrix) else "none"


def _has_unit_rows(matrix: np.ndarray) -> bool:
    """Normalised embeddings, perhaps rounded, whose geometry z-scores would distort."""
    for part in (matrix[:100], matrix):
        squares = np.einsum("ij,ij->i", part, part)
        if (np.abs(squares - 1) > 0.01).any():
            return False
    return matrix.shape[1] > 1
