"""Both engines against enumeration, with the large-pool paths forced onto small pools."""

import gc
import itertools

import numpy as np
import pytest

from freewidth.geometry import float32 as rough
from freewidth.geometry.space import Space
from freewidth.kernels.workers import Workers, finish
from freewidth.objectives.maxmin import balls, cliques, hunt, scout
from freewidth.objectives.maxmin import engine as maxmin
from freewidth.objectives.maxsum import engine as maxsum
from freewidth.objectives.maxsum import lift, part, proof, tree
from freewidth.options import SolveParameters
from freewidth.quota.model import Quota
from freewidth.search import frontier
from freewidth.search import level_search as prover
from freewidth.search import scheduler as campaign
from freewidth.search.engine import SearchError
from freewidth.search.level_bounds import LevelBounds, LevelView
from freewidth.search.objective import Problem
from freewidth.search.solve import solve_levels
from tests.search.cases import case_of, membership_from, random_case, random_quotas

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
        yield seed, *random_case(seed, objective, (4, 15) if seed % 4 else (20, 28))


def switch_off_heuristics(monkeypatch):
    """They find most small optima, which would hide a bound that cuts them off."""
    monkeypatch.setattr(scout.Scout, "_walk", lambda *args: iter(()))
    monkeypatch.setattr(maxsum.MaxSum, "_walk", lambda *args: iter(()))


def test_every_level_is_proven_and_right(objective):
    costly = infeasible = 0
    for seed, problem, quotas, oracle in cases(objective, 150):
        solved = solve_levels(problem, quotas, SolveParameters(workers=1 + seed % 3, seed=seed, time_limit=5))
        for quota, outcome in zip(quotas, solved.outcomes, strict=True):
            assert outcome.value == outcome.bound, seed
            oracle.check(quota, outcome)
        expected = [oracle.optimum(quota) for quota in quotas]
        costly += sum(optimum is not None and optimum < expected[0] for optimum in expected)
        infeasible += expected.count(None)
    assert costly > 100 and infeasible > 20


def prove_from_worse_selections(cases):
    """Run the proof alone, from the runner-up or from the worst. Returns how many it had to improve on."""
    improved = 0
    for seed, problem, quotas, oracle in cases:
        workers = Workers(1 + seed % 2)
        for quota in quotas:
            if not len(ranked := oracle.ranked(quota)):
                continue
            worse = ranked[oracle.rough[ranked] < oracle.rough[ranked[-1]] * (1 - 2e-9)]
            ledger = LevelBounds(problem, [quota])
            ledger.add_solution(oracle.rows[worse[-1] if len(worse) and seed % 5 else ranked[0]])
            engine = campaign._engine_for(problem, workers, np.random.default_rng(seed))
            ledger.update_bound(0, finish(engine.refute(LevelView(ledger, 0), -np.inf)).bound)
            assert ledger.is_closed(0), seed
            oracle.check(quota, ledger.outcome(0))
            improved += len(worse) > 0
        workers.close()
    return improved


def test_the_proof_alone_finds_the_optimum(objective, monkeypatch):
    switch_off_heuristics(monkeypatch)
    assert prove_from_worse_selections(cases(objective, 150, first=1000)) > 300


@pytest.mark.parametrize("objective", ["maxmin", "maxsum"])
def test_the_proof_alone_on_pools_above_128_rows(objective, monkeypatch):
    switch_off_heuristics(monkeypatch)
    large = [(seed, *random_case(seed, objective, (130, 140))) for seed in (2, 4, 5, 8, 11)]
    assert prove_from_worse_selections(large) > 10


def far_rows_that_the_quota_forbids():
    """Row 0 is far off, and no one column rules it out: it would need a partner in a cell that is empty."""
    for seed in range(60):
        rng = np.random.default_rng(seed)
        points = rng.random((12, 2))
        points[0] *= 10.0 ** rng.integers(14, 20)
        membership = membership_from(np.array([[0, 0], *[[0, 1]] * 5, *[[1, 0]] * 6]))
        problem, oracle = case_of(points, "euclidean", membership, 4, "maxsum")
        yield seed, problem, [Quota(np.full(4, 2), np.full(4, 4))], oracle


def test_a_huge_term_that_no_selection_holds_hides_nothing(monkeypatch):
    for change in WORKING_SET:
        monkeypatch.setattr(*change)
    switch_off_heuristics(monkeypatch)
    assert prove_from_worse_selections(far_rows_that_the_quota_forbids()) == 60


def test_the_oracle_notices_bounds_without_their_rounding_margin(monkeypatch):
    model = part.Part.model
    monkeypatch.setattr(part.Part, "model", lambda *args: model(*args)._replace(epsilon=0.0))
    with pytest.raises((AssertionError, SearchError)):
        test_a_huge_term_that_no_selection_holds_hides_nothing(monkeypatch)


@pytest.mark.parametrize("objective", ["maxmin", "maxsum"])
def test_the_oracle_notices_a_loosened_tolerance(objective, monkeypatch):
    switch_off_heuristics(monkeypatch)
    monkeypatch.setattr("freewidth.search.objective.RELATIVE_TOLERANCE", 1e-6)
    with pytest.raises(AssertionError):
        prove_from_worse_selections(cases(objective, 150, first=1000))


def test_a_search_stopped_at_any_step_brackets_the_optimum(objective):
    open_gaps = 0
    for seed, problem, quotas, oracle in cases(objective, 40, first=2000):
        ledger, checked = LevelBounds(problem, quotas), set()
        for _ in itertools.islice(campaign.Scheduler(ledger, Workers(1), seed).run(), 300):
            for level, quota in enumerate(quotas):
                outcome = ledger.outcome(level)
                open_gaps += outcome.value < outcome.bound
                if (level, outcome.value, outcome.bound) not in checked:
                    checked.add((level, outcome.value, outcome.bound))
                    oracle.check(quota, outcome)
    assert open_gaps > 500


@pytest.mark.parametrize(
    ("objective", "changes"),
    [
        ("maxmin", [*CLUSTERS, (maxmin, "MOST_CLUSTERS", 5)]),
        ("maxsum", [*WORKING_SET, (maxsum, "MOST_IN_DOUBT", 2)]),
    ],
)
def test_a_proof_that_is_given_up_claims_nothing(objective, changes, monkeypatch):
    switch_off_heuristics(monkeypatch)
    for change in changes:
        monkeypatch.setattr(*change)
    given_up = 0
    for seed, problem, quotas, oracle in cases(objective, 100, first=1000):
        ledger = LevelBounds(problem, quotas[:1])
        ledger.add_solution(oracle.rows[oracle.ranked(quotas[0])[0]])
        ledger.update_bound(0, problem.scale)
        engine = campaign._engine_for(problem, Workers(1), np.random.default_rng(seed))
        finish(prover.LevelSearch(problem, engine, LevelView(ledger, 0)).advance(10**7, ledger.rows(0), 0))
        oracle.check(quotas[0], ledger.outcome(0))
        given_up += not ledger.is_closed(0)
    assert given_up > 20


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
            outcomes = solve_levels(
                problem, quotas, SolveParameters(workers=1 + route % 2, seed=route)
            ).outcomes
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
    first, second = (
        solve_levels(problem, quotas, SolveParameters(workers=2, seed=3)).outcomes for _ in range(2)
    )
    assert first[0].value == first[0].bound
    assert all(np.array_equal(one.rows, other.rows) for one, other in zip(first, second, strict=True))


def test_thousands_of_copies_do_not_stop_a_max_sum_proof():
    rng = np.random.default_rng(0)
    points = rng.integers(0, 2, (20_000, 2)).astype(float)
    membership = membership_from(rng.integers(0, 3, (20_000, 1)))
    problem = Problem(Space.from_features(points, "euclidean"), membership, 6, "maxsum")
    (outcome,) = solve_levels(
        problem, random_quotas(rng, membership, 6, 0), SolveParameters(time_limit=20)
    ).outcomes
    # Two opposite corners of the square twice, and the other two once.
    assert outcome.bound == outcome.value == pytest.approx(8 + 5 * 2**0.5)


def test_whole_values_near_two_to_the_53_are_exact(monkeypatch):
    switch_off_heuristics(monkeypatch)
    for seed in range(40):
        rng = np.random.default_rng(seed)
        upper = np.triu(2.0**50 + rng.integers(0, 4, (11, 11)), 1)
        membership, distances = membership_from(rng.integers(0, 3, (11, 1))), upper + upper.T
        problem, oracle = case_of(distances, "precomputed", membership, 4, ("maxmin", "maxsum")[seed % 2])
        quotas = random_quotas(rng, membership, 4, 2)
        assert problem.whole
        outcomes = solve_levels(problem, quotas, SolveParameters()).outcomes
        assert [outcome.bound for outcome in outcomes] == [
            oracle.optimum(quota) or -np.inf for quota in quotas
        ]


@pytest.mark.parametrize("objective", ["maxmin", "maxsum"])
def test_a_finished_search_leaves_no_matrix_to_the_garbage_collector(objective):
    rng = np.random.default_rng(0)
    membership = membership_from(rng.integers(0, 3, (300, 1)))
    problem = Problem(Space.from_features(rng.normal(size=(300, 3)), "euclidean"), membership, 8, objective)
    quotas = random_quotas(rng, membership, 8, 2)
    solve_levels(problem, quotas, SolveParameters())  # compiling leaves garbage of its own
    gc.collect()
    gc.disable()
    try:
        solve_levels(problem, quotas, SolveParameters())
        assert not [
            thing for thing in gc.get_objects() if isinstance(thing, rough.Float32Distances | part.Part)
        ]
    finally:
        gc.enable()
