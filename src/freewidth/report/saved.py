"""JSON format 1: records to plain data and back.

Reading checks the shape of every field against the records' annotations. Whether the contents are
true is left to `verify`, so that a falsified result still loads and can be shown to be false.
"""

import json
import math
import re
import sys
from collections.abc import Mapping
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from types import NoneType
from typing import Any, TypeVar

from freewidth.errors import InputError
from freewidth.objectives.table import entry_of
from freewidth.records import BatchRecord, CurveRecord, SelectionRecord

FORMAT = 1

Record = CurveRecord | SelectionRecord | BatchRecord
_Single = TypeVar("_Single", CurveRecord, SelectionRecord)

_REMEDY = "Give a file written by `freewidth measure -o FILE.json` or `freewidth select -o FILE.json`."
_LONG_FIELDS = ("levels", "curves", "projection")
_EXACT_TYPES = frozenset({int, str, bool, NoneType})
_FRACTION = r"[0-9]{1,4000}(/[1-9][0-9]{0,4000})?"
_AMOUNT = r"[0-9]{1,400}(/[1-9][0-9]{0,400}|(\.[0-9]{1,20})?(e-[0-9]{1,3})?)%?"


def to_dict(record: Record) -> dict[str, Any]:
    """The record as plain data that shares nothing with it. The long fields come last."""
    return _plain(record)


def to_json(record: Record) -> str:
    """ASCII text with a line for each field, level and pool, so that it can be read and compared."""
    lines = []
    for key, value in to_dict(record).items():
        if key == "levels":
            text = "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n ]"
        elif key == "curves":
            entries = (f"{json.dumps(name)}: {json.dumps(curve)}" for name, curve in value.items())
            text = "{\n  " + ",\n  ".join(entries) + "\n }"
        else:
            text = json.dumps(value)
        lines.append(f' "{key}": {text}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def from_dict(data: Any, source: str = "The data") -> Record:
    """The record that `to_dict` wrote. Keys that this version does not know are passed over."""
    if not isinstance(data, Mapping) or type(data.get("format")) is not int or data["format"] < 1:
        raise InputError(f'{source} is not a freewidth result: it has no "format" number. {_REMEDY}')
    if data["format"] > FORMAT:
        raise InputError(
            f"{source} has format {data['format']}, and this version of freewidth reads format {FORMAT}. "
            "Upgrade freewidth to read it."
        )
    from msgspec import ValidationError, convert

    try:
        _check_numbers(data)
        if "curves" in data:
            batch = convert(data, BatchRecord)
            return replace(batch, curves={name: _completed(curve) for name, curve in batch.curves.items()})
        if "status" in data:
            return _completed(convert(data, SelectionRecord))
        return _completed(convert(data, CurveRecord))
    except (ValidationError, ValueError) as fault:
        raise InputError(f"{source} is damaged or is not a freewidth result: {fault}. {_REMEDY}") from None


def read_record(path: Path) -> Record:
    try:
        return from_dict(json.loads(path.read_bytes()), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {_REMEDY}") from None
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not whole, valid JSON ({error}). {_REMEDY}") from None


def _plain(value: Any) -> Any:
    if type(value) in _EXACT_TYPES:
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, tuple | list):
        return list(value) if _EXACT_TYPES.issuperset(map(type, value)) else list(map(_plain, value))
    if isinstance(value, dict | Mapping):
        if _EXACT_TYPES.issuperset(map(type, value.values())):
            return dict(value)
        return {key: _plain(item) for key, item in value.items()}
    stamp = {"format": FORMAT} if isinstance(value, Record) else {}
    return stamp | {name: _plain(getattr(value, name)) for name in _keys(value.__class__)}


@cache
def _keys(kind: Any) -> list[str]:
    saved = (field.name for field in fields(kind) if field.metadata.get("saved", True))
    return sorted(saved, key=_LONG_FIELDS.__contains__)


def _check_numbers(value: Any, where: str = "$") -> None:
    """Refuse what no float can hold. A request is saved as it was given, and a seed may have any size."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            if key not in ("request", "seed"):
                _check_numbers(item, f"{where}.{key}")
    elif isinstance(value, list):
        kinds = set(map(type, value))  # a million rows and ids at large k
        if kinds != {str} and (kinds != {int} or max(map(abs, value)) > sys.float_info.max):
            for index, item in enumerate(value):
                _check_numbers(item, f"{where}[{index}]")
    elif isinstance(value, int | float) and not abs(value) <= sys.float_info.max:
        raise ValueError(f"Expected a finite number - at `{where}`")


def _completed(record: _Single) -> _Single:
    """Check what types cannot say, and describe the objective where the file does not."""
    if isinstance(record, CurveRecord) and not record.levels:
        raise ValueError("`levels` is empty")
    shares = record.input["request"]["shares"]
    for targets in () if isinstance(shares, str) else shares.values():
        if not all(re.fullmatch(_FRACTION, target) for target in targets.values()):
            raise ValueError("Expected fractions - at `$.input.request.shares`")
    if not all(re.fullmatch(_AMOUNT, rule["amount"]) for rule in record.input["request"].get("rules", [])):
        raise ValueError("Expected seats or percentages - at `$.input.request.rules`")
    if record.needs or record.noun:
        return record
    try:
        entry = entry_of(record.objective, "blend" in record.input)
    except KeyError:
        return replace(record, noun=record.objective, needs=("distance",))
    unit = "km" if entry.has_distance_unit and record.input["metric"] == "haversine" else ""
    return replace(record, sense=entry.sense, noun=entry.noun, unit=unit, needs=entry.needs)
