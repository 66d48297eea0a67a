"""The process in which `claims.check_by_program` runs the integer programs."""

import faulthandler
import json
import pickle
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from freewidth.verification.claims import Claim
from freewidth.verification.program import UndecidedError

_ORPHAN_GRACE_SECONDS = 5


def answers(claims: Iterable[Claim]) -> Iterator[dict[str, Any]]:
    """For each claim, the `rows` that refute it (None if it holds), or the `obstacle` to an answer."""
    task, distances = None, np.empty((0, 0))
    for claim in claims:
        if claim.task is not task and claim.task.objective.uses_distances:
            task, distances = claim.task, claim.task.distances(np.arange(claim.task.size))
        try:
            rows = claim.task.objective.beat(claim.task, distances, claim.limits, claim.ceiling)
        except UndecidedError as error:
            yield {"obstacle": f"HiGHS gave no answer ({error})"}
        else:
            yield {"rows": None if rows is None else rows.tolist()}


def main(answer_file: str, seconds: str) -> None:
    # The parent ends this process on time. This watchdog is for when the parent itself was killed.
    faulthandler.dump_traceback_later(float(seconds) + _ORPHAN_GRACE_SECONDS, exit=True)
    with open(answer_file, "w") as file:
        for answer in answers(pickle.load(sys.stdin.buffer)):
            print(json.dumps(answer), file=file, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
