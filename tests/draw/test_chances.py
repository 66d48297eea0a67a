"""The draw against the enumeration of all selections, with scores as exact fractions."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linprog

from freewidth.deadline import Deadline
from freewidth.draw import narrowing, several_columns
from freewidth.draw.lots import draw
from freewidth.pool.model import Grouping, Pool
from freewidth.quota.membership import membership_of
from freewidth.quota.model import Quota
from freewidth.quota.program import Unresolved

SCORES = (
    None,
    ["0", "1", "2"],
    ["0", "0.1", "0.2", "0.3", "0.4"],
    ["-1/3", "0", "1/3", "2/3", "1"],
    ["1000000.1", "1000000.2", "1000000.3"],
    ["-1e12", "0.001", "0.002", "0.003"],
)


def membership_for(labels, included=()):
    groupings = tuple(
        Grouping(str(at), tuple("abcdefgh"), codes.astype(np.int32)) for at, codes in enumerate(labels)
    )
    size, included = labels.shape[1], np.array(included, np.int64)
    return membership_of(
        Pool(np.zeros((size, 0)), (), "euclidean", groupings, np.arange(size), None, included)
    )


class Case:
    def __init__(self, seed, columns=None):
        self.rng = rng = np.random.default_rng(seed)
        self.size, self.k = size, k = int(rng.integers(7, 13)), int(rng.integers(2, 6))
        self.labels = rng.integers(0, rng.integers(2, 4), (columns or rng.integers(1, 5), size))
        self.included = rng.permutation(size)[: rng.choice([0, 0, 1, 2])]
        self.membership = membership_for(self.labels, self.included)
        near = self.membership.counts(rng.permutation(size)[:k])
        floors = np.maximum(near - rng.choice([0, 0, 1, k], len(near)), 0)
        self.quota = Quota(floors, np.minimum(near + rng.choice([0, 1, k], len(near)), k))
        spelt = SCORES[seed % len(SCORES)]
        self.exact = [Fraction(text) for text in rng.choice(spelt or ["0"], size)]
        self.gains = spelt and np.array(self.exact, float)
        self.tickets = rng.integers(0, 2**64, size, np.uint64)

    def best_selections(self):
        totals = {
            rows: sum(self.exact[row] for row in rows)
            for rows in combinations(range(self.size), self.k)
            if set(self.included) <= set(rows) and self.quota.admits(self.membership.counts(np.array(rows)))
        }
        most = max(totals.values(), default=0)
        return [rows for rows, total in totals.items() if total == most]

    def draw(self, seed=0, **options):
        return draw(self.membership, self.quota, self.k, self.gains, self.tickets, seed, **options)


def leximin(selections, size):
    """Ogryczak's way, which needs no duals: maximise the sum of the 1, 2, … smallest chances in turn."""
    holds = np.array([[row in rows for rows in selections] for row in range(size)], float)
    varies, count = np.ptp(holds, axis=1) > 0, len(selections)
    width = int(varies.sum())
    if not width:
        return holds[:, 0]
    rules, limits = np.zeros((0, count)), []
    for smallest in range(1, width + 1):
        rules = np.pad(rules, ((0, 0), (0, width + 1)))
        below = np.zeros((width, rules.shape[1]))
        below[:, :count], below[:, -width - 1], below[:, -width:] = -holds[varies], 1, -np.eye(width)
        costs = np.zeros(rules.shape[1])
        costs[-width - 1], costs[-width:] = -smallest, 1
        rules, limits = np.vstack([rules, below]), [*limits, *[0] * width]
        result = linprog(costs, rules, limits, [np.arange(len(costs)) < count], [1])
        rules, limits = np.vstack([rules, costs]), [*limits, result.fun + 1e-10]
    return holds @ result.x[:count]


def compare(case):
    best, drawn = case.best_selections(), case.draw()
    if not best:
        assert drawn is None
        return
    expected = leximin(best, case.size)
    assert drawn.chances == pytest.approx(expected, abs=1e-6)
    assert drawn.is_leximin and tuple(drawn.rows) in best
    enters = np.array([0 < sum(row in rows for rows in best) < len(best) for row in range(case.size)])
    assert (drawn.entrants, drawn.seats) == (enters.sum(), enters[drawn.rows].sum())
    assert drawn.smallest == drawn.bound == pytest.approx(expected[expected > 1e-6].min(), abs=1e-6)


@pytest.mark.parametrize("seed", range(90))
def test_chances_are_the_leximin_of_all_best_selections(seed):
    compare(Case(seed))


@pytest.mark.parametrize("seed", range(100, 124))
def test_column_generation_alone_gives_the_same_chances(seed, monkeypatch):
    monkeypatch.setattr(several_columns, "mixes_toward", lambda *_: ())
    compare(Case(seed, columns=3))


def tight_case(seed):
    """Four picks that must cover every group of five columns, which split seats would often do better."""
    case = Case(seed, columns=5)
    case.k, case.included = 4, np.zeros(0, np.int64)
    case.membership = membership_for(case.labels)
    case.quota = Quota(np.minimum(case.membership.set_sizes, 1), np.full(case.membership.set_count, 4))
    return case


def test_chances_are_leximin_where_split_seats_would_score_higher(monkeypatch):
    faces = []
    monkeypatch.setattr(
        several_columns,
        "narrowed",
        lambda *given: faces.append(narrowing.narrowed(*given, kinds_at_first=0)) or faces[-1],
    )
    for seed in (406, 494, 525, 572, 575, 602, 687, 709, 895, 914, 933, 940):
        compare(tight_case(seed))
    assert sum(face.gains is not None for face in faces) >= 6


def test_totals_that_cannot_be_told_apart_leave_a_draw_among_equal_scores(monkeypatch):
    def unresolved(*_):
        raise Unresolved

    monkeypatch.setattr(several_columns, "narrowed", unresolved)
    for seed in range(500, 512):
        case = Case(seed, columns=3)
        if best := case.best_selections():
            drawn = case.draw()
            assert tuple(drawn.rows) in best and not drawn.is_leximin
            assert drawn.chances.sum() == pytest.approx(case.k)


def test_different_scores_with_equal_totals_tie():
    membership = membership_for(np.array([[0, 1, 0, 1], [0, 1, 1, 0]]))
    quota = Quota(np.minimum(membership.set_sizes, 1), np.full(16, 2))
    for gains, chances in (([0.1, 0.2, 0.3, 0], [0.5] * 4), ([0.1, 0.2, 0.3, 1e-7], [0, 0, 1, 1])):
        drawn = draw(membership, quota, 2, np.array(gains), np.arange(4, dtype=np.uint64), 0)
        assert drawn.chances == pytest.approx(chances)


def test_a_huge_score_that_must_be_chosen_does_not_make_small_ones_tie():
    membership = membership_for(np.array([[0, 0, 1, 1, 1], [0, 1, 0, 1, 0]]))
    quota = Quota(np.zeros(16, np.int64), np.array([1, 1] + [2] * 14))
    drawn = draw(
        membership, quota, 2, np.array([1e12, 1e12, 1e-5, 2e-5, 2e-5]), np.arange(5, dtype=np.uint64), 0
    )
    assert drawn.chances == pytest.approx([0.5, 0.5, 0, 0.5, 0.5])


@pytest.mark.parametrize("seed", range(200, 248))
def test_row_order_and_rows_without_a_chance_change_nothing(seed):
    case = Case(seed)
    if (drawn := case.draw(seed)) is None:
        return
    kept = case.rng.permutation(np.flatnonzero((drawn.chances > 0) | (case.rng.random(case.size) < 0.4)))
    membership = membership_for(case.labels[:, kept], np.flatnonzero(np.isin(kept, case.included)))
    gains = None if case.gains is None else case.gains[kept]
    again = draw(membership, case.quota, case.k, gains, case.tickets[kept], seed)
    assert sorted(kept[again.rows]) == drawn.rows.tolist()
    assert again.mix.weights.tolist() == drawn.mix.weights.tolist()


@pytest.mark.parametrize("columns", [1, 3])
def test_frequencies_of_the_mix_agree_with_its_chances(columns):
    for seed in (0, 6, 12):
        case = Case(seed, columns)
        if (drawn := case.draw()) is not None:
            seats = np.mean([drawn.mix.counts(each) for each in range(4000)], axis=0)
            cells = case.membership.cell_of
            free = np.delete(cells, case.included)
            sizes = [(free == cells[row]).sum() for row in drawn.mix.members]
            assert seats / sizes == pytest.approx(drawn.chances[drawn.mix.members], abs=0.03)


@pytest.mark.parametrize("looks", [0, 2, 5, 10, 20, 40])
def test_out_of_time_the_chances_are_those_of_the_mix_and_the_bound_holds(looks):
    for seed in range(300, 312):
        case, left = Case(seed, columns=3), iter([9.0] * looks)
        if best := case.best_selections():
            drawn = case.draw(
                deadline=Deadline(lambda left=left: next(left, 0.0)), best=np.array(best[0]), least_seconds=0
            )
            assert tuple(drawn.rows) in best and drawn.chances.sum() == pytest.approx(case.k)
            assert drawn.bound >= case.draw().smallest - 1e-9
