"""The order of work: a selection for every level first, then rounds of scouting and proof."""

import math

import numpy as np

from freewidth.arrays import union
from freewidth.curve.ledger import Ledger, LevelGoal
from freewidth.curve.prover import Prover
from freewidth.quota.model import Quota
from freewidth.quota.pick import Ranking, feasible_counts, rows_meeting
from freewidth.solve.crew import Crew, Job
from freewidth.solve.engine import Engine
from freewidth.solve.greedy import pick_greedily
from freewidth.solve.problem import Outcome, Problem

_FIRST_ROUND = 20_000_000
_LONGEST_ROUND = 1_000_000_000
_WAITING_SHARE = 0.3  # of its time, for a level that waits for OPT(0) or whose proof cannot be kept
# Where farthest-first would take more work than this, it is first run on a sample.
QUICK_GREEDY = 300_000_000
_LARGEST_SAMPLE = 100_000
# Unfinished proofs hold memory, so only this many are kept from round to round.
_KEPT_PROVERS, _KEPT_PROVERS_ON_LARGE_POOLS, _LARGE_POOL = 16, 3, 5000


class Campaign:
    def __init__(self, ledger: Ledger, crew: Crew, seed: int) -> None:
        self._ledger, self._problem, self._crew = ledger, ledger.problem, crew
        self._rng = np.random.default_rng(seed)
        self._ranking: Ranking | None = None
        self._spread: set[bytes] = set()
        self.greedy: Outcome | None = None
        self.spare_counts: np.ndarray | None = None  # per cell, for the first level that was seated

    def run(self) -> Job[None]:
        problem, ledger = self._problem, self._ledger
        ledger.tighten(0, problem.scale)
        if not problem.pair_weight:
            yield from self._pick_by_gains()
            return
        engine = _engine_for(problem, self._crew, self._rng)
        sample = max(2 * problem.k, QUICK_GREEDY // (problem.k * problem.space.pair_work))
        if sample < problem.space.size:
            yield from self._greedy_on_sample(min(sample, _LARGEST_SAMPLE))
            yield from self._seat_every_level(engine)
        yield from self._greedy()
        yield from self._seat_every_level(engine)
        yield from self._rounds(engine)
        yield from self._spread_out(self._ledger.values.copy())

    def _best_by_gains(self, level: int) -> np.ndarray | None:
        problem = self._problem
        if self._ranking is None:
            gains = np.zeros(problem.space.size) if problem.gains is None else problem.gains
            self._ranking = Ranking.of(
                problem.membership, problem.k, gains, self._rng.permutation(len(gains))
            )
        rows = self._ranking.best(self._ledger.quotas[level])
        if rows is None:
            self._ledger.tighten(level, -math.inf)
        else:
            self._ledger.offer(rows)
        return rows

    def _pick_by_gains(self) -> Job[None]:
        ledger = self._ledger
        for level in range(len(ledger.quotas)):
            if not ledger.is_closed(level) and (rows := self._best_by_gains(level)) is not None:
                ledger.tighten(level, self._problem.value(rows))
            yield self._problem.valuing_work

    def _greedy(self) -> Job[None]:
        problem = self._problem
        rows = yield from pick_greedily(problem, self._crew)
        assert rows is not None
        self._ledger.offer(rows)
        value = problem.value(np.sort(rows))
        self.greedy = Outcome(np.sort(rows), value, math.inf, problem.tolerance(value, rows))
        if (
            problem.objective == "maxmin"
            and not problem.space.is_matrix
            and problem.k > len(problem.membership.included)
        ):
            # Every row lies this near to one of the first k − 1 picks, so two of any k rows share one.
            radius = float(problem.space.block(rows[-1:], rows[:-1]).min())
            self._ledger.tighten(0, problem.space.across(radius))

    def _greedy_on_sample(self, size: int) -> Job[None]:
        problem, membership = self._problem, self._problem.membership
        sample = union(
            self._rng.integers(problem.space.size, size=size), np.arange(problem.k), membership.included
        )
        self._ledger.offer(sample[(yield from pick_greedily(problem.among(sample), self._crew))])

    def _seat_every_level(self, engine: Engine) -> Job[None]:
        """Give each level a selection or prove that it has none. The last level's suits most others."""
        ledger, problem = self._ledger, self._problem
        start = ledger.rows(0)
        for level in reversed(range(len(ledger.quotas))):
            if ledger.rows(level) is None and not ledger.is_closed(level):
                assert start is not None
                goal = LevelGoal(ledger, level)
                if (counts := feasible_counts(problem.membership, goal.quota, problem.k)) is None:
                    goal.tighten(-math.inf)
                    yield problem.valuing_work
                    continue
                self.spare_counts = counts if self.spare_counts is None else self.spare_counts
                yield from engine.scout(goal, start, self._short_walk(level, start))
                if goal.rows is None and len(problem.membership.columns) == 1:
                    self._best_by_gains(level)
                elif goal.rows is None:  # the best by gains would take a large integer program
                    rows = rows_meeting(problem.membership, goal.quota, problem.k, start, problem.gains)
                    assert rows is not None
                    goal.offer(rows)
                start = goal.rows

    def _short_walk(self, level: int, start: np.ndarray) -> int:
        """Enough work to mend a selection that breaks the level's quota."""
        quota, problem = self._ledger.quotas[level], self._problem
        counts = problem.membership.counts(start)
        breach = int(
            np.maximum(quota.floors - counts, counts - quota.caps).sum(
                where=(counts < quota.floors) | (counts > quota.caps)
            )
        )
        return (30 + 3 * breach) * (min(problem.space.size, 2000 + 8 * problem.k) + 200)

    def _rounds(self, engine: Engine) -> Job[None]:
        """Visit the leading open levels in order, for longer each round. The first is the yardstick."""
        ledger, problem = self._ledger, self._problem
        kept = _KEPT_PROVERS_ON_LARGE_POOLS if problem.space.size > _LARGE_POOL else _KEPT_PROVERS
        provers: dict[int, Prover] = {}
        budget, visited = _FIRST_ROUND, 1
        while leading := ledger.leading_open_levels():
            everyone, before = leading, ledger.values.copy()
            share, visited, start = min(1.0, 3 / max(visited, len(leading))), 0, ledger.rows(0)
            while leading:
                level = leading[0]
                prover = provers.setdefault(level, Prover(problem, engine, LevelGoal(ledger, level)))
                assert start is not None
                walk, part = self._short_walk(level, start), share if level else 1.0
                waiting = level > 0 and not ledger.is_closed(0)
                if waiting or level not in everyone[:kept]:
                    part *= _WAITING_SHARE
                # No proof of a later level gives a verdict while the yardstick is loose.
                work_on = prover.scout if waiting and provers[0].has_wide_gap else prover.advance
                yield from work_on(int(budget * part), start, walk)
                start, visited = ledger.rows(level), visited + 1
                everyone = ledger.leading_open_levels()
                leading = [later for later in everyone if later > level]
                if level not in everyone[:kept]:
                    prover.release()
            for level in provers.keys() - everyone[:kept]:
                provers[level].release()
            budget = min(2 * budget, _LONGEST_ROUND)
            yield from self._spread_out(before)

    def _spread_out(self, earlier_values: np.ndarray) -> Job[None]:
        """Where one pair holds a max-min value down, move the other picks apart. Each is tried once."""
        ledger, problem = self._ledger, self._problem
        if problem.objective != "maxmin":
            return
        from freewidth.solve.maxmin.spreading import spread_out

        sharing: dict[bytes, list[int]] = {}
        for level in np.flatnonzero(ledger.values == earlier_values).tolist():
            if (rows := ledger.rows(level)) is not None and rows.tobytes() not in self._spread:
                sharing.setdefault(rows.tobytes(), []).append(level)
        for key, levels in sharing.items():
            if any(ledger.values[levels] != earlier_values[levels]):
                continue  # an earlier selection, once spread out, was better here too
            quotas, rows = [ledger.quotas[level] for level in levels], np.frombuffer(key, np.int64)
            joint = Quota(
                np.max([quota.floors for quota in quotas], axis=0),
                np.min([quota.caps for quota in quotas], axis=0),
            )
            spread = yield from spread_out(problem, self._crew, joint, rows, float(ledger.values[levels[0]]))
            if spread is not rows:
                ledger.exchange(np.array(levels), spread)
            self._spread |= {key, np.sort(spread).tobytes()}


def _engine_for(problem: Problem, crew: Crew, rng: np.random.Generator) -> Engine:
    if problem.objective == "maxmin":
        from freewidth.solve.maxmin.engine import MaxMin

        return MaxMin(problem, crew, rng)
    from freewidth.solve.maxsum.engine import MaxSum

    return MaxSum(problem, crew, rng)
