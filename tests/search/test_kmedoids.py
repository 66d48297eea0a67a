"""The k-medoids engine against enumeration, with the large-pool paths forced onto small pools."""

import itertools
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from freewidth.deadline import NEVER
from freewidth.kernels.workers import Workers, finish
from freewidth.objectives.kmedoids.within_radius import swap_within_radius
from freewidth.options import SolveParameters
from freewidth.search.level_bounds import LevelBounds, LevelView
from freewidth.search.scheduler import Scheduler
from freewidth.search.solve import solve_levels
from tests.search.cases import check_proven
from tests.search.medoid_cases import random_case

BRANCHING = {"steps": 6, "root_patience": 0, "node_stall": 9.0, "node_patience": 1}
STREAMED = {"most_cached": 0, "most_entries": 8, "steps": 10, "tile": 3}
PATHS = {
    "whole": {},
    "regions": BRANCHING | {"near_copy": 99.0},
    "sites, depth first": BRANCHING | {"most_regions": 0, "open_bytes": 0},
    "short columns": {"depth": 1, "fewest_active": -99},
    "streamed": STREAMED,
    "sampled": STREAMED | {"pricing_work": 200, "most_for_greedy": 0},
    "products": {"most_cached": 0, "product_columns": 1, "depth_of_products": 2},
}
on_every_path = pytest.mark.parametrize("changes", PATHS.values(), ids=list(PATHS))


def cases(count, changes, first=0):
    for seed in range(first, first + count):
        problem, quotas, oracle = random_case(seed)
        yield seed, replace(problem, tuning=replace(problem.tuning, **changes)), quotas, oracle


@on_every_path
def test_every_level_is_proven_and_right(changes):
    seen = Counter()
    for seed, problem, quotas, oracle in cases(60, changes, first=110):
        solved = solve_levels(
            problem, quotas, SolveParameters(workers=1 + seed % 2, seed=seed, time_limit=60)
        )
        seen += check_proven(oracle, quotas, solved, seed)
    assert seen["costly"] > 30 and seen["infeasible"] > 10


@on_every_path
def test_the_proof_alone_finds_the_optimum_and_no_bound_on_the_way_is_wrong(changes):
    """From the runner-up, which a bound is likeliest to mistake for the best, or from the worst."""
    improved = 0
    for seed, problem, quotas, oracle in cases(30, changes | {"local_search": False}, first=21):
        workers = Workers(1 + seed % 2, 1, 1)
        for quota in quotas:
            if not len(ranked := oracle.ranked(quota)):
                continue
            worse = ranked[oracle.rough[ranked] < oracle.rough[ranked[-1]] * (1 + 2e-9)]
            known = LevelBounds(problem, [quota])
            known.add_solution(oracle.rows[worse[-1] if len(worse) and seed % 5 else ranked[0]])
            engine = problem.engine(workers, np.random.default_rng(seed), NEVER)
            finish(engine.refute(LevelView(known, 0), -np.inf))
            assert known.is_closed(0), seed
            oracle.check(quota, known.outcome(0))
            improved += len(worse) > 0
        workers.close()
    assert improved > 40


@on_every_path
def test_a_search_stopped_at_any_step_claims_nothing_false(changes):
    open_bounds = 0
    for seed, problem, quotas, oracle in cases(20, changes | {"local_search": False}, first=70):
        known, last = LevelBounds(problem, quotas), None
        for _ in Scheduler(known, Workers(1, 1, 1), seed).run():
            if (state := (known.values.tobytes(), known.bounds.tobytes())) != last:
                last = state
                for level, quota in enumerate(quotas):
                    oracle.check(quota, outcome := known.outcome(level))
                    open_bounds += outcome.value < outcome.bound < 0
    assert open_bounds > 30


def test_greedy_takes_the_site_that_saves_most_among_those_that_the_quota_allows():
    for _, problem, quotas, oracle in cases(70, {}):
        for quota in quotas:
            rows, allowed = finish(problem.greedy(Workers(1), quota)), oracle.rows[oracle.ranked(quota)]
            assert (rows is None) == (not len(allowed))
            for count in range(len(oracle.included), 0 if rows is None else problem.k):
                completions = allowed[np.isin(allowed, rows[:count]).sum(axis=1) == count]
                values = {
                    site: oracle.value([*rows[:count], site])
                    for site in np.setdiff1d(completions, rows[:count])
                }
                scale = oracle.value(rows[: max(count, 1)])  # savings are rounded at this size
                assert values[rows[count]] >= max(values.values()) + scale * Fraction(1, 10**9) - oracle.noise


def test_values_after_swaps_are_those_of_the_swapped_selections():
    for _, problem, _, oracle in cases(40, {}):
        rows = oracle.rows[len(oracle.rows) // 2]
        entrants, values = problem.values_after_swaps(rows, np.empty(0), problem.value(rows))
        for seat, place in itertools.product(range(problem.k), range(len(entrants))):
            true = oracle.value([*np.delete(rows, seat), entrants[place]])
            assert values[seat, place] == pytest.approx(float(true), rel=1e-9, abs=float(oracle.noise))


def test_swaps_within_a_radius_keep_it_and_the_quota():
    improved = 0
    for _, problem, quotas, oracle in cases(70, {}):
        problem = replace(problem, weights=np.ones(problem.clients.size))
        for quota in quotas:
            if len(ranked := oracle.ranked(quota)):
                start = oracle.rows[ranked[len(ranked) // 2]]
                before = problem.assignment(start)[1]
                rows = finish(swap_within_radius(problem, Workers(1), quota, start, before.max()))
                after = problem.assignment(rows)[1]
                assert (oracle.rows[ranked] == rows).all(axis=1).any()
                assert after.max() <= before.max() * (1 + 1e-13)
                assert rows is start or after.sum() < before.sum()
                improved += rows is not start
    assert improved > 60
