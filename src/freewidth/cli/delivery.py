"""Solve, print and save. Destinations are checked first, so that no long solve is lost to a typing slip."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from functools import partial
from typing import Any, TypeVar

from freewidth.cli.progress import solve_progress
from freewidth.cli.streams import is_terminal, say, tell
from freewidth.errors import InputError, Interrupted
from freewidth.files import check_writable
from freewidth.options import ReadOptions
from freewidth.pool.export import ROW_FORMATS, check_target, write_frame, write_rows
from freewidth.report.outputs import EXTENSIONS, extension_of
from freewidth.report.saved import to_json
from freewidth.results import Batch, Curve, Selection

Result = Curve | Selection | Batch
Solved = TypeVar("Solved", bound=Result)

SELECT_EXTENSIONS = tuple(dict.fromkeys((*ROW_FORMATS, *EXTENSIONS)))


def check_outputs(
    outputs: Sequence[str], extensions: Sequence[str], file: str, options: Mapping[str, Any]
) -> None:
    inputs = [file, options["labels"], options.get("quota"), *options["include"], *options["exclude"]]
    for output in outputs:
        extension_of(output, extensions)
        check_target(output, inputs)
        check_writable(output)


def check_decisions(path: str, outputs: Sequence[str], file: str, options: Mapping[str, Any]) -> None:
    check_outputs([path], ROW_FORMATS, file, options)
    if os.path.realpath(path) in map(os.path.realpath, outputs):
        raise InputError(f"--decisions and -o both name {path!r}. Give each a file of its own.")


def solve(job: Callable[..., Solved], noun: str) -> Solved:
    """The job's result, or what was known of it at Ctrl-C."""
    with solve_progress(noun) as progress:
        try:
            return job(progress=progress)
        except Interrupted as stop:
            return stop.result


def deliver(result: Result, as_json: bool, outputs: Sequence[str], write: Callable[[str], None]) -> None:
    """Print the result and write each output. One that fails does not stop the others."""
    faults = []
    actions = [("the report", partial(_print, result, as_json))]
    for name, action in actions + [(output, partial(_write, write, output)) for output in outputs]:
        try:
            action()
        except InputError as fault:
            faults.append(str(fault))
        except Exception as error:  # whatever went wrong here, the solve must reach the other outputs
            faults.append(f"Could not write {name} ({type(error).__name__}: {error}).")
    if result.interrupted:
        for message in faults:
            tell(message)
        raise KeyboardInterrupt
    if faults:
        raise InputError("\n".join(faults))


def write_selection(
    chosen: Selection, file: str, options: Mapping[str, Any], decisions: str | None, output: str
) -> None:
    if extension_of(output, SELECT_EXTENSIONS) not in ROW_FORMATS:
        chosen.save(output)
        return
    if not chosen.rows:
        raise InputError(f"No selection was found in time, so {output} was not written. Raise --time-limit.")
    if output == decisions and chosen.decisions is not None:
        write_frame(chosen.decisions, "Decisions", output)
        return
    reading = {field.name: options[field.name] for field in fields(ReadOptions) if field.name in options}
    reading["group"] = chosen.input["options"].get("group")  # with the columns that the quota named
    needs_distance = chosen.input["options"]["needs_distance"]
    write_rows(file, ReadOptions(**reading, needs_distance=needs_distance), chosen.rows, output)


def _print(result: Result, as_json: bool) -> None:
    if as_json:
        say(to_json(result))
        return
    from freewidth.report.contents import document
    from freewidth.report.terminal import render

    say(render(document(result), colour=is_terminal(sys.stdout)))


def _write(write: Callable[[str], None], output: str) -> None:
    write(output)
    tell(f"Wrote {output}")
