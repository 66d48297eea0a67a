"""JSON format 1: records to plain data and back.

Reading checks the shape of every field against the records' annotations. Whether the contents are
true is left to `verify`, so that a falsified result still loads and can be shown to be false.
"""

import json
import math
import re
import sys
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from fractions import Fraction
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from freewidth.errors import InputError
from freewidth.records import BatchRecord, CurveRecord, SelectionRecord
from freewidth.report.shapes import SHAPES

FORMAT = 1

Record = CurveRecord | SelectionRecord | BatchRecord

_REMEDY = "Give a file written by `freewidth measure -o FILE.json` or `freewidth select -o FILE.json`."
_LONG_FIELDS = ("levels", "curves", "projection")
_EXACT_TYPES = frozenset({int, str, bool, NoneType})
_FRACTION = r"[0-9]{1,4000}(/[1-9][0-9]{0,4000})?"
_TYPE_NAMES = {int: "a whole number", float: "a finite number", str: "text", bool: "true or false"}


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
    kind = BatchRecord if "curves" in data else SelectionRecord if "status" in data else CurveRecord
    try:
        return _typed(data, kind, "")
    except _WrongShape as fault:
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
    return sorted((field.name for field in fields(kind)), key=_LONG_FIELDS.__contains__)


class _WrongShape(Exception):
    pass


_hints = cache(get_type_hints)


def _typed(value: Any, kind: Any, where: str) -> Any:
    """`value` as the annotation `kind` asks for it. `where` names the field in a message."""
    origin, parts = get_origin(kind), get_args(kind)
    if kind is Any:
        return _plain(value)
    if origin in (Union, UnionType):  # of two: `X | None`, or a name or an object
        other = parts[0] if parts[1] is NoneType else parts[1]
        return value if type(value) in {NoneType, str}.intersection(parts) else _typed(value, other, where)
    if origin is Literal:
        _require(value in parts, where, "one of " + ", ".join(parts))
        return value
    if origin is tuple:
        return _typed_tuple(value, parts, where)
    if origin is Mapping:
        _require(isinstance(value, Mapping), where, "an object")
        return {key: _typed(item, parts[1], f"{where}.{key}") for key, item in value.items()}
    if is_dataclass(kind):
        return _typed_record(value, kind, where)
    if is_typeddict(kind):
        _check_keys(value, kind, where)
    elif kind is Fraction:
        _require(type(value) is str and bool(re.fullmatch(_FRACTION, value)), where, "a fraction as text")
    elif kind is float:
        _require(type(value) in (int, float) and abs(value) <= sys.float_info.max, where, _TYPE_NAMES[float])
    else:
        _require(type(value) is kind, where, _TYPE_NAMES[kind])
    return value


def _typed_tuple(value: Any, parts: tuple[Any, ...], where: str) -> tuple[Any, ...]:
    _require(isinstance(value, list | tuple), where, "a list")
    _require(parts[-1] is ... or len(value) == len(parts), where, f"a list of {len(parts)}")
    if parts[0] in _EXACT_TYPES and set(map(type, value)) <= {parts[0]}:  # a million rows and ids at large k
        return tuple(value)
    return tuple(_typed(item, parts[0], f"{where}[{index}]") for index, item in enumerate(value))


def _typed_record(value: Any, kind: Any, where: str) -> Any:
    _require(isinstance(value, Mapping), where, "an object")
    given = {}
    for field in fields(kind):
        name = f"{where}.{field.name}" if where else field.name
        if field.name in value:
            given[field.name] = _typed(value[field.name], _hints(kind)[field.name], name)
            if field.name in SHAPES and given[field.name] is not None:
                _check_keys(given[field.name], SHAPES[field.name], name)
        elif field.default is MISSING and field.default_factory is MISSING:
            raise _WrongShape(f"{name} is missing")
    if given.get("levels") == ():
        raise _WrongShape(f"{where}.levels is empty".lstrip("."))
    return kind(**given)


def _check_keys(value: Any, shape: Any, where: str) -> None:
    _require(isinstance(value, Mapping), where, "an object")
    for key, kind in _hints(shape).items():
        if key in value:
            _typed(value[key], kind, f"{where}.{key}")
        elif key in shape.__required_keys__:
            raise _WrongShape(f"{where}.{key} is missing")


def _require(holds: bool, where: str, expected: str) -> None:
    if not holds:
        raise _WrongShape(f"{where} should be {expected}")
