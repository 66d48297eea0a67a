"""Both engines against enumeration, with the large-pool paths forced onto small pools."""

import gc
import itertools

import numpy as np
import pytest

from freewidth.curve import campaign, prover
from freewidth.curve.ledger import Ledger, LevelGoal
from freewidth.curve.schedule import Effort, solve_levels
from freewidth.solve import frontier
from freewidth.solve.crew import Crew, finish
from freewidth.solve.maxmin import balls, cliques, hunt, rough, scout
from freewidth.solve.maxmin import engine as maxmin
from freewidth.solve.maxsum import engine as maxsum
from freewidth.solve.maxsum import lift, part, proof, tree
from freewidth.solve.problem import Problem
from freewidth.solve.space import Space
from tests.solve.cases import enumerate_all, meets, membership_from, optima, random_case, random_quotas

CLUSTERS = [
    (scout, "WHOLE_POOL_ROWS", 0),
    (maxmin, "DIRECT_ROWS", 0),
    (maxmin, "DIRECT_ROWS_IN_MANY_DIMENSIONS", 0),
]
BRANCHING = [(cliques, "_PATIENCE", 0), (frontier, "SLICE", 1), (frontier, "WORTH_A_THREAD", 1)]
PRODUCTS = [(rough, "PRODUCT_COLUMNS", 1), (rough, "PRODUCT_TERMS", 0)]
COVERS = [(cliques, "_COVERED_SEARCH", 0), (cliques, "_FIRST_ROUNDS", 1), (cliques, "_USEFUL_ROOM", 99)]
PROBES = [(prover, "PROBE_AFTER", 0), (campaign, "_FIRST_ROUND", 10), (campaign, "QUICK_GREEDY", 0)]
WORKING_SET = [(maxsum, "WHOLE_POOL_ROWS", 0), (maxsum, "FRESH_ROWS", 0), (maxsum, "MANY_IN_DOUBT", 0)]
SHORT_BRANCHES = [(tree, "_BRANCH_BUDGET", -(10**9)), (tree, "_PATIENCE", 0), *BRANCHING[1:]]
LIFTS = [
    (proof, "_BEFORE_LIFT", 0),
    (proof, "_LEAST_BEFORE_LIFT", 0),
    (proof, "_WORTHWHILE", 50),
    (lift, "FIRST_STEPS", 12),
]
PATHS = {
    "maxmin rows": [],
    "maxmin products": PRODUCTS,
    "maxmin mirrored products": [*PRODUCTS, (rough, "_MIRRORED_COLUMNS", 0), (rough, "_TILE", 5)],
    "maxmin branching": [*BRANCHING, (cliques, "_MOST_COVERED", 0)],
    "maxmin covers": [*BRANCHING, *COVERS],
    "maxmin clusters": CLUSTERS,
    "maxmin clusters branching": [*CLUSTERS, *BRANCHING, (hunt, "MOST_HUNTED", 0)],
    "maxmin balls": [*CLUSTERS, (maxmin, "MANY_SEATS", 0), (balls, "_LAST_STEP", 0.2)],
    "maxmin probes": [*CLUSTERS, *PROBES],
    "maxsum whole": [],
    "maxsum working set": WORKING_SET,
    "maxsum diagonals": SHORT_BRANCHES,
    "maxsum diagonals by trial": [
        *SHORT_BRANCHES,
        (proof, "MOST_FOR_A_BRANCH", 0),
        (proof, "_BEFORE_DIAGONAL", 0),
    ],
    "maxsum lifts": [*SHORT_BRANCHES, *LIFTS],
    "maxsum probes": [*WORKING_SET, *PROBES],
}


@pytest.fixture(params=PATHS)
def objective(request, monkeypatch):
    for module, name, value in PATHS[request.param]:
        monkeypatch.setattr(module, name, value)
    return request.param.split()[0]


def cases(objective, count, first=0):
    for seed in range(first, first + count):
        yield seed, *random_case(seed, objective, sizes=(4, 15) if seed % 4 else (20, 32))


def assert_brackets(problem, quota, outcome, optimum, seed):
    if outcome.rows is not None:
        assert len(set(outcome.rows)) == problem.k, seed
        assert set(problem.membership.included) <= set(outcome.rows), seed
        assert meets(quota, problem.membership.counts(outcome.rows)), seed
    margin = problem.tolerance(optimum) if optimum > -np.inf else 0
    assert outcome.value <= optimum + margin and optimum <= outcome.bound + margin, seed


def test_every_level_is_proven_and_right(objective):
    costly = infeasible = 0
    for seed, problem, quotas, distances in cases(objective, 150):
        expected = optima(problem, quotas, distances)
        solved = solve_levels(problem, quotas, Effort(workers=1 + seed % 3, seed=seed))
        for quota, outcome, optimum in zip(quotas, solved.outcomes, expected, strict=True):
            assert outcome.value == outcome.bound, seed
            assert_brackets(problem, quota, outcome, optimum, seed)
        costly += sum(-np.inf < optimum < expected[0] for optimum in expected)
        infeasible += expected.count(-np.inf)
    assert costly > 100 and infeasible > 20


def test_the_proof_alone_finds_the_optimum(objective, monkeypatch):
    """Heuristics find most small optima, which would hide a bound that cuts them off."""
    monkeypatch.setattr(scout.Scout, "_walk", lambda *args: iter(()))
    monkeypatch.setattr(maxsum.MaxSum, "_walk", lambda *args: iter(()))
    improved = 0
    for seed, problem, quotas, distances in cases(objective, 150, first=1000):
        rows, values, counts = enumerate_all(problem, distances)
        crew = Crew(1 + seed % 2)
        for quota in quotas:
            allowed = np.flatnonzero(meets(quota, counts))
            if not len(allowed):
                continue
            optimum = values[allowed].max()
            ranked = allowed[np.argsort(values[allowed])]
            worse = ranked[values[ranked] < optimum - problem.tolerance(optimum)]
            ledger = Ledger(problem, [quota])
            ledger.offer(
                rows[worse[-1] if len(worse) and seed % 3 else ranked[0]]
            )  # the runner-up, or the worst
            engine = campaign._engine_for(problem, crew, np.random.default_rng(seed))
            finish(engine.refute(LevelGoal(ledger, 0), -np.inf))
            assert ledger.is_closed(0), seed
            assert_brackets(problem, quota, ledger.outcome(0), optimum, seed)
            improved += len(worse) > 0
        crew.close()
    assert improved > 300


def test_a_search_stopped_at_any_step_brackets_the_optimum(objective):
    open_gaps = 0
    for seed, problem, quotas, distances in cases(objective, 40, first=2000):
        expected = optima(problem, quotas, distances)
        ledger = Ledger(problem, quotas)
        for _ in itertools.islice(campaign.Campaign(ledger, Crew(1), seed).run(), 300):
            for level, quota in enumerate(quotas):
                outcome = ledger.outcome(level)
                assert_brackets(problem, quota, outcome, expected[level], seed)
                open_gaps += outcome.value < outcome.bound
    assert open_gaps > 500


@pytest.mark.parametrize("seed", range(12))
def test_all_routes_agree_on_pools_too_large_to_enumerate(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    objective, size, k = ("maxmin", "maxsum")[seed % 2], 400, int(rng.integers(5, 11))
    points = rng.lognormal(size=(size, rng.choice([2, 4]))).round(rng.choice([0, 3])) + 1e6
    membership = membership_from(rng.integers(0, 3, (size, 1 + seed % 3 // 2)))
    space = Space.from_features(points, rng.choice(["euclidean", "sqeuclidean", "manhattan"]))
    problem, quotas = Problem(space, membership, k, objective), random_quotas(rng, membership, k, 3)
    routes = {
        "maxmin": [[], CLUSTERS, [*CLUSTERS, (cliques, "_PATIENCE", 0), *COVERS], PRODUCTS],
        "maxsum": [[(maxsum, "WHOLE_POOL_ROWS", size)], [], WORKING_SET],
    }
    answers = []
    for route, changes in enumerate(routes[objective]):
        with monkeypatch.context() as patch:
            for change in changes:
                patch.setattr(*change)
            outcomes = solve_levels(problem, quotas, Effort(workers=1 + route % 2, seed=route)).outcomes
        assert all(outcome.value == outcome.bound for outcome in outcomes)
        answers.append([outcome.value for outcome in outcomes])
    assert all(answer == pytest.approx(answers[0], rel=1e-9) for answer in answers)


@pytest.mark.parametrize("objective", ["maxmin", "maxsum"])
def test_the_same_seed_and_workers_give_the_same_rows(objective):
    rng = np.random.default_rng(0)
    points = rng.integers(0, 12, (4000, 3)).astype(float)
    membership = membership_from(rng.integers(0, 3, (4000, 1)))
    problem = Problem(Space.from_features(points, "sqeuclidean"), membership, 7, objective)
    quotas = random_quotas(rng, membership, 7, 2)
    first, second = (solve_levels(problem, quotas, Effort(workers=2, seed=3)).outcomes for _ in range(2))
    assert first[0].value == first[0].bound
    assert all(np.array_equal(one.rows, other.rows) for one, other in zip(first, second, strict=True))


def test_thousands_of_copies_do_not_stop_a_max_sum_proof():
    rng = np.random.default_rng(0)
    points = rng.integers(0, 2, (20_000, 2)).astype(float)
    membership = membership_from(rng.integers(0, 3, (20_000, 1)))
    problem = Problem(Space.from_features(points, "euclidean"), membership, 6, "maxsum")
    (outcome,) = solve_levels(problem, random_quotas(rng, membership, 6, 0), Effort(time_limit=20)).outcomes
    # Two opposite corners of the square twice, and the other two once.
    assert outcome.bound == outcome.value == pytest.approx(8 + 5 * 2**0.5)


def test_whole_values_near_two_to_the_53_are_exact(monkeypatch):
    monkeypatch.setattr(scout.Scout, "_walk", lambda *args: iter(()))
    monkeypatch.setattr(maxsum.MaxSum, "_walk", lambda *args: iter(()))
    for seed in range(40):
        rng = np.random.default_rng(seed)
        upper = np.triu(2.0**50 + rng.integers(0, 4, (11, 11)), 1)
        membership, distances = membership_from(rng.integers(0, 3, (11, 1))), upper + upper.T
        space = Space.from_features(distances, "precomputed")
        problem = Problem(space, membership, 4, ("maxmin", "maxsum")[seed % 2])
        quotas = random_quotas(rng, membership, 4, 2)
        assert problem.whole
        outcomes = solve_levels(problem, quotas, Effort()).outcomes
        assert [outcome.bound for outcome in outcomes] == optima(problem, quotas, distances)


@pytest.mark.parametrize("objective", ["maxmin", "maxsum"])
def test_a_finished_search_leaves_no_matrix_to_the_garbage_collector(objective):
    rng = np.random.default_rng(0)
    membership = membership_from(rng.integers(0, 3, (300, 1)))
    problem = Problem(Space.from_features(rng.normal(size=(300, 3)), "euclidean"), membership, 8, objective)
    quotas = random_quotas(rng, membership, 8, 2)
    solve_levels(problem, quotas, Effort())  # compiling leaves garbage of its own
    gc.collect()
    gc.disable()
    try:
        solve_levels(problem, quotas, Effort())
        assert not [thing for thing in gc.get_objects() if isinstance(thing, rough.Rough | part.Part)]
    finally:
        gc.enable()
