"""Every feature through Python and the command line, at three sizes."""

import json
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import freewidth as fw
from benchmarks import sweep_features
from benchmarks.session import Disagreement, Session, Table, duration, figure, megabytes
from benchmarks.sweep_features import Feature
from benchmarks.sweep_inputs import Inputs
from benchmarks.timing import FREEWIDTH, Usage, once, run_command

K = 10
SIZES = (100, 10_000, 1_000_000)
FLAGS = {"floors": "--floor", "caps": "--cap"}


@dataclass(frozen=True)
class PythonRun:
    result: Any
    seconds: float
    search_seconds: float

    @property
    def outside_seconds(self) -> float:
        return self.seconds - self.search_seconds


def run(session: Session) -> None:
    sizes = SIZES[:1] if session.quick else SIZES
    limit = session.our_seconds(0.2, 1)
    table = Table(
        session,
        "Every feature",
        f"k={K} with a time limit of {figure(limit)} s, from a Parquet file unless said. Brackets hold the "
        "time outside the search: the call's, less that of its last progress report. Growth is that time's "
        "over the last step in size, where 100× is linear. Without `--full`, a command runs at the middle "
        "size, and at the largest only if it tests an input or the rows written. Peak memory is the "
        "largest command's.",
        [
            "Feature",
            *[f"Python, {rows:,}" for rows in sizes],
            "Growth",
            *[f"Command, {rows:,}" for rows in sizes],
            "Peak memory",
        ],
    )
    with tempfile.TemporaryDirectory() as folder:
        inputs = [Inputs(rows, Path(folder, str(rows))) for rows in sizes]
        for feature in sweep_features.ALL:
            table.add(feature.name, _row, session, feature, inputs, limit)


def _row(session: Session, feature: Feature, every_size: list[Inputs], limit: float) -> list[str]:
    calls: dict[int, PythonRun] = {}
    commands: dict[int, Usage] = {}
    for inputs in every_size:
        largest = inputs.rows == SIZES[-1]
        if inputs.rows > (feature.most_rows or inputs.rows) or (
            largest and feature.slow_input and not session.full
        ):
            continue
        if feature.in_python:
            if not largest:
                _in_python(feature, inputs, limit)  # loads the kernels and libraries
            calls[inputs.rows] = _in_python(feature, inputs, limit)
        by_default = inputs.rows == SIZES[1] or (
            largest and (feature in sweep_features.FORMATS or not feature.in_python)
        )
        if feature.on_command_line and (session.full or session.quick or by_default):
            commands[inputs.rows] = _as_command(feature, inputs, limit)
            if inputs.rows in calls:
                _check_same(calls[inputs.rows].result.to_dict(), json.loads(commands[inputs.rows].stdout))
    middle, large = calls.get(SIZES[1]), calls.get(SIZES[2])
    return [
        *[
            f"{duration(call.seconds)} ({duration(call.outside_seconds)})"
            if (call := calls.get(inputs.rows))
            else ""
            for inputs in every_size
        ],
        f"{figure(large.outside_seconds / middle.outside_seconds)}×" if middle and large else "",
        *[duration(usage.seconds) if (usage := commands.get(inputs.rows)) else "" for inputs in every_size],
        megabytes(commands[max(commands)].peak_bytes) if commands else "",
    ]


def _options(feature: Feature, inputs: Inputs, limit: float) -> dict[str, Any]:
    labels = {"labels": inputs.get("labels.csv")} if feature.source.endswith(".npy") else {}
    return {**feature.options, **labels, "time_limit": limit}


def _in_python(feature: Feature, inputs: Inputs, limit: float) -> PythonRun:
    reports = [0.0]
    solve = partial(
        getattr(fw, feature.verb),
        inputs.get(feature.source),
        K,
        progress=lambda progress: reports.append(progress.seconds),
        **_options(feature, inputs, limit),
    )
    result, seconds = once(solve)
    if feature.output:
        seconds += once(partial(result.save, inputs.folder / f"out.{feature.output}"))[1]
    return PythonRun(result, seconds, reports[-1])


def _as_command(feature: Feature, inputs: Inputs, limit: float) -> Usage:
    source = inputs.get(feature.source)
    command = [FREEWIDTH, feature.verb, "-" if feature.piped else source, "-k", K, "--json"]
    for keyword, given in _options(feature, inputs, limit).items():
        flag = FLAGS.get(keyword, "--" + keyword.replace("_", "-"))
        for value in given if isinstance(given, list) else [given]:
            command += [flag] if value is True else [flag, value]
    if feature.output:
        command += ["-o", inputs.folder / f"out.{feature.output}"]
    return run_command(command, stdin=source if feature.piped else None)


def _check_same(called: dict[str, Any], printed: dict[str, Any]) -> None:
    if called.get("proven") and printed.get("proven"):
        ours, theirs = (
            [level["value"] for level in each.get("levels", [each])] for each in (called, printed)
        )
        if ours != theirs:
            raise Disagreement(f"Python gave {ours} and the command {theirs}")
