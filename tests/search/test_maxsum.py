"""Max-sum's regions, squares and bit weights against enumeration, each forced onto small pools."""

from dataclasses import replace

import numpy as np
import pytest

from freewidth.deadline import NEVER
from freewidth.kernels.workers import Workers, finish
from freewidth.objectives.maxsum.bit_lift import lift_by_bits
from freewidth.objectives.maxsum.squares import squared, tangent_and_seats
from freewidth.objectives.maxsum.subproblem import Subproblem
from freewidth.search.engine import GaveUp, Proved
from freewidth.search.level_bounds import LevelBounds, LevelView
from tests.search.cases import METRICS, case_of, membership_from, random_case, random_quotas

PROOF_ALONE = {"local_search": False, "whole_pool_rows": 0, "fresh_rows": 0, "many_in_doubt": 0}
REGIONS = {"crowded": np.inf, "few_in_doubt": 0}
PATHS = {
    "regions": (REGIONS, METRICS),
    "regions, then rows": (REGIONS | {"most_regions": 1}, METRICS),
    "no matrix": (REGIONS | {"most_in_doubt": 0, "most_regions": 3}, METRICS),
    "squares": ({"crowded": 0, "before_squares": 0, "squares_seats": 1e6}, ("euclidean",)),
    "priced by squares": (
        REGIONS | {"most_in_doubt": 3, "most_regions": 1, "squares_seats": 1e6},
        ("euclidean",),
    ),
    "bit weights": (
        {"crowded": 0, "few_in_doubt": 0, "before_bit_lift": 0, "bit_lift_steps": 4, "worthwhile_bits": 1e6},
        ("jaccard",),
    ),
}


def crowded_case(seed):
    """Three or four crowds of near copies."""
    rng = np.random.default_rng(seed)
    size, k = 16, int(rng.integers(3, 8))
    centres = rng.normal(size=(rng.integers(3, 5), 2))
    points = centres[rng.integers(len(centres), size=size)] + rng.normal(size=(size, 2)) * 0.03
    membership = membership_from(rng.integers(0, 3, (size, 1 + seed % 2)), [3] if seed % 3 == 0 else ())
    problem, oracle = case_of(points, "euclidean", membership, k, "maxsum")
    return problem, random_quotas(rng, membership, k, 2), oracle


def proofs(problem, quotas, oracle, changes, seed):
    """For each quota that can be met: a level that starts from a worse selection, and a new engine."""
    problem = replace(problem, tuning=replace(problem.tuning, **PROOF_ALONE | changes))
    for quota in quotas:
        if len(ranked := oracle.ranked(quota)):
            worse = ranked[oracle.rough[ranked] < oracle.rough[ranked[-1]] * (1 - 2e-9)]
            known = LevelBounds(problem, [quota])
            known.add_solution(oracle.rows[worse[-1] if len(worse) and seed % 5 else ranked[0]])
            yield quota, known, problem.engine(Workers(1), np.random.default_rng(seed), NEVER), len(worse) > 0


@pytest.mark.parametrize(("changes", "metrics"), PATHS.values(), ids=list(PATHS))
def test_the_proof_alone_finds_the_optimum_and_brackets_it_at_every_step(changes, metrics):
    cases = [random_case(seed, "maxsum", (6, 16), metrics) for seed in range(3000, 3040)]
    cases += [crowded_case(seed) for seed in range(6) if "euclidean" in metrics]
    improved = 0
    for seed, (problem, quotas, oracle) in enumerate(cases):
        for quota, known, engine, was_worse in proofs(problem, quotas, oracle, changes, seed):
            steps, bound = engine.refute(LevelView(known, 0), -np.inf), np.inf
            with pytest.raises(StopIteration) as end:
                while True:
                    next(steps)
                    if known.bounds[0] < bound:
                        bound = known.bounds[0]
                        oracle.check(quota, known.outcome(0))
            known.update_bound(0, end.value.value.bound)
            assert known.is_closed(0), seed
            oracle.check(quota, known.outcome(0))
            improved += was_worse
    assert improved > 100


@pytest.mark.parametrize("changes", [REGIONS, PATHS["no matrix"][0], PATHS["squares"][0]])
def test_a_target_is_refuted_only_if_nothing_beats_it(changes):
    for seed in range(4):
        problem, quotas, oracle = crowded_case(seed)
        for factor in (1 - 1e-7, 1 + 1e-7):
            for quota, known, engine, _ in proofs(problem, quotas, oracle, changes, 0):
                optimum = float(oracle.optimum(quota))
                end = finish(engine.refute(LevelView(known, 0), factor * optimum))
                assert end == Proved(pytest.approx(max(1, factor) * optimum, rel=1e-9))


def test_a_proof_that_looks_hopeless_goes_on_and_only_its_probes_are_given_up():
    rng = np.random.default_rng(0)
    problem, oracle = case_of(
        rng.normal(size=(24, 12)), "cosine", membership_from(np.zeros((24, 1))), 3, "maxsum"
    )
    changes = {"most_in_doubt": 0, "crowded": 0, "few_in_doubt": 0}
    ((quota, known, engine, _),) = proofs(
        problem, random_quotas(rng, problem.membership, 3, 0), oracle, changes, 1
    )
    level = LevelView(known, 0)
    proof = engine.refute(level, -np.inf)
    while engine.expects_proof(level) is None:
        next(proof)
    assert isinstance(finish(engine.refute(level, level.value * (1 + 1e-6))), GaveUp)
    assert finish(proof) == Proved(pytest.approx(float(oracle.optimum(quota)), rel=1e-9))


def whole_pool(problem, quota):
    rows = np.arange(problem.space.size)
    core = finish(Subproblem.of(problem, Workers(1), rows[:0], rows, 0.0))
    return core, core.model(quota), np.full(len(rows), problem.k / len(rows))


def assert_concave_and_above(quadratic, diagonal, exact):
    assert (quadratic >= exact * (1 - 1e-14)).all()
    centring = np.eye(len(exact)) - 1 / len(exact)
    matrix = quadratic + np.diag(diagonal)
    assert np.linalg.eigvalsh(centring @ matrix @ centring).max() <= 1e-12 * matrix.max()


def test_squares_are_concave_and_above_the_distances():
    made = 0
    for seed in range(3000, 3070):
        problem, quotas, oracle = random_case(seed, "maxsum", (6, 16), ("euclidean",))
        core, model, fractions = whole_pool(problem, quotas[0])
        if tangent := tangent_and_seats(core, fractions)[0]:
            model = squared(model, tangent)
            exact = oracle.distances.astype(float) * problem.pair_weight
            assert_concave_and_above(model.quadratic, model.diagonal, exact)
            made += model.diagonal.min() > 0
    assert made > 50


def test_bit_weights_are_concave_and_above_the_distances_with_empty_rows_and_copies():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        bits = rng.random((20, rng.integers(3, 150))) < rng.choice([0.03, 0.1, 0.6])
        bits[:2], bits[2] = False, bits[3]
        problem, oracle = case_of(bits, "jaccard", membership_from(np.zeros((20, 1))), 3, "maxsum")
        core, model, fractions = whole_pool(problem, random_quotas(rng, problem.membership, 3, 0)[0])
        quadratic, diagonal = finish(lift_by_bits(core, model, fractions, 0.0))
        assert_concave_and_above(quadratic, diagonal, oracle.distances.astype(float))
        assert diagonal[4:].max() > 0
