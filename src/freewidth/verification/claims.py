"""Test claims of the form "no selection under these limits is worth more than this"."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from freewidth.verification.enumeration import Enumeration, is_quick
from freewidth.verification.task import Limits, Task

# The integer programs hold a few copies of the whole distance matrix.
MAX_MATRIX_ROWS = 4_000
# The longest wait that every platform's timers accept.
_LONGEST_WAIT_SECONDS = 1e6


@dataclass(frozen=True)
class Claim:
    task: Task
    limits: Limits
    ceiling: float  # -inf claims that no selection meets the limits


@dataclass(frozen=True)
class CheckResult:
    """A claim holds if it was decided by some `route` and has no counterexample."""

    route: str | None = None
    counterexample: np.ndarray | None = None
    obstacle: str | None = None  # why it was not decided


OUT_OF_TIME = CheckResult(obstacle="the time limit ran out")


def check_claims(claims: Sequence[Claim], seconds: float) -> list[CheckResult]:
    """By enumeration where that is quick, then by integer program, in order, until the time is up."""
    deadline = time.monotonic() + seconds
    results, for_program = [OUT_OF_TIME] * len(claims), []
    listed = None
    for place, claim in enumerate(claims):
        task = claim.task
        if not is_quick(task.size, task.k, task.objective.clients()):
            if max(task.size, task.objective.clients()) > MAX_MATRIX_ROWS and task.objective.uses_distances:
                results[place] = CheckResult(
                    obstacle=f"the integer program takes at most {MAX_MATRIX_ROWS:,} rows"
                )
            else:
                for_program.append(place)
        elif time.monotonic() < deadline:
            if listed is None or listed.task is not task:
                listed = Enumeration(task)
            results[place] = CheckResult("enumeration", listed.beating(claim.limits, claim.ceiling))
    answers = check_by_program([claims[place] for place in for_program], deadline - time.monotonic())
    for place, result in zip(for_program, answers, strict=True):
        results[place] = result
    return results


def check_by_program(claims: Sequence[Claim], seconds: float) -> list[CheckResult]:
    """Run the integer programs in a process of their own. HiGHS can overrun its time limit, ignores Ctrl-C
    and prints to standard output; a process can be silenced, and ended at any moment."""
    if not claims or seconds <= 0:
        return [OUT_OF_TIME] * len(claims)
    seconds = min(seconds, _LONGEST_WAIT_SECONDS)
    rest = OUT_OF_TIME
    with tempfile.TemporaryDirectory() as folder:
        answers = Path(folder, "answers")
        answers.touch()
        with suppress(subprocess.TimeoutExpired):
            ended = subprocess.run(
                [sys.executable, "-P", "-m", "freewidth.verification.worker", str(answers), str(seconds)],
                input=pickle.dumps(list(claims)),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, map(str, sys.path)))},
                timeout=seconds,
            )
            last_words = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            rest = CheckResult(obstacle=f"the integer program stopped ({last_words or ended.returncode})")
        # What follows the last line end is an answer that was cut off.
        results = [_result(**json.loads(line)) for line in answers.read_text().split("\n")[:-1]]
    return results + [rest] * (len(claims) - len(results))


def _result(rows: list[int] | None = None, obstacle: str | None = None) -> CheckResult:
    if obstacle is not None:
        return CheckResult(obstacle=obstacle)
    return CheckResult("integer program", None if rows is None else np.array(rows))
