"""Run benchmark suites and print their Markdown tables row by row."""

import argparse
import importlib
import os
import sys
from pathlib import Path

from benchmarks.hardware import describe_machine
from benchmarks.session import Session

SUITES = (
    "exact",
    "large",
    "published",
    "jobs",
    "kmedoids",
    "kcenter",
    "draw",
    "heuristics",
    "scaling",
    "columns",
    "command",
    "bulk",
    "reading",
    "sweep",
)
PUBLIC_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="Exit status 1 means that a row failed or two solvers disagree. A missed target does not.",
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} (default: all)")
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--quick", action="store_true", help="small pools and short limits; judges no target")
    size.add_argument("--full", action="store_true", help="every row, each with all the time of its target")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the rows whose name holds TEXT")
    parser.add_argument("--peer-cap", type=float, metavar="S", help="seconds for a peer on one row")
    parser.add_argument("--time-limit", type=float, metavar="S", help="seconds for freewidth on one row")
    parser.add_argument("--data", type=Path, default=PUBLIC_DATA, metavar="DIR", help="the public data sets")
    options = vars(parser.parse_args(arguments))
    suites = options.pop("suites") or SUITES
    if unknown := [suite for suite in suites if suite not in SUITES]:
        parser.error(f"no suite is called {unknown[0]!r}; choose from {', '.join(SUITES)}")

    session = Session(**options)
    print(describe_machine(), flush=True)
    for suite in suites:
        with session.guard(suite):
            importlib.import_module(f"benchmarks.suites.{suite}").run(session)
    if session.faults:
        print(f"\nFailed: {'; '.join(session.faults)}")
    return 1 if session.faults else 0


if __name__ == "__main__":
    # HiGHS prints from C whatever its settings. Only Python's output may reach the tables.
    sys.stdout = os.fdopen(os.dup(1), "w", buffering=1, encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.exit(main())
