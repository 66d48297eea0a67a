"""Read the data again as a result says it was read, and check that it is the same data."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from freewidth.errors import InputError
from freewidth.options import ReadOptions
from freewidth.phrases import quoted
from freewidth.pool.dataset import Dataset, read_dataset
from freewidth.pool.model import Pool
from freewidth.read.sources import is_path
from freewidth.records import BatchRecord, CurveRecord, SelectionRecord
from freewidth.verification.faults import differs

Single = CurveRecord | SelectionRecord

_FACTS = ("rows", "rows_given", "features", "metric", "scale", "id", "dropped", "excluded", "candidates")


@dataclass(frozen=True, kw_only=True)
class _RecordedOptions(ReadOptions):
    """Options under which nothing is chosen again: what the result states overrules today's defaults."""

    facts: Mapping[str, Any]

    @property
    def stated(self) -> Mapping[str, Any]:
        return self.facts


def reread(stated: Mapping[str, Any], data: Any, overrides: Mapping[str, Any]) -> Dataset | None:
    """None if `data` is another file, and so different that the recorded options do not apply to it."""
    try:
        needed = [name for name in stated["in_memory"] if name not in overrides]
        settled = {**stated["options"], **stated.get("reading", {}), **overrides}
        if settled.get("metric") == "auto":
            settled["metric"] = stated["metric"]
        options = _RecordedOptions(**settled, facts=stated)
    except (KeyError, TypeError) as error:
        raise InputError(
            f"The result does not say how its data was read ({error}). Give a result as freewidth saved it."
        ) from error
    if needed:
        names = ", ".join(f"{name}=" for name in needed)
        raise InputError(
            f"This result was made from arrays in memory. Give them again: fw.verify(…, {names})."
        )
    try:
        return read_dataset(data, options)
    except InputError:
        if stated.get("name") and _file_hash(data) not in (None, stated.get("sha256")):
            return None
        raise


def _file_hash(data: Any) -> str | None:
    if not is_path(data):
        return None
    try:
        if not Path(data).is_file():
            return None
        with open(data, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def input_hash(record: Single, dataset: Dataset | None) -> Iterator[str]:
    if dataset is None or record.input.get("sha256") != dataset.provenance["sha256"]:
        yield "this is not the data that the result was made from, in the same form (file or frame)"
    elif record.input.get("labels_sha256") != dataset.provenance.get("labels_sha256"):
        yield "these are not the labels, ids or scores that the result was made from"


def pool_facts(record: Single, pool: Pool) -> Iterator[str]:
    for fact in _FACTS:
        yield from differs(f"input: {fact}", record.input.get(fact), pool.provenance.get(fact))
    if "reading" in record.input:
        yield from differs(
            "input: lost_groups", record.input.get("lost_groups"), pool.provenance["lost_groups"]
        )
    request = record.input["request"]
    yield from differs("k", record.k, request["k"])
    yield from differs("objective", record.objective, request["objective"])
    if not 1 <= record.k <= pool.size:
        yield f"{record.k} rows cannot be chosen from {pool.size}"


def parts_of(record: Single | BatchRecord, dataset: Dataset) -> Iterator[tuple[str, Single, Dataset | None]]:
    """Each single result with its rows, and a prefix for its faults. None if the data has no such pool."""
    if not isinstance(record, BatchRecord):
        yield "", record, dataset
        return
    rows = {}
    if dataset.by is not None:
        ends = np.cumsum(np.bincount(dataset.by.codes))[:-1]
        rows = dict(
            zip(dataset.by.labels, np.split(np.argsort(dataset.by.codes, kind="stable"), ends), strict=True)
        )
    for label, curve in record.curves.items():
        yield f"pool {quoted(label)}, ", curve, dataset.take(rows[label]) if label in rows else None
