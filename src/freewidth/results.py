"""The results that callers get: the records, with ways to show and save them."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast, overload

from freewidth.curve.records import BatchRecord, CurveRecord, SelectionRecord
from freewidth.report import saved


class _Outputs:
    def to_dict(self) -> dict[str, Any]:
        """The result as JSON-ready data, in format 1."""
        return saved.to_dict(cast(saved.Record, self))


@dataclass(frozen=True, kw_only=True)
class Curve(_Outputs, CurveRecord):
    """What each level of a quota costs, and how many seats are free."""


@dataclass(frozen=True, kw_only=True)
class Selection(_Outputs, SelectionRecord):
    """The rows chosen under one quota, and what that quota cost."""


@dataclass(frozen=True, kw_only=True)
class Batch(_Outputs, BatchRecord):
    """One curve for each value of a column, and a summary of them."""


@overload
def publish(record: CurveRecord) -> Curve: ...
@overload
def publish(record: SelectionRecord) -> Selection: ...
@overload
def publish(record: BatchRecord) -> Batch: ...
def publish(record: saved.Record) -> Curve | Selection | Batch:
    if isinstance(record, BatchRecord):
        curves = {name: publish(curve) for name, curve in record.curves.items()}
        return Batch(**(vars(record) | {"curves": curves}))
    return Curve(**vars(record)) if isinstance(record, CurveRecord) else Selection(**vars(record))


def load(path: str | os.PathLike[str]) -> Curve | Selection | Batch:
    """Read a result that was saved as JSON."""
    return publish(saved.read_record(Path(path)))
