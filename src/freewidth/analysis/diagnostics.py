"""The study's measures on one pool."""

from collections.abc import Callable, Sequence
from math import log
from statistics import linear_regression

import numpy as np

from freewidth.analysis.swap_search import swap_until_stuck
from freewidth.kernels.workers import Workers, finish
from freewidth.pool.model import Pool
from freewidth.quota.model import Quota
from freewidth.records import CurveRecord, Diagnostics, Heuristics, Level
from freewidth.search.baseline import Baseline
from freewidth.search.objective import Objective, Outcome
from freewidth.verification.enumeration import Enumeration, is_quick
from freewidth.verification.objectives import task_of

ALIGNMENT_ROWS = 2_000
LEVELS_FOR_EXPONENT = 3
# Local search holds k distances for every row, and passes over them about k times at each level.
MAX_BASELINE_DISTANCES = 20_000_000
MAX_BASELINE_STEPS = 2_000_000_000


def diagnose(
    pool: Pool,
    objective: Objective,
    solved: Sequence[tuple[Quota, Outcome]],
    shown: Callable[[float], float | None],
    record: CurveRecord,
) -> Diagnostics:
    sample = (
        _sample(pool.size, record.input["request"]["seed"])
        if "distance" in record.needs
        else np.empty(0, np.int64)
    )
    heuristics = _Heuristics(objective, shown, len(record.levels), pool.everyone.size)
    found: Diagnostics = {
        "cost_exponent": cost_exponent(record),
        "alignment": _alignment(pool, objective, sample),
        "alignment_rows": len(sample),
        "optima": _optima(pool, objective, record),
        "greedy_gap": record.greedy.shortfall if record.greedy else None,
        "local_search_gap": heuristics.at(record.baseline, *solved[0])["local_search_gap"],
        "levels": [
            heuristics.at(level, *pair)
            for level, pair in zip(record.levels, solved[-len(record.levels) :], strict=True)
        ],
        "notes": [],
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
            "distance" not in record.needs
        ),
        "Greedy and local search were not run at each level: they would take too long on this pool.": (
            "distance" in record.needs and not heuristics.can_run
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
    return linear_regression([x for x, _ in points], [y for _, y in points]).slope


def _sample(size: int, seed: int) -> np.ndarray:
    if size <= ALIGNMENT_ROWS:
        return np.arange(size)
    return np.random.default_rng(seed).choice(size, ALIGNMENT_ROWS, replace=False)


def _alignment(pool: Pool, objective: Objective, sample: np.ndarray) -> dict[str, float | None]:
    ratios: dict[str, float | None] = dict.fromkeys(grouping.name for grouping in pool.groupings)
    if not len(sample):
        return ratios
    distances = objective.space.block(sample, sample)
    for grouping in pool.groupings:
        together = grouping.codes[sample, None] == grouping.codes[sample]
        between = distances[~together]
        np.fill_diagonal(together, False)
        if together.any() and between.any():
            ratios[grouping.name] = float(distances[together].mean() / between.mean())
    return ratios


def _optima(pool: Pool, objective: Objective, record: CurveRecord) -> int | None:
    if not is_quick(pool.size, objective.k, pool.everyone.size * objective.is_negated):
        return None
    listed = Enumeration(task_of(record, pool))
    best, rows = listed.best(listed.task.no_limits)
    return int(np.count_nonzero(listed.values >= best - 2 * objective.tolerance(best, rows)))


class _Heuristics:
    """Greedy, and local search from its selection, under the quota of any level."""

    def __init__(
        self, objective: Objective, shown: Callable[[float], float | None], level_count: int, pool_size: int
    ) -> None:
        self._objective, self._shown = objective, shown
        distances = objective.space.size * objective.k
        steps = distances * (objective.k + objective.space.pair_work / 5) * level_count
        if objective.is_negated:  # every trial swap reads a distance for each row that is served
            steps *= pool_size
        affordable = distances <= MAX_BASELINE_DISTANCES and steps <= MAX_BASELINE_STEPS
        self._unrestricted = finish(objective.greedy(Workers(1))) if affordable else None
        self.can_run = self._unrestricted is not None

    def at(self, level: Level, quota: Quota, best: Outcome) -> Heuristics:
        objective, greedy = self._objective, self._unrestricted
        found = Heuristics(
            seats=level.seats,
            cap=level.cap,
            greedy=None,
            greedy_gap=None,
            local_search=None,
            local_search_gap=None,
        )
        if greedy is None or best.rows is None:
            return found
        # A quota that greedy meets anyway never makes it pass over a row.
        if not quota.admits(objective.membership.counts(greedy)):
            greedy = finish(objective.greedy(Workers(1), quota))
        assert greedy is not None, "the level has a selection, so its quota can be met"
        baseline = Baseline(best.value, best.value, best.tolerance, objective.is_negated)

        def value_and_gap(rows: np.ndarray) -> tuple[float | None, float | None]:
            value = objective.value(rows)
            return self._shown(value), baseline.cost(
                Outcome(rows, value, value, objective.tolerance(value, rows))
            )

        found["greedy"], found["greedy_gap"] = value_and_gap(np.sort(greedy))
        found["local_search"], found["local_search_gap"] = value_and_gap(
            swap_until_stuck(objective, quota, greedy)
        )
        return found
