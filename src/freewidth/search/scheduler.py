"""The order of work: a selection for every level first, then rounds of local search and proof."""

import math

import numpy as np

from freewidth.deadline import NEVER, Deadline
from freewidth.kernels.workers import Job, Workers, counted
from freewidth.quota.model import Quota
from freewidth.quota.pick import Ranking, feasible_counts, rows_meeting
from freewidth.search.level_bounds import LevelBounds, LevelView
from freewidth.search.level_search import LevelSearch, refute
from freewidth.search.objective import Outcome
from freewidth.search.tuning import DEFAULT_TUNING, SearchTuning
from freewidth.search.verdict_search import VerdictSearch


class Scheduler:
    def __init__(
        self,
        known: LevelBounds,
        workers: Workers,
        seed: int,
        deadline: Deadline = NEVER,
        tuning: SearchTuning = DEFAULT_TUNING,
    ) -> None:
        self._known, self._objective, self._workers = known, known.objective, workers
        self._deadline, self._tuning, self._rng = deadline, tuning, np.random.default_rng(seed)
        self._engine = self._objective.engine(workers, self._rng, deadline)
        self._ranking: Ranking | None = None
        self._ties_broken: set[bytes] = set()
        self.greedy: Outcome | None = None
        self.spare_counts: np.ndarray | None = None  # per cell, for the first level that was seated

    def run(self) -> Job[None]:
        objective, known = self._objective, self._known
        known.update_bound(0, objective.first_bound)
        rows = yield from objective.quick_start(self._workers, self._rng, self._tuning.quick_start)
        if rows is not None:
            known.add_solution(rows)
            yield from self._seat_every_level()
        rows = yield from objective.greedy(self._workers)
        if rows is not None:
            known.add_solution(rows)
            value = objective.value(np.sort(rows))
            self.greedy = Outcome(np.sort(rows), value, math.inf, objective.tolerance(value, rows))
            known.update_bound(0, objective.bound_from_greedy(rows))
        elif known.rows(0) is None:
            yield from self._solve_in_order()
            return
        yield from self._seat_every_level()
        yield from self._rounds()
        yield from self._break_ties(known.values.copy())

    def _solve_in_order(self) -> Job[None]:
        for index in range(len(self._known.quotas)):
            if not self._known.is_closed(index):
                yield from refute(self._engine, LevelView(self._known, index), -math.inf)
            yield self._objective.valuing_work

    def _seat_every_level(self) -> Job[None]:
        """Give each level a selection or prove that it has none. The last level's suits most others."""
        known, objective = self._known, self._objective
        start = known.rows(0)
        for index in reversed(range(len(known.quotas))):
            if known.rows(index) is None and not known.is_closed(index):
                assert start is not None
                level = LevelView(known, index)
                counts = feasible_counts(
                    objective.membership, level.quota, objective.k, deadline=self._deadline
                )
                if counts is None:
                    level.update_bound(-math.inf)
                    yield objective.valuing_work
                    continue
                self.spare_counts = counts if self.spare_counts is None else self.spare_counts
                yield from self._engine.improve(level, start, self._short_walk(level.quota, start))
                if level.rows is None:
                    level.add_solution(self._any_selection(level.quota, start))
                start = level.rows

    def _any_selection(self, quota: Quota, near: np.ndarray) -> np.ndarray:
        membership, k, merits = self._objective.membership, self._objective.k, self._objective.merits
        if len(membership.columns) > 1:  # the best by merit would take an integer program
            rows = rows_meeting(membership, quota, k, near, merits, self._deadline)
        else:
            if self._ranking is None:
                merits = np.zeros(len(membership.cell_of)) if merits is None else merits
                self._ranking = Ranking.of(membership, k, merits, self._objective.tie_order(self._rng))
            rows = self._ranking.best(quota)
        assert rows is not None, "the quota was shown to be feasible"
        return rows

    def _short_walk(self, quota: Quota, start: np.ndarray) -> int:
        """Enough work to mend a selection that breaks a quota."""
        objective = self._objective
        counts = objective.membership.counts(start)
        breach = int(np.maximum(quota.floors - counts, counts - quota.caps).clip(min=0).sum())
        return (30 + 3 * breach) * (min(objective.space.size, 2000 + 8 * objective.k) + 200)

    def _rounds(self) -> Job[None]:
        """Visit the leading open levels in order, for longer each round. The first is the baseline."""
        known, objective, tuning = self._known, self._objective, self._tuning
        is_large = objective.space.size > tuning.large_pool
        kept = tuning.kept_proofs_on_large_pools if is_large else tuning.kept_proofs
        least_probe = tuning.least_probe_on_large_pools if is_large else 0
        searches: dict[int, LevelSearch] = {}
        verdicts = VerdictSearch(known, self._engine, kept)
        budget, visited, deciding, tie_credit = tuning.first_round, 1, False, 0.0
        while leading := known.leading_open_levels():
            everyone, before = leading, known.values.copy()
            share, visited, start = min(1.0, 3 / max(visited, len(leading))), 0, known.rows(0)
            # The first round closes every level of a small pool, and needs no proofs aimed at verdicts.
            verdicts_due = budget > tuning.first_round
            while leading:
                index = leading[0]
                if index and verdicts_due:
                    weight = min(tuning.verdict_share, len(known.quotas) - 1)
                    deciding, verdicts_due = (yield from verdicts.advance(weight * budget)), False
                    everyone = known.leading_open_levels()
                    leading = [later for later in everyone if later]
                    continue
                if index not in searches:
                    searches[index] = LevelSearch(
                        objective, self._engine, LevelView(known, index), tuning.probe_after, least_probe
                    )
                assert start is not None
                search, part = searches[index], share if index else 1.0
                waiting = index > 0 and 0 in everyone
                if waiting or deciding or index not in everyone[:kept]:
                    part *= tuning.waiting_share / (3 if waiting and searches[0].forecast else 1)
                # On a large pool a proof is slow to start, and all is lost if it is not kept.
                no_proof = (
                    self._is_no_use_yet(index, searches[0])
                    if waiting
                    else is_large and deciding and index > 0
                )
                work_on = search.improve if no_proof else search.advance
                yield from work_on(int(budget * part), start, self._short_walk(known.quotas[index], start))
                (known.too_large.add if search.is_given_up else known.too_large.discard)(index)
                start, visited = known.rows(index), visited + 1
                everyone = known.leading_open_levels()
                leading = [later for later in everyone if later > index]
                if index not in everyone[:kept]:
                    search.release()
            for index in searches.keys() - everyone[:kept]:
                searches[index].release()
            tie_credit = yield from self._break_ties(before, tie_credit)
            tie_credit, budget = tie_credit + budget // 4, min(2 * budget, tuning.longest_round)

    def _is_no_use_yet(self, index: int, baseline: LevelSearch) -> bool:
        """Whether a level's proof would be about as hard as the open baseline's, and tell no more."""
        values, bound = self._known.values, self._known.bounds[0]
        return baseline.is_doubtful or bool(values[0] - values[index] < bound - values[0])

    def _break_ties(self, earlier_values: np.ndarray, credit: float = math.inf) -> Job[float]:
        """Let the objective refine, once, each selection whose levels have gained nothing since then.

        No refinement is begun once the credit of work is spent. Returns what is left of it, or overdrawn.
        """
        known = self._known
        sharing: dict[bytes, list[int]] = {}
        for index in np.flatnonzero(known.values == earlier_values).tolist():
            if (rows := known.rows(index)) is not None and rows.tobytes() not in self._ties_broken:
                sharing.setdefault(rows.tobytes(), []).append(index)
        last = len(known.quotas) - 1
        for key, levels in sorted(sharing.items(), key=lambda item: item[1][0] > 0 and item[1][-1] < last):
            if credit <= 0:
                break
            if any(known.values[levels] != earlier_values[levels]):
                continue  # an earlier selection, once refined, was better here too
            rows, value = np.frombuffer(key, np.int64), float(known.values[levels[0]])
            refining = self._objective.break_ties(self._workers, known.joint_quota(levels), rows, value)
            refined, work = yield from counted(refining)
            credit -= work
            if refined is not rows:
                known.exchange(np.array(levels), refined)
            self._ties_broken |= {key, np.sort(refined).tobytes()}
        return credit
