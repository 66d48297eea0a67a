"""Whole commands, from the start of the process to its end."""

import statistics
import tempfile
from pathlib import Path

from benchmarks.session import Session, Table, duration, megabytes
from benchmarks.timing import FREEWIDTH, REPEATS, Usage, run_command

MEMORY_TARGET = 400e6


def run(session: Session) -> None:
    table = Table(
        session,
        "Commands",
        f"Quick commands give the median of {REPEATS} runs after one that fills Numba's cache. "
        "Peak memory is that of the largest process.",
        ["Command", "Time", "Target", "Peak memory", "Target"],
    )
    corpora = session.data / "uci"
    wine = ["measure", corpora / "winequality-red.csv", "-k", 10, "--group", "quality"]
    repeats = 1 if session.quick else REPEATS
    table.add("`--help`", _warm_row, session, ["--help"], repeats, 0.2, None)
    for name, arguments in [("max-min", wine), ("max-sum", [*wine, "--objective", "maxsum"])]:
        table.add(
            f"`measure`, Wine Quality, {name}", _warm_row, session, arguments, repeats, 1.5, MEMORY_TARGET
        )
        if not session.quick:
            table.add(f"`measure`, Wine Quality, {name}, first run", _first_row, session, arguments)
    if not session.quick:
        table.add("`reproduce`", _reproduce_row, session, corpora)


def _warm_row(
    session: Session, arguments: list[object], repeats: int, seconds: float, memory: float | None
) -> list[str]:
    runs = [run_command([FREEWIDTH, *arguments]) for _ in range(1 + repeats)]
    return _cells(session, runs[1:], seconds, memory)


def _first_row(session: Session, arguments: list[object]) -> list[str]:
    with tempfile.TemporaryDirectory() as empty:
        usage = run_command([FREEWIDTH, *arguments], {"NUMBA_CACHE_DIR": empty})
        if not any(Path(empty).iterdir()):
            raise RuntimeError("nothing was compiled into the empty cache, so this was no first run")
    return _cells(session, [usage], 20, None)


def _reproduce_row(session: Session, corpora: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as out:
        return _warm_row(session, ["reproduce", "--out", out, "--corpora", corpora], 1, 20, None)


def _cells(session: Session, runs: list[Usage], seconds: float, memory: float | None) -> list[str]:
    median, peak = statistics.median(run.seconds for run in runs), max(run.peak_bytes for run in runs)
    return [
        duration(median),
        session.judge(duration(seconds), median <= seconds),
        megabytes(peak),
        "" if memory is None else session.judge(megabytes(memory), peak <= memory),
    ]
