"""The fractional bound and the pair weights, on graphs small enough to enumerate."""

from itertools import combinations

import numpy as np

from freewidth.kernels import bitset
from freewidth.objectives.maxmin import pair_weights
from freewidth.objectives.maxmin.cover import Cover, dual_ascent
from freewidth.objectives.maxmin.graph import Graph
from freewidth.search.rules import Rules


def cliques_of(linked, groups, need, floors, caps):
    for rows in map(list, combinations(range(len(linked)), need)):
        counts = np.bincount(groups[rows], minlength=2)
        if linked[rows][:, rows].sum() == need * (need - 1) and all((floors <= counts) & (counts <= caps)):
            yield rows


def test_a_cover_rules_out_no_clique_as_it_moves_from_graph_to_graph():
    refuted = dropped = 0
    for seed in range(150):
        rng = np.random.default_rng(seed)
        need, groups = int(rng.integers(3, 5)), rng.integers(0, 2, 12)
        floors, caps = rng.integers(0, 3, 2), rng.integers(2, need + 1, 2)
        upper = np.triu(rng.random((12, 12)) < rng.uniform(0.4, 0.8), 1)
        linked, cover, origins = upper | upper.T, None, None
        for _ in range(3):
            graph = Graph.of(
                bitset.pack(linked), Rules(need, groups[:, None], np.array([0, 2]), floors, caps)
            )
            cover, alive = (
                Cover.of(graph) if cover is None else cover.moved_to(graph, origins),
                graph.everything(),
            )
            for _ in range(3):
                cover, alive, _ = dual_ascent(graph, alive, cover)
            needed = {row for rows in cliques_of(linked, groups, need, floors, caps) for row in rows}
            assert not needed or (cover.room >= 0 and needed <= set(bitset.items(alive))), seed
            refuted += cover.room < 0
            dropped += bool(needed) and len(bitset.items(alive)) < 12
            # Vertices are split or left out, as clusters are, and one comes that the cover has not seen.
            origins = rng.integers(0, 12, 12)
            linked, groups = linked[origins][:, origins], groups[origins]
            origins[0], groups[0] = -1, rng.integers(2)
            linked[0, 1:] = linked[1:, 0] = rng.random(11) < 0.7
    assert refuted > 50 and dropped > 20


def test_penalties_stay_the_sums_of_the_pair_weights_when_old_pairs_are_forgotten():
    rng, size = np.random.default_rng(0), 200
    pairs, penalty, members = pair_weights.PairWeights.of(size), np.zeros(size, np.int32), np.arange(6)
    pair_weights.forget_all.py_func(pairs)
    for _ in range(3000):
        pair_weights.raise_weight.py_func(pairs, *members[:2], 16, members, penalty)
        pair_weights.spread_weights.py_func(pairs, members[0], -1, penalty)
        members[0] = rng.choice(np.setdiff1d(np.arange(size), members))
        pair_weights.spread_weights.py_func(pairs, members[0], 1, penalty)
        rng.shuffle(members)
    assert pairs.latest[-1] > len(pairs.items) and penalty.any()
    for member in members:
        pair_weights.spread_weights.py_func(pairs, member, -1, penalty)
    assert not penalty.any()
