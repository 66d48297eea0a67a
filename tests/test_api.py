import inspect
import pickle
import re
from dataclasses import FrozenInstanceError, fields
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import freewidth as fw
from freewidth.options import ReadOptions

PARADOX = ([0, 10, 1, 20, 30, 21, 15], "AAABBBC")


def on_a_line(call, x, groups, k, **options):
    if isinstance(groups, str):
        groups = list(groups)
    return call(np.array(x, float)[:, None], k, group=groups, scale="none", **options)


def values(curve):
    return [level.value for level in curve.levels]


@pytest.mark.parametrize(
    ("objective", "expected"), [("maxmin", [10, 10, 10, 6, 10]), ("maxsum", [110, 110, 110, 104, 110])]
)
def test_a_level_can_be_free_above_one_that_costs(objective, expected):
    curve = on_a_line(fw.measure, *PARADOX, 4, objective=objective)
    assert (values(curve), curve.free_seats, curve.free_through) == (expected, 4, 2)
    assert "level 3 costs something" in curve.notes[0] and "'C' has a floor of 1, against 0" in curve.notes[0]
    assert curve.first_seat == {"group": {"A": 1, "B": 2, "C": 3}}
    assert curve.shut_out == {"group": ("C",)}


def test_duplicates_give_distinct_rows_and_no_cost():
    for objective, value in (("maxsum", 4), ("maxmin", 0)):
        curve = on_a_line(fw.measure, [0, 0, 0, 1, 1], "AABAB", 4, objective=objective)
        assert values(curve) == [value] * 5
        assert all(len(set(level.rows)) == 4 and level.cost == 0 for level in curve.levels)
        assert any("trivially free" in note and "Duplicates" in note for note in curve.notes) == (value == 0)


def test_groups_are_not_solved_apart():
    assert values(on_a_line(fw.measure, [0, 5, 10, 0, 5, 10], "AAABBB", 2)) == [10] * 3


def test_an_included_row_counts_toward_k():
    chosen = on_a_line(fw.select, [0, 1, 5, 10], None, 3, include=["1"])
    assert (chosen.value, chosen.rows, chosen.status, chosen.floors) == (4, (1, 2, 3), "optimal", {})


def test_the_spare_seat_goes_to_the_label_that_sorts_first():
    for labels, first in ((list("cccBBBaaa"), "a"), ([10] * 3 + [9] * 3 + [100] * 3, "9")):
        curve = on_a_line(fw.measure, range(9), labels, 4)
        assert [sum(level.floors["group"].values()) for level in curve.levels] == [0, 1, 2, 3, 4]
        assert curve.levels[4].floors["group"][first] == 2


def test_floors_that_cannot_be_met_are_never_relaxed():
    curve = on_a_line(fw.measure, range(10), "AAAAAAAAAB", 6, shares="equal")
    assert [level.verdict == "infeasible" for level in curve.levels] == [False] * 4 + [True] * 3
    assert curve.proven and curve.levels[4].value is None
    assert curve.levels[6].reason == (
        "The floor of 'B' is 3 and the pool has 1 row of it. "
        "The smallest change that works: lower the floor of 'B' from 3 to 1."
    )


def test_floors_beyond_k_are_refused():
    with pytest.raises(fw.InputError, match="floors need 6 seats and there are 5"):
        on_a_line(fw.select, range(9), "AAABBBCCC", 5, floors="A=2,B=2,C=2")


def test_the_last_seat_can_be_the_dear_one():
    assert values(on_a_line(fw.measure, [0, 3, 20, 40, 60], "AABBB", 4)) == [20, 20, 20, 20, 3]


def test_a_floor_in_the_second_column_binds():
    chosen = on_a_line(fw.select, [0, 1, 10], {"race": list("xxx"), "sex": list("mfm")}, 2, floors={"f": 1})
    assert (chosen.value, chosen.cost, chosen.brought_in, chosen.pushed_out) == (9, 0.1, ("1",), ("0",))


def test_shares_are_exact_decimals():
    for shares in ("a=0.9,b=0.1", {"a": 0.9, "b": 0.1}, "b=10%"):
        assert on_a_line(fw.select, range(10), "aaaaabbbbb", 5, shares=shares).floors == {
            "group": {"a": 5, "b": 0}
        }


def test_groups_without_a_target_divide_the_rest_by_size():
    chosen = on_a_line(fw.select, range(12), "aaaabbbbbbcc", 8, shares="a=0.5")
    assert chosen.floors == {"group": {"a": 4, "b": 3, "c": 1}}
    assert chosen.input["request"]["shares"] == {"group": {"a": "1/2", "b": "3/8", "c": "1/8"}}
    assert "no share for 'c'" in on_a_line(fw.select, range(6), "aabbcc", 2, shares="a=0.5,b=0.5").notes[0]


def test_exact_duplicates_under_cosine_are_at_distance_zero():
    assert fw.select(np.array([[0.1, 0.7, 0.3]] * 2), 2, metric="cosine").value == 0


def test_a_free_quota_displaces_nobody():
    for seats in (2, "free"):
        for labels in ("AABB", "ABAB", "ABBA"):
            chosen = on_a_line(fw.select, [0, 0, 9, 9], labels, 2, seats=seats)
            assert (chosen.seats, chosen.verdict, chosen.brought_in, chosen.pushed_out) == (2, "free", (), ())


def test_a_caps_curve_runs_down_to_an_even_split():
    curve = on_a_line(fw.measure, [0, 10, 20, 30, 1, 2], "AAAABC", 4, vary="caps", max_cost=0.8)
    assert [(level.cap, level.value) for level in curve.levels] == [(4, 10), (3, 9), (2, 1)]
    assert (curve.free_cap, curve.affordable_cap, curve.free_seats) == (4, 3, None)
    listed = on_a_line(fw.measure, [0, 10, 20, 30, 1, 2], "AAAABC", 4, caps="1,3")
    assert [(level.cap, level.verdict) for level in listed.levels] == [(3, "costs"), (1, "infeasible")]
    assert "allow only 3 of 4 rows" in listed.levels[1].reason


def test_one_group_is_an_answer_that_says_so():
    curve = on_a_line(fw.measure, range(5), "AAAAA", 3)
    assert curve.free_seats == 3 and "same group" in curve.notes[0]


def test_rows_are_positions_in_the_data_as_given():
    frame = pl.DataFrame({"id": ["a", "b", "c", "d", "e"], "x": [None, 50.0, 0, 4, 9], "g": list("AAABB")})
    chosen = fw.select(frame, 2, group="g", drop_missing=True, exclude="b")
    assert (chosen.rows, chosen.ids) == ((2, 4), ("c", "e"))


@pytest.mark.parametrize(
    ("call", "options", "message"),
    [
        (fw.measure, {"k": 8}, "only 7 rows"),
        (fw.measure, {"k": 1}, "2 or more"),
        (fw.measure, {"group": None}, "needs groups"),
        (fw.select, {"group": None, "at_least": 1}, "needs groups"),
        (fw.select, {"group": None, "floors": "A=1"}, "needs groups"),
        (fw.measure, {"include": "0,1,2,3,4"}, "names 5 rows and k is 4"),
        (fw.measure, {"shares": "A=0.33,B=0.33,C=0.3"}, "add up to 0.96"),
        (fw.select, {"floors": "AA=1"}, "Did you mean 'A'"),
        (fw.select, {"floors": {"A": 10**30}}, "there are 4"),
        (fw.select, {"caps": "A=0", "include": "0"}, " and include names 1 row"),
        (fw.select, {"at_most": 1}, "allow only 3 of 4"),
        (fw.measure, {"time_limit": float("nan")}, "seconds above 0"),
        (fw.measure, {"time_limit": 0}, "seconds above 0"),
        (fw.measure, {"workers": 0}, "^workers"),
        (fw.measure, {"seed": -1}, "^seed"),
        (fw.measure, {"seed": True}, "^seed"),
        (fw.measure, {"progress": True}, "function"),
        (fw.measure, {"drop_missing": "no"}, "True or False"),
        (fw.measure, {"scheduler": "tcp://127.0.0.1:1"}, "of by or resample"),
        (fw.measure, {"by": list("xxxxyyy"), "resample": 3}, "cannot be combined"),
    ],
)
def test_bad_options_say_what_to_change(call, options, message):
    with pytest.raises(fw.InputError, match=message):
        call(np.array(PARADOX[0], float)[:, None], **{"k": 4, "group": list(PARADOX[1])} | options)


def test_results_are_frozen_and_pickle_and_the_arrays_are_untouched():
    rng = np.random.default_rng(0)
    points, scores, groups = rng.normal(size=(30, 3)), rng.normal(size=30), rng.integers(0, 3, 30)
    before = [array.copy() for array in (points, scores, groups)]
    for call in (fw.measure, fw.select):
        result = call(points, 4, group=groups, score=scores, diversity=0.5, include=["3"])
        assert pickle.loads(pickle.dumps(result)) == result
        with pytest.raises(FrozenInstanceError):
            result.k = 5
    for array, copy in zip((points, scores, groups), before, strict=True):
        assert (array == copy).all() and array.flags.writeable


def test_by_resample_diagnostics_and_verify_are_reached():
    rng = np.random.default_rng(0)
    points, groups = rng.normal(size=(24, 2)), list("ab") * 12
    batch = fw.measure(points, 3, group=groups, by=["x"] * 12 + ["y"] * 12, workers=1)
    assert values(batch.curves["y"]) == values(fw.measure(points[12:], 3, group=groups[12:]))
    curve = fw.measure(points, 3, group=groups, resample=3, diagnostics=True, workers=1)
    assert curve.resample["settled"] == 3 and curve.diagnostics
    assert not fw.verify(curve, points, group=groups).failed
    assert fw.verify(curve, points + np.eye(24, 2), group=groups).failed


def test_every_keyword_is_documented_and_every_read_option_is_a_keyword():
    for call in (fw.measure, fw.select, fw.verify):
        words = set(re.findall(r"\w+", call.__doc__ + fw.measure.__doc__))
        assert set(inspect.signature(call).parameters) <= words
    read_options = {field.name for field in fields(ReadOptions)} - {"needs_distance"}
    assert read_options <= set(inspect.signature(fw.measure).parameters)
    assert read_options - {"by"} <= set(inspect.signature(fw.select).parameters)


def test_every_export_exists():
    assert all(getattr(fw, name) for name in fw.__all__)
    assert not hasattr(fw, "meassure")


def test_a_label_for_each_row_is_an_answer_that_says_what_to_change():
    curve = on_a_line(fw.measure, range(5), "abcde", 3)
    assert "Choose a column whose values repeat" in curve.notes[-1]


def test_a_pool_too_large_for_a_matrix():
    points = np.random.default_rng(0).uniform(size=(200_000, 2))
    points[:4] = [[-1, -1], [-1, 2], [2, -1], [2, 2]]
    curve = fw.measure(points, 4, group=np.arange(200_000) % 2, scale="none")
    assert (values(curve), curve.free_seats, curve.levels[4].rows) == ([3] * 5, 4, (0, 1, 2, 3))


@pytest.mark.parametrize("task", [{"score": np.arange(40.0)}, {}, {"objective": "kmedoids"}])
def test_a_limit_that_the_set_up_has_used_still_ends_with_a_selection(task, monkeypatch):
    monkeypatch.setattr("freewidth.search.clock.time", SimpleNamespace(monotonic=lambda: 0.0))
    points, groups = np.random.default_rng(0).normal(size=(40, 3)), np.repeat(["a", "b"], 20)
    chosen = fw.select(points, 5, group=groups, floors={"a": 3}, time_limit=1e-9, **task)
    assert len(chosen.rows) == 5 and sum(row < 20 for row in chosen.rows) >= 3
    if "score" in task:
        assert chosen.rows == (17, 18, 19, 38, 39) and chosen.status == "optimal"


def test_each_level_has_its_own_floors_and_counts_among_many_groups():
    groups, scores = np.arange(360) % 120, np.random.default_rng(1).normal(size=360)
    curve = fw.measure(np.zeros((360, 1)), 130, group={"g": groups}, score=scores)
    for seats, level in enumerate(curve.levels):
        # The groups are of one size, so seats go round them in order.
        assert list(level.floors["g"].values()) == [seats // 120 + (g < seats % 120) for g in range(120)]
        assert list(level.counts["g"].values()) == np.bincount(groups[list(level.rows)], None, 120).tolist()
