"""The group columns that a quota names itself, so that they need no --group."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from freewidth.errors import InputError
from freewidth.options import ReadOptions, Request
from freewidth.phrases import quoted
from freewidth.pool.ranges import ranges_of
from freewidth.read.table import is_column_spec, mentioned, name_key


def named_columns(request: Request) -> dict[str, str]:
    """Each such column, and where it is first named."""
    found: dict[str, tuple[str, str]] = {}
    for flag, limits in request.limits_by_flag.items():
        for limit in limits:
            if limit.column is not None:
                found.setdefault(name_key(limit.column), (limit.column, limit.origin or flag))
    return dict(found.values())


def with_columns(reading: ReadOptions, request: Request) -> ReadOptions:
    """Groups that are crossed, or given as arrays or by position, are left as they are."""
    group = reading.group
    given = [] if group is None else list(group) if isinstance(group, list | tuple) else [group]
    if reading.intersect or not all(is_column_spec(spec) and not str(spec).isdigit() for spec in given):
        return reading
    missing = [
        _with_ranges(column, request)
        for column in named_columns(request)
        if name_key(column) not in mentioned(given)
    ]
    is_labels = len(set(given)) < len(given)
    return replace(reading, group=given + missing) if missing and not is_labels else reading


def _with_ranges(column: str, request: Request) -> str:
    """`age:18-29,30+` where those are the labels named, so that a column of numbers is cut to fit them."""
    limits = (*request.floors, *request.group_caps)
    labels = {limit.name for limit in limits if limit.column and name_key(limit.column) == name_key(column)}
    ranges = ranges_of(labels)
    return f"{column}:{','.join(each.label for each in ranges)}" if ranges else column


@contextmanager
def blaming_the_quota(columns: Mapping[str, str]) -> Iterator[None]:
    """Say where an unknown column was named, since it was not named by --group."""
    try:
        yield
    except InputError as error:
        for column, origin in columns.items():
            if str(error).startswith(f"--group names {quoted(column)},"):
                raise InputError(origin + str(error).removeprefix("--group")) from None
        raise
