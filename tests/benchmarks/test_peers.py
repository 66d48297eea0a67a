from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

pytest.importorskip("ortools", reason="the peers need the bench dependency group")

from benchmarks.peers.exact import peer_curve
from benchmarks.peers.levels import Instance, PeerCurve
from benchmarks.peers.threshold import cover_with_cliques, surviving_rows
from benchmarks.pools import Case, meets, value_of
from benchmarks.session import Disagreement
from benchmarks.suites.exact import Race, check_agreement

K = 4
# Not nested, so that a bound handed to the wrong level shows.
FLOORS = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 0, 3), (2, 2, 0), (4, 0, 0)])
SEEDS = range(4, 8)


def small_pool(seed):
    random = np.random.default_rng(seed)
    # A coarse grid gives ties and twins.
    return random.integers(0, 5, (13, 3)).astype(float), random.permutation(np.arange(13) % 3)


def optima(points, groups, objective):
    values = {rows: value_of(points, rows, "euclidean", objective) for rows in combinations(range(13), K)}
    return [max(value for rows, value in values.items() if meets(groups, rows, floors)) for floors in FLOORS]


@pytest.mark.parametrize(("objective", "reduce"), [("maxmin", False), ("maxmin", True), ("maxsum", False)])
def test_peers_agree_with_enumeration(objective, reduce):
    greedy_misses = 0
    for seed in SEEDS:
        points, groups = small_pool(seed)
        expected = optima(points, groups, objective)
        curve = peer_curve(Case("small", None, 13, objective, K), (points, groups), FLOORS, 60, reduce)
        assert curve.proven
        assert curve.values == pytest.approx(expected)
        assert curve.bounds == pytest.approx(expected)
        instance = Instance(squareform(pdist(points)), groups, K, objective, 0)
        starts = [instance.value(instance.greedy(floors)) for floors in FLOORS]
        greedy_misses += starts != pytest.approx(expected)
    assert greedy_misses, "the solver never had to improve on its start"


@pytest.mark.parametrize("objective", ["maxmin", "maxsum"])
def test_a_peer_without_time_proves_nothing(objective):
    curve = peer_curve(Case("small", None, 13, objective, K), small_pool(0), FLOORS, 0, False)
    assert not curve.proven
    assert all(
        value <= best + 1e-9
        for value, best in zip(curve.values, optima(*small_pool(0), objective), strict=True)
    )


def test_cliques_cover_exactly_the_conflicts():
    conflict = squareform(pdist(np.random.default_rng(0).random((70, 2)))) < 0.3
    covered = np.eye(70, dtype=bool)
    for clique in cover_with_cliques(conflict):
        covered[np.ix_(clique, clique)] = True
    assert (covered == conflict).all()


def test_reductions_keep_one_twin_of_each_group():
    apart = squareform(pdist([[0], [0], [0], [5], [10]])) >= 6
    assert surviving_rows(apart, np.array([0, 0, 1, 0, 0]), 2).tolist() == [0, 2, 4]


def test_a_selection_above_the_other_sides_bound_is_a_disagreement():
    check_agreement([(2.0, 3.0)], PeerCurve([2.5], [4.0]))
    for peer in (PeerCurve([3.1], [4.0]), PeerCurve([1.0], [1.9])):
        with pytest.raises(Disagreement):
            check_agreement([(2.0, 3.0)], peer)


def test_a_cap_shows_no_more_than_it_can():
    assert Race(400, ours_proven=True, peer_proven=False).reaches(300) is True
    assert Race(200, ours_proven=True, peer_proven=False).reaches(300) is None
    assert Race(200, ours_proven=True, peer_proven=True).reaches(300) is False
    assert Race(1, ours_proven=False, peer_proven=False).reaches(1) is None
