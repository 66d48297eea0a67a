import numpy as np

import freewidth as fw


def swaps(level, scores, labels, k):
    """Pairs of a chosen row and a tied one that could replace it within the quota, by trying them all."""
    for out in level.rows:
        for into in set(np.flatnonzero(scores == scores[out]).tolist()) - set(level.rows):
            rows = [into if row == out else row for row in level.rows]
            if all(
                floor <= sum(labels[column][rows] == int(label)) <= level.caps.get(column, {}).get(label, k)
                for column, floors in level.floors.items()
                for label, floor in floors.items()
            ):
                yield out, into


def test_the_disclosed_draw_counts_every_row_that_a_swap_could_move():
    rng, draws = np.random.default_rng(0), 0
    for case in range(40):
        labels = {name: rng.integers(0, 3, 24) for name in "abc"[: 1 + case % 3]}
        scores = rng.integers(0, 4, 24)
        at_most = 3 if case % 2 else None
        curve = fw.measure(np.zeros((24, 1)), 7, group=labels, score=scores, at_most=at_most, seed=case)
        for level in curve.levels:
            pairs = list(swaps(level, scores, labels, 7))
            expected = (len({out for out, _ in pairs}), len({row for pair in pairs for row in pair}))
            assert level.lottery == (expected if pairs else None)
            draws += bool(pairs)
    assert draws > 100
