"""The `select` command behind a level's rows, made from the result alone. It holds no folder's name."""

import math
import shlex
from collections.abc import Iterator
from fractions import Fraction
from pathlib import PureWindowsPath
from typing import Any

from freewidth.option_checks import options_of
from freewidth.options import ReadOptions, Request
from freewidth.records import CurveRecord, Level, SavedRequest, SelectionRecord, WrittenRule
from freewidth.report.levels import Result
from freewidth.report.words import printable

EXCLUDED_FILE, OUTPUT_FILE = "excluded.txt", "picks.csv"


def opening(record: Result) -> str | None:
    """The command up to its quota. None where no file holds the data, or a name cannot be printed."""
    facts, request = record.input, record.input["request"]
    name = facts.get("name")
    if not name or facts["in_memory"]:
        return None
    words = ["freewidth", "select", f"./{name}" if name.startswith("-") else name, "-k", str(record.k)]
    reading: dict[str, Any] = {**facts["options"], "by": None}
    # Results may name no excluded row, so the reader has to bring the list.
    reading["exclude"] = f"@{EXCLUDED_FILE}" if facts["excluded"] else None
    if reading.get("labels"):
        reading["labels"] = PureWindowsPath(reading["labels"]).name  # splits at either kind of slash
    words += _flags(ReadOptions, reading)
    keys = ("lower_is_better", "diversity") if "score" in record.needs else ("objective",)
    words += _flags(Request, _picked(request, *keys))
    if request["shares"] == "weight":  # even with no quota, since --weight may have no other use
        words += ["--shares", "weight"]
    if request["seed"]:
        words += ["--seed", str(request["seed"])]
    text = shlex.join(words)
    return text if printable(whole := text + rules(record)) == whole else None


def rules(record: Result) -> str:
    """The options that hold at every level but the one without a quota."""
    request = record.input["request"]
    words = list(_flags(Request, _picked(request, "apportion")))
    if not isinstance(request["shares"], str):
        for column, targets in request["shares"].items():
            entries = (f"{_group(record, column, label)}={share}" for label, share in targets.items())
            words += ["--shares", ",".join(entries)]
    elif request["shares"] == "equal":
        words += ["--shares", "equal"]
    for rule in _written_rules(request):
        amount = rule["amount"]
        if "/" in amount:  # a percentage that no decimal spells
            seats = Fraction(amount.removesuffix("%")) * record.k / 100
            amount = str(math.ceil(seats) if rule["kind"] == "floor" else math.floor(seats))
        if rule["label"] is not None:
            words += [f"--{rule['kind']}", f"{_group(record, rule['column'], rule['label'])}={amount}"]
        else:
            flag = "--at-least" if rule["kind"] == "floor" else "--at-most"
            words += [flag, f"{rule['column']}:{amount}" if rule["column"] else amount]
    return shlex.join(words)


def ending(record: Result, level: Level) -> str:
    """What follows the `rules`, or for the baseline the `opening`."""
    words = []
    if level.cap is not None:
        words = ["--at-most", str(level.cap)]
    elif is_baseline(record, level):
        words = ["--seats", "0"] if record.groups else []
    elif level.seats is not None:
        words = ["--seats", "free" if record.input["request"]["seats"] == "free" else str(level.seats)]
    if isinstance(level, SelectionRecord) and level.rule_costs is not None:
        words.append("--explain")  # its searches share their finds with the quota's
    return shlex.join([*words, "-o", OUTPUT_FILE])


def is_baseline(record: Result, level: Level) -> bool:
    return level is record.baseline or (isinstance(record, CurveRecord) and level.seats == 0)


def doubt(record: Result, level: Level) -> str:
    """Why the command may give other rows than the level's. Empty if it gives the same."""
    if level.status != "optimal" or (level is record and not record.proven):
        return "The search ended short of a proof, so another run may find other rows."
    if record.roster is None:
        return "The version that made this result broke ties otherwise, so equally good rows may differ."
    if "distance" not in record.needs:
        if isinstance(record, CurveRecord) and level.lottery:
            return "It holds the draw among the tied rows, and may seat others than these. Act on that draw."
        return ""
    if level is record:
        return "With another number of cores, it may pick other rows that are exactly as good."
    return "Where other rows are exactly as good, it may pick those."


def _picked(request: SavedRequest, *keys: str) -> dict[str, Any]:
    return {key: value for key, value in request.items() if key in keys}


def _flags(kind: type, values: dict[str, Any]) -> Iterator[str]:
    for name, option in options_of(kind).items():
        value = values.get(name)
        if value is None or value == option.default:
            continue
        if not option.metavar:
            yield option.flag if value else f"--no-{option.flag.removeprefix('--')}"
        else:
            for item in value if isinstance(value, list) else [value]:
                yield from (option.flag, "tab" if item == "\t" else str(item))


def _group(record: Result, column: str | None, label: str) -> str:
    return f"{column}:{label}" if column and len(record.groups) > 1 else label


def _written_rules(request: SavedRequest) -> Iterator[WrittenRule]:
    if "rules" in request:
        yield from request["rules"]
        return
    for kind, every, named in (
        ("floor", request["at_least"], request["floors"]),
        ("cap", request["at_most"], request["group_caps"]),
    ):
        limits: list[Any] = [(None, None, every)] if every else []
        limits += [(column, *pair) for column, labels in named.items() for pair in labels.items()]
        for column, label, seats in limits:
            rule: Any = {"kind": kind, "column": column, "label": label, "amount": str(seats), "origin": ""}
            yield rule
