"""The study's measures on one pool."""

from math import log
from typing import Any

import numpy as np

from freewidth.curve.goal import Goal
from freewidth.curve.records import CurveRecord, Level
from freewidth.curve.request import Request
from freewidth.curve.verdicts import Yardstick
from freewidth.diagnose.local_search import swap_until_stuck
from freewidth.diagnose.statistics import line
from freewidth.pool.model import Pool
from freewidth.quota.model import Quota
from freewidth.solve.greedy import farthest_first
from freewidth.solve.problem import Outcome
from freewidth.verification.enumeration import Enumeration, is_quick
from freewidth.verification.task import Task

ALIGNMENT_ROWS = 2_000
LEVELS_FOR_EXPONENT = 3
# Local search holds k distances for every row, and passes over them about k times at each level.
MAX_BASELINE_DISTANCES = 20_000_000
MAX_BASELINE_STEPS = 2_000_000_000


def diagnose(pool: Pool, request: Request, record: CurveRecord) -> dict[str, Any]:
    """The measures, each None where it cannot be had.

    - `cost_exponent`: the slope of log cost on log(M − M*), over three or more proven levels above M*.
    - `alignment`: for each group column, mean distance within groups over mean distance between them;
      `alignment_rows`: how many rows that is taken over.
    - `optima`: how many selections are optimal without a quota.
    - `greedy_gap`, `local_search_gap`: the heuristics' shortfall without a quota.
    - `levels`: for each level, `seats`, `cap`, the values `greedy` and `local_search` under its quota, and
      `greedy_gap` and `local_search_gap` against its best value.
    - `notes`: sentences on what was sampled or left out.
    """
    seed = record.input["request"]["seed"]
    goal = Goal.of(pool, request, seed)
    sample = _sample(pool.size, seed) if request.needs_distance else np.empty(0, np.int64)
    heuristics = _Heuristics(goal, len(record.levels))
    unrestricted = heuristics.at(record.baseline)
    found = {
        "cost_exponent": cost_exponent(record),
        "alignment": _alignment(goal, sample),
        "alignment_rows": len(sample),
        "optima": _optima(goal),
        "greedy_gap": record.greedy.shortfall if record.greedy else None,
        "local_search_gap": unrestricted["local_search_gap"],
        "levels": [
            {"seats": level.seats, "cap": level.cap} | heuristics.at(level) for level in record.levels
        ],
    }
    notes = {
        f"Alignment is estimated from a random sample of {len(sample):,} of the {pool.size:,} rows.": (
            0 < len(sample) < pool.size
        ),
        "The cost exponent needs a settled M* and three or more proven levels above it.": (
            found["cost_exponent"] is None
        ),
        "Optima were not counted: there are too many selections to list.": found["optima"] is None,
        "Alignment, greedy and local search need distances, and a score alone has none.": (
            not request.needs_distance
        ),
        "Greedy and local search were not run at each level: they would take too long on this pool.": (
            request.needs_distance and not heuristics.can_run
        ),
        "Gaps are taken against the best values found, so on unproven levels they may be larger.": (
            not record.proven
        ),
    }
    return found | {"notes": [note for note, applies in notes.items() if applies]}


def cost_exponent(record: CurveRecord) -> float | None:
    if record.free_seats is None or not record.proven:
        return None
    above = record.levels[record.free_seats + 1 :]
    points = [(log(extra), log(level.cost)) for extra, level in enumerate(above, 1) if level.cost]
    if len(points) < LEVELS_FOR_EXPONENT:
        return None
    return line([x for x, _ in points], [y for _, y in points])[0]


def _sample(size: int, seed: int) -> np.ndarray:
    if size <= ALIGNMENT_ROWS:
        return np.arange(size)
    return np.random.default_rng(seed).choice(size, ALIGNMENT_ROWS, replace=False)


def _alignment(goal: Goal, sample: np.ndarray) -> dict[str, float | None]:
    ratios: dict[str, float | None] = dict.fromkeys(grouping.name for grouping in goal.pool.groupings)
    if not len(sample):
        return ratios
    distances = goal.problem.space.block(sample, sample)
    for grouping in goal.pool.groupings:
        together = grouping.codes[sample, None] == grouping.codes[sample]
        between = distances[~together]
        np.fill_diagonal(together, False)
        if together.any() and between.any():
            ratios[grouping.name] = float(distances[together].mean() / between.mean())
    return ratios


def _optima(goal: Goal) -> int | None:
    pool, problem = goal.pool, goal.problem
    if not is_quick(pool.size, problem.k):
        return None
    task = Task.of(pool, problem.k, problem.objective == "maxmin", problem.gains, problem.pair_weight)
    listed = Enumeration(task)
    values, (best, rows) = listed.values, listed.best(task.no_limits)
    return int(np.count_nonzero(values >= best - 2 * problem.tolerance(best, rows)))


class _Heuristics:
    """Greedy, and local search from its selection, under the quota of any level."""

    def __init__(self, goal: Goal, level_count: int) -> None:
        self._goal = goal
        distances = goal.pool.size * goal.problem.k
        steps = distances * (goal.problem.k + goal.problem.space.pair_work / 5) * level_count
        self.can_run = (
            goal.problem.pair_weight > 0
            and distances <= MAX_BASELINE_DISTANCES
            and steps <= MAX_BASELINE_STEPS
        )
        self._unrestricted = farthest_first(goal.problem) if self.can_run else None

    def at(self, level: Level) -> dict[str, float | None]:
        problem = self._goal.problem
        found: dict[str, float | None] = dict.fromkeys(
            ("greedy", "greedy_gap", "local_search", "local_search_gap")
        )
        if self._unrestricted is None or level.value is None:
            return found
        quota = self._quota(level)
        # A quota that greedy meets anyway never makes it pass over a row.
        meets = quota.admits(problem.membership.counts(self._unrestricted))
        greedy = self._unrestricted if meets else farthest_first(problem, quota)
        assert greedy is not None, "the level has a selection, so its quota can be met"
        best = Yardstick(level.value, level.value, problem.tolerance(level.value))
        for name, rows in (("greedy", greedy), ("local_search", swap_until_stuck(problem, quota, greedy))):
            value = problem.value(rows)
            found_by = Outcome(rows, value, value, problem.tolerance(value, rows))
            found |= {name: self._goal.shown(value), f"{name}_gap": best.cost(found_by)}
        return found

    def _quota(self, level: Level) -> Quota:
        groups = [
            (grouping.name, label) for grouping in self._goal.pool.groupings for label in grouping.labels
        ]
        floors = [level.floors[column][label] for column, label in groups]
        caps = [level.caps.get(column, {}).get(label, self._goal.problem.k) for column, label in groups]
        return Quota(np.array(floors, np.int64), np.array(caps, np.int64))
