"""One pool solved under several quotas, read out as the parts of a record."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from freewidth import __version__
from freewidth.curve import notes
from freewidth.curve.goal import Goal
from freewidth.curve.lottery import Ties
from freewidth.curve.picture import far_outliers
from freewidth.curve.records import Greedy, Level, Verdict
from freewidth.curve.schedule import Effort, solve_levels
from freewidth.curve.spread import feature_shares
from freewidth.curve.verdicts import Yardstick, status_of
from freewidth.quota.allowance import countdown
from freewidth.quota.explain import explain
from freewidth.quota.model import Quota
from freewidth.quota.pick import rule_nothing_out
from freewidth.quota.scheme import Scheme

# A collision between columns takes integer programs to explain, and a curve may have a thousand of them.
THOROUGH_REASONS = 5
SECONDS_FOR_REASONS = 0.5  # beyond the time limit


class Survey:
    """Solves on creation. Quota 0 must be the unrestricted one."""

    def __init__(self, goal: Goal, scheme: Scheme, quotas: Sequence[Quota], effort: Effort) -> None:
        self.goal, self.scheme, self.quotas, self.seed = goal, scheme, quotas, effort.seed
        self._seconds_left = countdown(effort.time_limit + SECONDS_FOR_REASONS)
        self.solved = solve_levels(goal.problem, quotas, effort)
        self.outcomes = list(self.solved.outcomes)
        self.vacuous = rule_nothing_out(scheme.membership, quotas, scheme.k)
        for index in np.flatnonzero(self.vacuous):
            self.outcomes[index] = self.outcomes[0]
        best = self.outcomes[0]
        self.yardstick = Yardstick(best.value, best.bound, best.tolerance)
        self._descriptions: dict[bytes, dict[str, Any]] = {}
        self._explained = 0

    def verdict(self, index: int) -> Verdict:
        return "free" if self.vacuous[index] else self.yardstick.verdict(self.outcomes[index])

    def last_free(self) -> int:
        return max(index for index in range(len(self.quotas)) if self.verdict(index) == "free")

    def adopt_as_baseline(self, index: int) -> None:
        """If this quota's selection is as good as the baseline's, make it the baseline's too."""
        best, outcome = self.outcomes[0], self.outcomes[index]
        if self.yardstick.matched_by(outcome):
            self.outcomes[0] = replace(best, rows=outcome.rows)

    def level(self, index: int, *, seats: int | None = None, cap: int | None = None) -> Level:
        quota, outcome, verdict = self.quotas[index], self.outcomes[index], self.verdict(index)
        goal, names, k, free = self.goal, self.scheme.names, self.scheme.k, verdict == "free"
        selection, caps = self._describe(outcome.rows), quota.caps.tolist()
        score, value = selection.get("score"), goal.shown(outcome.value)
        return Level(
            seats=seats,
            cap=cap,
            floors=names.per_group(quota.floors),
            caps=names.of_some(pair for pair in enumerate(caps) if pair[1] < k) if min(caps) < k else {},
            status=status_of(outcome),
            verdict=verdict,
            value=value,
            bound=value if outcome.bound == outcome.value else goal.shown(outcome.bound),
            cost=0.0 if free else self.yardstick.cost(outcome),
            cost_range=(0.0, 0.0) if free else self.yardstick.cost_range(outcome),
            reason=self._reason(quota) if verdict == "infeasible" else None,
            score_loss=None if score is None else self._score_loss(score, free),
            lottery=None if score is None or outcome.rows is None else self._ties.drawn(outcome.rows, quota),
            **selection,
        )

    def header(self, recommended: int, remarks: Sequence[str]) -> dict[str, Any]:
        """A record's header, but for `baseline` and `proven`. It describes the selection of one quota."""
        goal, scheme = self.goal, self.scheme
        pool, request, rows = goal.pool, goal.request, self.outcomes[recommended].rows
        asked = (
            vars(request) | scheme.stated() | {"caps": request.caps and [*request.caps], "seed": self.seed}
        )
        asked["included_pairs"] = False  # max-min leaves out the pairs of two included rows
        header = {
            "version": __version__,
            "k": request.k,
            "objective": request.objective,
            "input": {**pool.provenance, "request": asked, **({"blend": goal.blend} if goal.blend else {})},
            "groups": scheme.names.per_group(scheme.membership.set_sizes),
            "interrupted": self.solved.interrupted,
            "greedy": self._greedy(),
            "notes": (*notes.on_baseline(goal, self.yardstick), *remarks, *notes.on_groups(scheme)),
        }
        if request.needs_distance and rows is not None:
            header["feature_shares"] = feature_shares(pool, goal.problem.space, rows)
            header["outliers"] = self._positions(far_outliers(pool, goal.problem.space, rows))
        return header

    @cached_property
    def _selected(self) -> np.ndarray:
        """Every row that some selection holds."""
        outcomes = [*self.outcomes, *([self.solved.greedy] if self.solved.greedy else [])]
        selections = {id(outcome.rows): outcome.rows for outcome in outcomes if outcome.rows is not None}
        return np.unique(np.concatenate([np.empty(0, np.int64), *selections.values()]))

    @cached_property
    def _as_given(self) -> tuple[np.ndarray, np.ndarray]:
        """Each selected row's place in the order given, and in that order their positions and ids."""
        pool = self.goal.pool
        order = pool.positions[self._selected].argsort()
        rows = self._selected[order]
        # As objects, so that the levels share them.
        return order.argsort(), np.array([pool.positions[rows].tolist(), pool.ids.of(rows)], dtype=object)

    @cached_property
    def _ties(self) -> Ties:
        return Ties(self.goal, self._selected)

    def _describe(self, rows: np.ndarray | None) -> dict[str, Any]:
        """The fields of a level that depend on its selection alone. Most levels share theirs with others."""
        if rows is None:
            return {"counts": {}, "rows": (), "ids": ()}
        key = rows.tobytes()
        if key not in self._descriptions:
            goal = self.goal
            place_of, known_as = self._as_given
            places = place_of[self._selected.searchsorted(rows)]
            places.sort()
            positions, ids = map(tuple, known_as[:, places].tolist())
            counts = self.scheme.names.per_group(self.scheme.membership.counts(rows))
            description: dict[str, Any] = {"counts": counts, "rows": positions, "ids": ids}
            if goal.request.objective == "score":
                description |= {"score": goal.mean_score(rows), "mean_distance": goal.mean_distance(rows)}
            self._descriptions[key] = description
        return self._descriptions[key]

    def _positions(self, rows: np.ndarray) -> tuple[int, ...]:
        return tuple(sorted(self.goal.pool.positions[rows].tolist()))

    def _score_loss(self, score: float, free: bool) -> float | None:
        best, request = self._describe(self.outcomes[0].rows).get("score"), self.goal.request
        if best is None:
            return None
        if free and not request.needs_distance:
            return 0.0
        return score - best if request.lower_is_better else best - score

    def _reason(self, quota: Quota) -> str:
        scheme = self.scheme
        self._explained += 1
        thorough = self._explained <= THOROUGH_REASONS or quota is self.quotas[-1]
        seconds = self._seconds_left() if thorough and not self.solved.interrupted else 0.0
        return explain(scheme.membership, scheme.names, quota, scheme.k, seconds)

    def _greedy(self) -> Greedy | None:
        greedy = self.solved.greedy
        value = None if greedy is None else self.goal.shown(greedy.value)
        if greedy is None or greedy.rows is None or value is None:
            return None
        return Greedy(value=value, shortfall=self.yardstick.cost(greedy), rows=self._positions(greedy.rows))
