"""Stopwatches for a call, for a command, and for a call in a process of its own."""

import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")
HERE = Path(__file__).resolve().parent
FREEWIDTH = Path(sys.executable).with_name("freewidth")
REPEATS = 5
REPEAT_SECONDS = 2.0


def once(call: Callable[[], Result]) -> tuple[Result, float]:
    start = time.perf_counter()
    result = call()
    return result, time.perf_counter() - start


def timed(call: Callable[[], Result]) -> tuple[Result, float]:
    """The last result and the median seconds. A quick call is repeated and a slow one is not."""
    runs: list[float] = []
    while len(runs) < REPEATS and sum(runs) < REPEAT_SECONDS:
        result, seconds = once(call)
        runs.append(seconds)
    return result, statistics.median(runs)


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_bytes: int  # of the largest single process
    stdout: str
    stderr: str


def run_command(
    command: Sequence[object], environment: Mapping[str, str] | None = None, stdin: Path | None = None
) -> Usage:
    with tempfile.TemporaryDirectory() as folder, open(stdin or os.devnull, "rb") as source:
        report = Path(folder, "usage")
        done = subprocess.run(
            [sys.executable, "-I", "-S", HERE / "launcher.py", report, *map(str, command)],
            stdin=source,
            capture_output=True,
            text=True,
            cwd=HERE.parent,
            env={**os.environ, **(environment or {})},
        )
        if done.returncode:
            raise RuntimeError(f"{command} ended with status {done.returncode}:\n{done.stderr[-2000:]}")
        seconds, peak = report.read_text().split()
    return Usage(float(seconds), int(peak), done.stdout, done.stderr)


def isolated(function: Callable[..., Result], *arguments: Any) -> tuple[Result, int]:
    """The result of a call in a new process, and that process's peak bytes."""
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "call")
        exchange.write_bytes(pickle.dumps((function, arguments)))
        usage = run_command([sys.executable, "-m", "benchmarks.timing", exchange])
        return pickle.loads(exchange.read_bytes()), usage.peak_bytes


def _answer(exchange: Path) -> None:
    function, arguments = pickle.loads(exchange.read_bytes())
    exchange.write_bytes(pickle.dumps(function(*arguments)))


if __name__ == "__main__":
    _answer(Path(sys.argv[1]))
