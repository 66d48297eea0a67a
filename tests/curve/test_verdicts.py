"""What is said about runs that stopped early, from outcomes written by hand."""

import json
from math import inf

import numpy as np
import pytest

import freewidth as fw
from freewidth.curve import measure as measuring
from freewidth.search.baseline import Baseline
from freewidth.search.objective import Outcome
from freewidth.search.solve import Solved

ROWS = np.arange(4)


@pytest.mark.parametrize(
    ("baseline", "level", "verdict", "cost", "cost_range"),
    [
        ((100, 100), (90, 90), "costs", 0.1, (0.1, 0.1)),
        ((100, 125), (100, 125), "unknown", 0, (0, 0.2)),
        ((100, 125), (80, 90), "costs", 0.2, (0.1, 0.36)),
        ((100, inf), (80, inf), "unknown", 0.2, (0, 1)),
        ((0, 5), (0, 5), "unknown", 0, (0, 1)),
        ((-2, -2), (-3, -3), "costs", None, None),
        ((0, 0), (-3, -3), "costs", None, None),
        ((2, 4), (-2, -1), "costs", 2, (1.25, 2)),
    ],
)
def test_costs_and_their_ranges(baseline, level, verdict, cost, cost_range):
    yardstick, outcome = Baseline(*baseline, tolerance=0), Outcome(ROWS, *level)
    assert yardstick.verdict(outcome) == verdict
    assert (yardstick.cost(outcome), yardstick.cost_range(outcome)) == (cost, cost_range)


@pytest.fixture
def stopped(monkeypatch):
    def measure(known, interrupted=False, **options):
        outcomes = [Outcome(None if value == -inf else ROWS, value, bound) for value, bound in known]
        monkeypatch.setattr(measuring, "solve_levels", lambda *_: Solved(outcomes, None, interrupted))
        options = {"group": list("AAAABBBB"), "scale": "none"} | options
        curve = fw.measure(np.arange(8.0)[:, None], 4, **options)
        json.dumps(curve.to_dict(), allow_nan=False)
        return curve

    return measure


def test_an_unknown_level_above_leaves_free_seats_open(stopped):
    curve = stopped([(100, 100), (100, 100), (90, 95), (99, 100), (80, 80)], max_cost=0.01)
    assert [level.verdict for level in curve.levels] == ["free", "free", "costs", "unknown", "costs"]
    assert (curve.free_seats, curve.free_width, curve.free_through) == (None, None, 1)
    assert (curve.free_seats_range, curve.free_seats_estimate, curve.affordable_seats) == ((1, 3), 1, 3)
    assert not curve.proven


def test_an_unknown_level_below_leaves_only_free_through_open(stopped):
    curve = stopped([(100, 100), (90, 100), (100, 100), (80, 90), (80, 90)])
    assert (curve.free_seats, curve.free_through, curve.proven) == (2, None, False)


def test_matching_an_unproven_baseline_is_only_an_estimate(stopped):
    curve = stopped([(100, 101)] * 4 + [(90, 101)])
    assert [level.verdict for level in curve.levels] == ["free"] + ["unknown"] * 4
    assert (curve.free_seats_range, curve.free_seats_estimate) == ((0, 4), 3)
    assert curve.levels[0].cost_range == (0, 0)


def test_a_quota_that_rules_nothing_out_is_free_without_proof(stopped):
    # Any four of these rows hold three of A.
    curve = stopped([(100, inf)] + [(-inf, inf)] * 4, group=list("AAAAAAAB"))
    assert [level.verdict for level in curve.levels] == ["free"] * 4 + ["unknown"]
    assert (curve.levels[3].cost_range, curve.levels[3].value, curve.levels[3].bound) == ((0, 0), 100, None)
    assert (curve.levels[4].status, curve.levels[4].cost, curve.levels[4].rows) == ("unknown", None, ())


def test_free_cap_waits_for_smaller_caps(stopped):
    assert stopped([(100, 100)] * 3 + [(90, 100)], vary="caps").free_cap is None
    assert stopped([(100, 100)] * 3 + [(90, 99)], vary="caps").free_cap == 3


def test_an_interrupt_before_any_selection_still_gives_a_result(stopped):
    with pytest.raises(fw.Interrupted) as caught:
        stopped([(-inf, inf)] * 5, interrupted=True)
    curve = caught.value.result
    assert curve.interrupted and curve.free_seats_range == (0, 4)
    json.dumps(curve.to_dict(), allow_nan=False)
