"""The record of how a pool was read: what a report states as assumed, and what a later check needs."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from numbers import Integral
from typing import Any

import numpy as np

from freewidth.options import ReadOptions
from freewidth.phrases import counted
from freewidth.pool.parts import Parts
from freewidth.pool.roles import Inputs
from freewidth.read.digest import Piece, as_float64, start_digest
from freewidth.read.sources import is_path
from freewidth.sealing import seal

Digests = dict[str, Callable[[], str]]


def start_digests(inputs: Inputs, parts: Parts) -> Digests:
    """A file is hashed as it is. Of data in memory, only what the result depends on is."""
    matrix = parts.features.matrix
    pieces = as_float64(matrix) if matrix.dtype == np.float32 else [matrix]
    digests = {"sha256": inputs.data.file_digest or start_digest(pieces, matrix.nbytes)}
    labels_file = inputs.labels and inputs.labels.file_digest
    in_memory = (
        inputs.arrays or (inputs.labels and not labels_file) or (inputs.table and not inputs.data.file_digest)
    )
    if in_memory:
        beside = _beside_features(parts, labels_file() if labels_file else "")
        digests["labels_sha256"] = start_digest(beside, 4 * inputs.size)
    elif labels_file:
        digests["labels_sha256"] = labels_file
    return digests


def _beside_features(parts: Parts, file_digest: str) -> Iterator[Piece]:
    yield file_digest
    for grouping in (*parts.groupings, *filter(None, [parts.by])):
        yield "\0".join(grouping.labels)
        yield grouping.codes
    yield from parts.amounts.values()
    if parts.id_column is not None:
        yield from parts.id_column.content()


def secret_of(parts: Parts) -> bytes:
    """A key that takes the data's own cells to work out, and that no published digest gives away."""
    matrix = parts.features.matrix
    sample = np.nan_to_num(matrix[:: 1 + matrix.size // 2**20].astype("<f8"))
    # A lottery has neither features nor scores, so labels and ids count too.
    return bytes.fromhex(start_digest(["excluded rows", sample, *_beside_features(parts, "")], 0)())


def describe(
    inputs: Inputs,
    parts: Parts,
    options: ReadOptions,
    digests: Digests,
    *,
    dropped: int,
    excluded: np.ndarray,
) -> dict[str, Any]:
    """The result's `input`, as records.py declares it. A pool adds its own size and lost groups."""
    in_memory = [*inputs.arrays, *["labels"] * (options.labels is not None and not is_path(options.labels))]
    notes = list(parts.notes)
    if dropped:
        notes.append(f"Dropped {counted(dropped, 'row')} with a missing cell.")
    return {
        **{key: wait() for key, wait in digests.items()},
        "name": inputs.data.name,
        "rows_given": inputs.size,
        "features": list(parts.features.names),
        "left_out": parts.left_out,
        "metric": parts.metric,
        "scale": parts.scale,
        "id": None if parts.id_column is None else parts.id_column.name,
        "dropped": dropped,
        "excluded": len(excluded),
        "excluded_rows": seal(excluded, secret_of(parts)) if len(excluded) else None,
        "joined": list(dict.fromkeys(inputs.joined)),
        "reading": dict(inputs.table.reading) if inputs.table else {},
        "labels_reading": dict(inputs.label_table.reading) if inputs.label_table else {},
        "notes": notes,
        "options": {
            field.name: _json_ready(getattr(options, field.name))
            for field in fields(ReadOptions)
            if field.name not in in_memory
        },
        "in_memory": in_memory,
    }


def _json_ready(value: Any) -> Any:
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, Integral):
        return int(value)
    return [_json_ready(item) for item in value] if isinstance(value, Iterable) else str(value)
