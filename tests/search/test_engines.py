"""Both engines against enumeration, with the large-pool paths forced onto small pools."""

import gc
import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from freewidth.deadline import NEVER
from freewidth.geometry.float32 import Float32Distances, Float32Tuning
from freewidth.geometry.space import Space
from freewidth.kernels.workers import Workers, finish
from freewidth.objectives.maxsum.subproblem import Subproblem
from freewidth.options import SolveParameters
from freewidth.quota.model import Quota
from freewidth.search.baseline import Baseline
from freewidth.search.engine import SearchError
from freewidth.search.level_bounds import LevelBounds, LevelView
from freewidth.search.level_search import LevelSearch, refute
from freewidth.search.scheduler import Scheduler
from freewidth.search.solve import solve_levels
from freewidth.search.tuning import SearchTuning
from freewidth.search.verdict_search import VerdictSearch
from tests.search.cases import OBJECTIVES, case_of, check_proven, membership_from, random_case, random_quotas

# Each path is a set of fields: of the scheduler's tuning where it has them, and else of the objective's.
CLUSTERS = {"whole_pool_rows": 0, "direct_rows": 0, "direct_rows_in_many_dimensions": 0}
REUSED_CUTS = {"reused_clusters": (0, 1000)}
SHORT_SLICES = {"longest_slice": 1, "worth_a_thread": 1}
BRANCHING = SHORT_SLICES | {"patience": 0}
PRODUCTS = {"float32": Float32Tuning(product_columns=1, product_terms=0)}
COVERS = {"covered_search": 0, "first_steps": 1, "useful_room": 99}
PROBES = {"probe_after": 0, "first_round": 20_000, "quick_start": 0}
WORKING_SET = {"whole_pool_rows": 0, "fresh_rows": 0, "many_in_doubt": 0}
SHORT_BRANCHES = SHORT_SLICES | {"branch_budget": -(10**9), "before_branch_diagonal": 0}
LIFTS = {"before_lift": 0, "least_before_lift": 0, "worthwhile": 50, "first_lift_steps": 12}
# Local search finds most small optima, which would hide a bound that cuts them off.
PROOF_ALONE = {"local_search": False}
PATHS = {
    "maxmin rows": {},
    "maxmin products": PRODUCTS,
    "maxmin mirrored products": {"float32": replace(PRODUCTS["float32"], mirrored_columns=0, tile=5)},
    "maxmin branching": BRANCHING | {"most_covered": 0},
    "maxmin covers": BRANCHING | COVERS,
    "maxmin clusters": CLUSTERS,
    "maxmin clusters branching": CLUSTERS | BRANCHING | {"most_for_heuristic": 0},
    "maxmin clusters covers": CLUSTERS
    | BRANCHING
    | COVERS
    | {"fractional_seats": 0, "most_for_heuristic": 0},
    "maxmin balls": CLUSTERS | {"many_seats": 0, "last_ball_step": 0.2},
    "maxmin reused cuts": CLUSTERS | REUSED_CUTS,
    "maxmin probes": CLUSTERS | PROBES | REUSED_CUTS,
    "maxsum whole": {},
    "maxsum working set": WORKING_SET,
    "maxsum diagonals": SHORT_BRANCHES,
    "maxsum diagonals by trial": SHORT_BRANCHES | {"most_for_a_branch": 0, "before_diagonal": 0},
    "maxsum lifts": SHORT_BRANCHES | LIFTS,
    "maxsum probes": WORKING_SET | PROBES,
}
on_every_path = pytest.mark.parametrize(
    ("objective", "changes"), [(name.split()[0], changes) for name, changes in PATHS.items()], ids=list(PATHS)
)


def tuned(problem, changes):
    """The problem and the scheduler's tuning, with these fields changed."""
    shared = {name: value for name, value in changes.items() if hasattr(SearchTuning, name)}
    own = {name: value for name, value in changes.items() if name not in shared}
    return replace(problem, tuning=replace(problem.tuning, **own)), SearchTuning(**shared)


def solve(problem, quotas, changes, **parameters):
    problem, tuning = tuned(problem, changes)
    return solve_levels(problem, quotas, SolveParameters(**parameters), tuning)


def workers_for(count, tuning):
    return Workers(count, tuning.longest_slice, tuning.worth_a_thread)


def cases(objective, count, first=0):
    for seed in range(first, first + count):
        yield seed, *random_case(seed, objective, (4, 15) if seed % 4 else (20, 28))


@on_every_path
def test_every_level_is_proven_and_right(objective, changes):
    seen = Counter()
    for seed, problem, quotas, oracle in cases(objective, 100):
        solved = solve(problem, quotas, changes, workers=1 + seed % 3, seed=seed, time_limit=60)
        seen += check_proven(oracle, quotas, solved, seed)
    assert seen["costly"] > 60 and seen["infeasible"] > 10


@pytest.mark.parametrize("objective", ["maxmin", "maxsum"])
def test_other_levels_are_searched_while_the_baseline_is_open_within_the_gap(objective):
    open_baselines = 0
    for _, problem, quotas, oracle in cases(objective, 60):
        outcomes = solve(problem, quotas, PROBES, gap=0.9).outcomes
        for quota, outcome in zip(quotas, outcomes, strict=True):
            oracle.check(quota, outcome)
        open_baselines += outcomes[0].value < outcomes[0].bound
    assert open_baselines > 3


def prove_from_worse_selections(cases, changes):
    """Run the proof alone, from the runner-up or from the worst. Returns how many it had to improve on."""
    improved = 0
    for seed, problem, quotas, oracle in cases:
        problem, tuning = tuned(problem, changes | PROOF_ALONE)
        workers = workers_for(1 + seed % 2, tuning)
        for quota in quotas:
            if not len(ranked := oracle.ranked(quota)):
                continue
            worse = ranked[oracle.rough[ranked] < oracle.rough[ranked[-1]] * (1 - 2e-9)]
            known = LevelBounds(problem, [quota])
            known.add_solution(oracle.rows[worse[-1] if len(worse) and seed % 5 else ranked[0]])
            engine = problem.engine(workers, np.random.default_rng(seed), NEVER)
            known.update_bound(0, finish(engine.refute(LevelView(known, 0), -np.inf)).bound)
            assert known.is_closed(0), seed
            oracle.check(quota, known.outcome(0))
            improved += len(worse) > 0
        workers.close()
    return improved


@on_every_path
def test_the_proof_alone_finds_the_optimum(objective, changes):
    assert prove_from_worse_selections(cases(objective, 150, first=1000), changes) > 300


@pytest.mark.parametrize("objective", ["maxmin", "maxsum"])
def test_the_proof_alone_on_pools_above_128_rows(objective):
    large = [(seed, *random_case(seed, objective, (130, 140))) for seed in (2, 4, 5, 8, 11)]
    assert prove_from_worse_selections(large, {}) > 10


def far_rows_that_the_quota_forbids():
    """Row 0 is far off, and no one column rules it out: it would need a partner in a cell that is empty."""
    for seed in range(60):
        rng = np.random.default_rng(seed)
        points = rng.random((12, 2))
        points[0] *= 10.0 ** rng.integers(14, 20)
        membership = membership_from(np.array([[0, 0], *[[0, 1]] * 5, *[[1, 0]] * 6]))
        problem, oracle = case_of(points, "euclidean", membership, 4, "maxsum")
        yield seed, problem, [Quota(np.full(4, 2), np.full(4, 4))], oracle


def test_a_huge_term_that_no_selection_holds_hides_nothing():
    assert prove_from_worse_selections(far_rows_that_the_quota_forbids(), WORKING_SET) == 60


def test_the_oracle_notices_bounds_without_their_rounding_margin():
    with pytest.raises((AssertionError, SearchError)):
        prove_from_worse_selections(far_rows_that_the_quota_forbids(), WORKING_SET | {"rounding_margin": 0.0})


@pytest.mark.parametrize("objective", ["maxmin", "maxsum"])
def test_the_oracle_notices_a_loosened_tolerance(objective):
    loose = [
        (seed, replace(problem, relative_tolerance=1e-6), quotas, oracle)
        for seed, problem, quotas, oracle in cases(objective, 150, first=1000)
    ]
    with pytest.raises(AssertionError):
        prove_from_worse_selections(loose, {})


@pytest.mark.parametrize("objective", ["maxmin", "maxsum"])
def test_the_verdict_search_alone_gives_every_verdict(objective):
    costly = 0
    for seed, problem, quotas, oracle in cases(objective, 100, first=1000):
        problem, _ = tuned(problem, PROOF_ALONE)
        quotas = [quota for quota in quotas if len(oracle.ranked(quota))]
        known = LevelBounds(problem, quotas)
        for quota in quotas:
            known.add_solution(oracle.rows[oracle.ranked(quota)[0]])
        engine = problem.engine(Workers(1), np.random.default_rng(seed), NEVER)
        finish(refute(engine, LevelView(known, 0), -np.inf))
        assert not finish(VerdictSearch(known, engine, 2).advance(10**12))
        best = known.outcome(0)
        for level, quota in enumerate(quotas):
            oracle.check(quota, known.outcome(level))
            verdict = Baseline(best.value, best.bound, best.tolerance).verdict(known.outcome(level))
            assert verdict != "unknown", seed
            costly += verdict == "costs"
    assert costly > 60


@on_every_path
def test_a_search_stopped_at_any_step_brackets_the_optimum(objective, changes):
    open_gaps = 0
    for seed, problem, quotas, oracle in cases(objective, 40, first=2000):
        problem, tuning = tuned(problem, changes)
        known, checked = LevelBounds(problem, quotas), set()
        for _ in itertools.islice(Scheduler(known, workers_for(1, tuning), seed, tuning=tuning).run(), 300):
            for level, quota in enumerate(quotas):
                outcome = known.outcome(level)
                open_gaps += outcome.value < outcome.bound
                if (level, outcome.value, outcome.bound) not in checked:
                    checked.add((level, outcome.value, outcome.bound))
                    oracle.check(quota, outcome)
    assert open_gaps > 500


def test_a_proof_that_is_given_up_claims_nothing():
    objective, changes = "maxmin", CLUSTERS | {"most_clusters": 5}
    given_up = 0
    for seed, problem, quotas, oracle in cases(objective, 100, first=1000):
        problem, tuning = tuned(problem, changes | PROOF_ALONE)
        known = LevelBounds(problem, quotas[:1])
        known.add_solution(oracle.rows[oracle.ranked(quotas[0])[0]])
        known.update_bound(0, problem.first_bound)
        engine = problem.engine(Workers(1), np.random.default_rng(seed), NEVER)
        search = LevelSearch(problem, engine, LevelView(known, 0), tuning.probe_after)
        finish(search.advance(10**7, known.rows(0), 0))
        oracle.check(quotas[0], known.outcome(0))
        given_up += not known.is_closed(0)
    assert given_up > 20


@pytest.mark.parametrize("seed", range(12))
def test_all_routes_agree_on_pools_too_large_to_enumerate(seed):
    rng = np.random.default_rng(seed)
    objective, size, k = ("maxmin", "maxsum")[seed % 2], 400, int(rng.integers(5, 11))
    points = rng.lognormal(size=(size, rng.choice([2, 4]))).round(rng.choice([0, 3])) + 1e6
    membership = membership_from(rng.integers(0, 3, (size, 1 + seed % 3 // 2)))
    space = Space.from_features(points, rng.choice(["euclidean", "sqeuclidean", "manhattan"]))
    problem, quotas = OBJECTIVES[objective](space, membership, k), random_quotas(rng, membership, k, 3)
    routes = {
        "maxmin": [{}, CLUSTERS, CLUSTERS | {"patience": 0, "fractional_seats": 0} | COVERS, PRODUCTS],
        "maxsum": [{"whole_pool_rows": size}, {}, WORKING_SET],
    }
    answers = []
    for route, changes in enumerate(routes[objective]):
        outcomes = solve(problem, quotas, changes, workers=1 + route % 2, seed=route).outcomes
        assert all(outcome.value == outcome.bound for outcome in outcomes)
        answers.append([outcome.value for outcome in outcomes])
    assert all(answer == pytest.approx(answers[0], rel=1e-9) for answer in answers)


@pytest.mark.parametrize("objective", ["maxmin", "maxsum"])
def test_the_same_seed_and_workers_give_the_same_rows(objective):
    rng = np.random.default_rng(0)
    points = rng.integers(0, 12, (4000, 3)).astype(float)
    membership = membership_from(rng.integers(0, 3, (4000, 1)))
    problem = OBJECTIVES[objective](Space.from_features(points, "sqeuclidean"), membership, 7)
    quotas = random_quotas(rng, membership, 7, 2)
    first, second = (
        solve_levels(problem, quotas, SolveParameters(workers=2, seed=3)).outcomes for _ in range(2)
    )
    assert first[0].value == first[0].bound
    assert all(np.array_equal(one.rows, other.rows) for one, other in zip(first, second, strict=True))


def test_thousands_of_copies_do_not_stop_a_max_sum_proof():
    rng = np.random.default_rng(0)
    points = rng.integers(0, 2, (20_000, 2)).astype(float)
    membership = membership_from(rng.integers(0, 3, (20_000, 1)))
    problem = OBJECTIVES["maxsum"](Space.from_features(points, "euclidean"), membership, 6)
    (outcome,) = solve_levels(
        problem, random_quotas(rng, membership, 6, 0), SolveParameters(time_limit=20)
    ).outcomes
    # Two opposite corners of the square twice, and the other two once.
    assert outcome.bound == outcome.value == pytest.approx(8 + 5 * 2**0.5)


def test_whole_values_near_two_to_the_53_are_exact():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        upper = np.triu(2.0**50 + rng.integers(0, 4, (11, 11)), 1)
        membership, distances = membership_from(rng.integers(0, 3, (11, 1))), upper + upper.T
        problem, oracle = case_of(distances, "precomputed", membership, 4, ("maxmin", "maxsum")[seed % 2])
        quotas = random_quotas(rng, membership, 4, 2)
        assert problem.whole
        outcomes = solve(problem, quotas, PROOF_ALONE).outcomes
        assert [outcome.bound for outcome in outcomes] == [
            oracle.optimum(quota) or -np.inf for quota in quotas
        ]


@pytest.mark.parametrize("objective", ["maxmin", "maxsum"])
def test_a_finished_search_leaves_no_matrix_to_the_garbage_collector(objective):
    rng = np.random.default_rng(0)
    membership = membership_from(rng.integers(0, 3, (300, 1)))
    problem = OBJECTIVES[objective](
        Space.from_features(rng.normal(size=(300, 3)), "euclidean"), membership, 8
    )
    quotas = random_quotas(rng, membership, 8, 2)
    solve_levels(problem, quotas, SolveParameters())  # compiling leaves garbage of its own
    gc.collect()
    gc.disable()
    try:
        solve_levels(problem, quotas, SolveParameters())
        assert not [thing for thing in gc.get_objects() if type(thing) in (Float32Distances, Subproblem)]
    finally:
        gc.enable()
