"""The record of each level, in the user's own rows, labels and units."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from freewidth.analysis.lottery import Ties
from freewidth.analysis.service import service, stands_for
from freewidth.curve.instance import Instance
from freewidth.curve.verdicts import Verdicts, status_of
from freewidth.deadline import Deadline
from freewidth.draw.lots import Draw
from freewidth.quota.explain import explain
from freewidth.quota.model import Quota
from freewidth.quota.names import SuccessiveAmounts
from freewidth.records import Level, PerGroup, Service, Value

# A collision between columns takes integer programs to explain, and a curve may have a thousand of them.
THOROUGH_REASONS = 5
SECONDS_FOR_REASONS, SECONDS_FOR_TIES = 0.5, 1.0  # beyond the time limit


class _Picks(NamedTuple):
    """The fields of a level that depend on its selection alone. Most levels share theirs with others."""

    counts: PerGroup
    rows: tuple[int, ...] = ()
    ids: tuple[str, ...] = ()
    score: float | None = None
    mean_distance: float | None = None
    cutoffs: Mapping[str, Mapping[str, float]] | None = None
    stands_for: tuple[Value, ...] = ()
    service: Mapping[str, Mapping[str, Service]] | None = None


class LevelRecords:
    def __init__(self, instance: Instance, verdicts: Verdicts, deadline: Deadline) -> None:
        self._instance, self._verdicts, self._deadline = instance, verdicts, deadline
        self._needs = instance.request.entry.needs
        self._described: dict[int, _Picks] = {}
        self._floors, self._counts = (SuccessiveAmounts(instance.scheme.names) for _ in range(2))
        self._explained = 0

    def level(
        self, index: int, *, seats: int | None = None, cap: int | None = None, drawn: Draw | None = None
    ) -> Level:
        """Without the `drawn` behind the level's rows, their ties went by ticket alone."""
        instance, verdicts, baseline = self._instance, self._verdicts, self._verdicts.baseline
        quota, outcome, verdict = verdicts.quotas[index], verdicts.outcomes[index], verdicts.of(index)
        names, k, free = instance.scheme.names, instance.request.k, verdict == "free"
        picks, value = self._picks(outcome.rows), instance.shown(outcome.value)
        (capped,) = (quota.caps < k).nonzero()
        return Level(
            seats=seats,
            cap=cap,
            floors=self._floors.per_group(quota.floors),
            caps=names.of_some(zip(capped.tolist(), quota.caps[capped].tolist(), strict=True)),
            counts=picks.counts,
            status=status_of(outcome),
            verdict=verdict,
            value=value,
            bound=value if outcome.bound == outcome.value else instance.shown(outcome.bound),
            cost=0.0 if free else baseline.cost(outcome),
            cost_range=(0.0, 0.0) if free else baseline.cost_range(outcome),
            rows=picks.rows,
            ids=picks.ids,
            reason=self._reason(quota) if verdict == "infeasible" else None,
            score=picks.score,
            score_loss=None if picks.score is None else self._score_loss(picks.score, free),
            mean_distance=picks.mean_distance,
            cutoffs=picks.cutoffs or {},
            stands_for=picks.stands_for,
            service=picks.service or {},
            lottery=self._lottery(outcome.rows, quota, drawn),
        )

    def _lottery(self, rows: np.ndarray | None, quota: Quota, drawn: Draw | None) -> tuple[int, int] | None:
        if drawn is not None:
            return (drawn.seats, drawn.entrants) if drawn.seats else None
        return None if rows is None or "score" not in self._needs else self._ties.drawn(rows, quota)

    @cached_property
    def _selected(self) -> np.ndarray:
        """Every row that some selection holds."""
        selections = {
            id(found.rows): found.rows for found in self._verdicts.outcomes if found.rows is not None
        }
        return np.unique(np.concatenate([np.empty(0, np.int64), *selections.values()]))

    @cached_property
    def _as_given(self) -> tuple[np.ndarray, np.ndarray]:
        """Each selected row's place in the order given, and in that order their positions and ids."""
        pool = self._instance.pool
        order = pool.positions[self._selected].argsort()
        rows = self._selected[order]
        # As objects, so that the levels share them.
        return order.argsort(), np.array([pool.positions[rows].tolist(), pool.ids.of(rows)], dtype=object)

    @cached_property
    def _ties(self) -> Ties:
        instance = self._instance
        features = instance.pool.features if "distance" in self._needs else None
        deadline = Deadline.after(max(self._deadline.seconds_left(), 0.0) + SECONDS_FOR_TIES)
        return Ties(instance.objective, features, self._selected, deadline)

    def _picks(self, rows: np.ndarray | None) -> _Picks:
        if rows is None:
            return _Picks({})
        key = id(rows)  # levels that share a selection share its array, which the outcomes keep alive
        if key not in self._described:
            instance, score, mean_distance = self._instance, None, None
            place_of, known_as = self._as_given
            places = place_of[self._selected.searchsorted(rows)]
            places.sort()
            positions, ids = map(tuple, known_as[:, places].tolist())
            counts = self._counts.per_group(instance.scheme.membership.counts(rows))
            if instance.pool.scores is not None:
                score = math.fsum(instance.pool.scores[rows].tolist()) / len(rows)
                if "distance" in self._needs:
                    mean_distance = instance.objective.space.smallest_and_total(rows)[1] / math.comb(
                        len(rows), 2
                    )
            picks = _Picks(counts, positions, ids, score, mean_distance, self._cutoffs(rows))
            if (assignment := instance.objective.assignment(rows)) is not None:
                pool, (seats, lengths) = instance.pool, assignment
                totals = stands_for(pool.everyone, seats, len(rows))
                picks = picks._replace(
                    stands_for=tuple(totals[seat] for seat in pool.positions[rows].argsort().tolist()),
                    service=service(pool.everyone, pool.places[rows], lengths),
                )
            self._described[key] = picks
        return self._described[key]

    def _cutoffs(self, rows: np.ndarray) -> dict[str, dict[str, float]]:
        pool, sign = self._instance.pool, -1 if self._instance.request.lower_is_better else 1
        if pool.scores is None:
            return {}
        worst_first = rows[np.argsort(sign * pool.scores[rows])]
        cutoffs = {}
        for grouping in pool.groupings:
            codes, first = np.unique(grouping.codes[worst_first], return_index=True)
            labels = map(grouping.labels.__getitem__, codes.tolist())
            cutoffs[grouping.name] = dict(zip(labels, pool.scores[worst_first[first]].tolist(), strict=True))
        return cutoffs

    def _score_loss(self, score: float, free: bool) -> float | None:
        best = self._picks(self._verdicts.outcomes[0].rows).score
        if best is None:
            return None
        if free and "distance" not in self._needs:
            return 0.0
        return score - best if self._instance.request.lower_is_better else best - score

    def _reason(self, quota: Quota) -> str:
        scheme, verdicts = self._instance.scheme, self._verdicts
        self._explained += 1
        thorough = self._explained <= THOROUGH_REASONS or quota is verdicts.quotas[-1]
        seconds = (
            self._deadline.seconds_left() + SECONDS_FOR_REASONS
            if thorough and not verdicts.interrupted
            else 0.0
        )
        return explain(scheme.membership, scheme.names, quota, scheme.k, seconds)
