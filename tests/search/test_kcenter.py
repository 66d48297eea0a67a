"""The k-centre engine against enumeration, with the large-pool paths forced onto small pools."""

import itertools
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from freewidth.deadline import NEVER
from freewidth.geometry.space import Space
from freewidth.kernels.workers import Workers, finish
from freewidth.objectives.kcenter import relaxation
from freewidth.objectives.kcenter.objective import KCenter
from freewidth.options import SolveParameters
from freewidth.search.engine import GaveUp
from freewidth.search.level_bounds import LevelBounds, LevelView
from freewidth.search.scheduler import Scheduler
from freewidth.search.solve import solve_levels
from freewidth.search.tuning import SearchTuning
from tests.search.cases import (
    METRICS,
    check_proven,
    membership_from,
    random_features,
    random_quotas,
    with_mixed_magnitudes,
)
from tests.search.oracle import Oracle, exact_distances

IMPATIENT = {"patience": 3000}
PATHS = {
    "usual": IMPATIENT,
    "shortlist": IMPATIENT
    | {"whole_pool_rows": 2, "sampled_rows": 2, "most_distances": 0, "largest_sample": 0},
    "no rules in the program": {"local_search": False, "most_quota_rows": 0, "separation_rounds": 0},
    "short trials": {"local_search": False, "trials": 2, "trial_pivots": 1, "costly_check": 0},
}
on_every_path = pytest.mark.parametrize("changes", PATHS.values(), ids=list(PATHS))


class RadiusOracle(Oracle):
    """Every selection's radius, negated. Distances are replaced by their ranks, so the order is exact."""

    def __init__(self, features, metric, sites, k, sets, included):
        self.k, self.sets, self.included = k, sets, set(included)
        self.distances = exact_distances(features, metric)[sites]
        self.noise = 1e-21 if metric == "cosine" else 0
        rows = np.array(list(itertools.combinations(range(len(sites)), k)))
        self.rows = rows = rows[np.isin(rows, included).sum(axis=1) == len(included)]
        ranks = np.unique(self.distances, return_inverse=True)[1].reshape(self.distances.shape)
        self.rough = -ranks[rows].min(axis=1).max(axis=1)
        self.counts = (sets[rows].reshape(len(rows), -1, 1) == np.arange(sets.max() + 1)).sum(axis=1)
        self._optima = {}

    def value(self, rows):
        return -self.distances[rows].min(axis=0).max()

    def optimum(self, quota):
        if id(quota) not in self._optima:
            ranked = self.ranked(quota)
            self._optima[id(quota)] = quota, self.value(self.rows[ranked[-1]]) if len(ranked) else None
        return self._optima[id(quota)][1]


def problem_of(features, metric, sites, membership, k):
    clients = Space.from_features(features, metric)
    return KCenter(
        clients.subset(sites), membership, k, clients=clients, sites=sites, weights=np.ones(len(features))
    )


@cache
def random_case(seed):
    """Every fourth is a matrix of near and far, whose fractional covers are far from whole."""
    rng = np.random.default_rng(seed)
    if seed % 4:
        size, metric = int(rng.integers(1, 15)), str(rng.choice(METRICS))
        features = random_features(rng, size, metric)
    else:
        size, metric = int(rng.integers(18, 25)), "precomputed"
        features = np.triu(rng.integers(1, 12, (size, size)), 1).astype(float)
        features += features.T
    if seed % 3 == 2:
        features = with_mixed_magnitudes(rng, features, metric)
    sites = np.sort(
        rng.permutation(size)[: size if rng.random() < 0.6 else rng.integers(size // 2, size) + 1]
    )
    k = int(rng.integers(1, min(len(sites), 7) + 1) if seed % 4 else rng.integers(3, 5))
    included = np.sort(rng.permutation(len(sites))[: rng.integers(1, k + 1)]) if rng.random() < 0.25 else ()
    codes = rng.integers(0, rng.integers(2, 5), (len(sites), rng.choice([1, 1, 2, 3])))
    membership = membership_from(codes, included)
    oracle = RadiusOracle(features, metric, sites, k, membership.cell_sets[membership.cell_of], included)
    return problem_of(features, metric, sites, membership, k), random_quotas(rng, membership, k, 4), oracle


def cases(count, changes):
    for seed in range(count):
        problem, quotas, oracle = random_case(seed)
        yield seed, replace(problem, tuning=replace(problem.tuning, **changes)), quotas, oracle


@on_every_path
def test_every_level_is_proven_and_right(changes):
    seen = Counter()
    for seed, problem, quotas, oracle in cases(100, changes):
        solved = solve_levels(
            problem, quotas, SolveParameters(workers=1 + seed % 2, seed=seed, time_limit=20)
        )
        seen += check_proven(oracle, quotas, solved, seed)
    assert seen["costly"] > 30 and seen["infeasible"] > 20


def proofs_from_worse_selections(count, changes):
    """The proof alone, from the runner-up or from the worst."""
    for seed, problem, quotas, oracle in cases(count, changes | {"local_search": False}):
        engine = problem.engine(Workers(1), np.random.default_rng(seed), NEVER)
        for quota in quotas:
            if len(ranked := oracle.ranked(quota)):
                worse = ranked[oracle.rough[ranked] < oracle.rough[ranked[-1]]]
                known = LevelBounds(problem, [quota])
                known.add_solution(oracle.rows[worse[-1] if len(worse) and seed % 5 else ranked[0]])
                end = finish(engine.refute(LevelView(known, 0), -np.inf))
                if not isinstance(end, GaveUp):
                    known.update_bound(0, end.bound)
                oracle.check(quota, known.outcome(0))
                yield known.is_closed(0)


@on_every_path
def test_the_proof_alone_finds_the_optimum(changes):
    closed = list(proofs_from_worse_selections(100, changes))
    assert all(closed) and len(closed) > 300


def test_a_bound_that_claims_too_much_is_noticed(monkeypatch):
    monkeypatch.setattr(relaxation, "_ROUNDING", -0.01)
    with pytest.raises(AssertionError):
        list(proofs_from_worse_selections(100, {}))


@pytest.mark.parametrize("changes", [{"most_rows": 2}, {"most_bits": 20}, {"most_columns": 2}])
def test_a_proof_that_is_given_up_claims_nothing(changes):
    closed = list(proofs_from_worse_selections(40, changes))
    assert closed.count(False) > 20 and closed.count(True) > 20


@on_every_path
def test_a_search_stopped_at_any_step_brackets_the_optimum(changes):
    open_gaps, tuning = 0, SearchTuning(probe_after=0, first_round=100_000, quick_start=0)
    for seed, problem, quotas, oracle in cases(40, changes):
        known, checked = LevelBounds(problem, quotas), set()
        for _ in itertools.islice(Scheduler(known, Workers(1), seed, tuning=tuning).run(), 400):
            for level, state in enumerate(zip(known.values.tolist(), known.bounds.tolist(), strict=True)):
                if (level, state) not in checked:
                    checked.add((level, state))
                    open_gaps += -np.inf < state[0] < state[1]
                    oracle.check(quotas[level], known.outcome(level))
    assert open_gaps > 100


def test_greedy_meets_every_quota_that_can_be_met():
    for _, problem, quotas, oracle in cases(100, {}):
        for quota in quotas:
            rows = finish(problem.greedy(Workers(1), quota))
            allowed = oracle.rows[oracle.ranked(quota)].tolist()
            assert not allowed if rows is None else sorted(rows) in allowed


def test_values_after_swaps_are_right_and_miss_no_gain():
    gains = 0
    for seed, problem, _, oracle in cases(40, {}):
        rows, everyone = oracle.rows[seed % len(oracle.rows)], np.arange(problem.space.size)
        value = problem.value(rows)
        entrants, values = problem.values_after_swaps(rows, problem.space.block(rows, everyone), value)
        for seat, entrant in itertools.product(range(problem.k), np.setdiff1d(everyone, rows)):
            after = oracle.value(np.append(np.delete(rows, seat), entrant))
            if entrant in entrants:
                assert values[seat, entrants == entrant] == pytest.approx(float(after), rel=1e-9, abs=1e-21)
            gains += (is_gain := oracle.exceeds(after, oracle.value(rows)))
            assert entrant in entrants or not is_gain
    assert gains > 100


@pytest.mark.parametrize("seed", range(4))
def test_an_integer_program_finds_no_smaller_radius_on_pools_too_large_to_enumerate(seed):
    from scipy.optimize import LinearConstraint, milp
    from scipy.spatial.distance import cdist

    rng, size, k = np.random.default_rng(seed), 150, 6 + 2 * seed
    points, membership = rng.random((size, 2)), membership_from(rng.integers(0, 3, (size, 1 + seed // 3)))
    problem = problem_of(points, "euclidean", np.arange(size), membership, k)
    problem = replace(problem, tuning=replace(problem.tuning, local_search=seed % 2 == 1))
    quotas, lengths = random_quotas(rng, membership, k, 1), cdist(points, points)
    holds = (membership.cell_sets[membership.cell_of] == np.arange(membership.set_count)[:, None, None]).any(
        2
    )
    outcomes = solve_levels(problem, quotas, SolveParameters(workers=1 + seed % 2)).outcomes
    for quota, outcome in zip(quotas, outcomes, strict=True):
        assert outcome.bound == outcome.value == pytest.approx(-lengths[outcome.rows].min(axis=0).max())
        constraints = [
            LinearConstraint(lengths < -outcome.value * (1 - 1e-9), 1),
            LinearConstraint(holds, quota.floors, quota.caps),
            LinearConstraint(np.ones(size), k, k),
        ]
        end = milp(np.zeros(size), constraints=constraints, integrality=1, bounds=(0, 1))
        assert "infeasible" in end.message
