"""The stated limits. Input past one is refused before memory is taken for it."""

import os
from collections.abc import Iterator
from pathlib import Path

from freewidth.errors import InputError

MAX_ROWS = 50_000_000
MAX_COLUMNS = 100_000
MAX_K = 5_000
MAX_GROUPS = 5_000  # in one quota column
MAX_MATRIX_ROWS = 30_000
# Squares of numbers within these magnitudes, and sums of them, neither overflow nor vanish.
MAX_MAGNITUDE = 1e100
MIN_MAGNITUDE = 1e-100

_NOT_WORTH_ASKING = 2**26
_SEARCH_BYTES = 700_000_000  # Python, the compiled code and the largest matrix that a search keeps


def check_k(k: int) -> None:
    if k > MAX_K:
        raise InputError(f"k is {k:,}, and the limit is {MAX_K:,}. Choose a smaller k.")


def check_groups(column: str, count: int) -> None:
    if count > MAX_GROUPS:
        raise InputError(
            f"Column {column!r} has {count:,} groups, and the limit is {MAX_GROUPS:,}. "
            "Merge some, or choose another column."
        )


def check_matrix(rows: int) -> None:
    if rows > MAX_MATRIX_ROWS:
        raise InputError(
            f"The distance matrix has {rows:,} rows, and the limit is {MAX_MATRIX_ROWS:,}. "
            "Give the rows' features with a built-in --metric, which needs no matrix."
        )


def check_shape(what: str, rows: int, columns: int, cell_bytes: int = 8) -> None:
    for count, limit, noun in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise InputError(f"{what} has {count:,} {noun}, and the limit is {limit:,}. Give a part of it.")
    if rows * columns * cell_bytes > _NOT_WORTH_ASKING:
        check_memory(f"{what} ({rows:,} rows by {columns:,} columns)", rows * columns * cell_bytes)


def check_memory(what: str, needed: int) -> None:
    """`needed` is for the data; the search comes on top of it."""
    peak = needed + min(_SEARCH_BYTES, 3 * needed)
    if needed > _NOT_WORTH_ASKING and peak > (memory := memory_size()):
        raise InputError(
            f"{what} needs about {peak / 1e9:,.1f} GB of memory, and this machine has "
            f"{memory / 1e9:,.1f} GB. Give fewer rows or columns."
        )


def memory_size(root: Path = Path("/")) -> int:
    """Bytes of memory in this machine or container; a generous guess where the system will not say."""
    size = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else 2**36
    limits = (_text(path) for path in _cgroup_limits(root))
    return min([size, *(int(limit) for limit in limits if limit.isdigit())])


def _cgroup_limits(root: Path) -> Iterator[Path]:
    """The files that may limit this process: its control group's and its ancestors', in versions 2 and 1."""
    for line in _text(root / "proc/self/cgroup").splitlines() or ["0::/"]:
        _, controllers, group = line.split(":", 2)
        folder, name = ("memory", "memory.limit_in_bytes") if controllers else ("", "memory.max")
        if not controllers or "memory" in controllers.split(","):
            for each in (Path(group), *Path(group).parents):
                yield root / "sys/fs/cgroup" / folder / each.relative_to("/") / name


def _text(path: Path) -> str:
    return path.read_text().strip() if os.access(path, os.R_OK) else ""
