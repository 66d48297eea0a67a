"""Quotas as people write them: percentages, files, rules for one column, and absent labels."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from openpyxl import Workbook

import freewidth as fw
from freewidth.quota.apportion import apportion
from freewidth.quota.terms import RULES
from freewidth.verification.apportionment import seats_by_level

PEOPLE = pl.DataFrame(
    {
        "id": [f"p{row}" for row in range(20)],
        "points": range(20, 0, -1),
        "sex": ["Male"] * 9 + ["Female"] * 11,
        "home": [f"h{row // 2}" for row in range(20)],
        "site": list("abc" + "z" * 17),
    }
)


def select(k=7, **options):
    chosen = fw.select(PEOPLE, k, score="points", **options)
    assert not fw.verify(chosen, PEOPLE).failed
    return chosen


def quota_file(tmp_path, text):
    (tmp_path / "q.csv").write_text(text)
    return tmp_path / "q.csv"


def test_floors_round_up_and_caps_round_down():
    chosen = select(group="sex", floors="Female=40%", caps={"Female": "60%"})
    assert (chosen.floors["sex"]["Female"], chosen.caps) == (3, {"sex": {"Female": 4}})
    assert select(10, group="sex", floors="Female=70%").floors["sex"]["Female"] == 7  # 0.7 * 10 > 7 in floats


def test_select_applies_only_the_rules_that_it_is_given():
    assert select(4, group="site", at_most=3).rows == (0, 1, 2, 3)
    assert select(4, group="site", at_most=3, shares="pool").rows == (0, 3, 4, 5)
    assert select(4, group="site", at_most=3, seats=4).rows == (0, 3, 4, 5)


@pytest.mark.parametrize("seats", [0, "free"])
def test_the_rules_hold_where_no_seat_is_apportioned(seats):
    chosen = select(4, group="sex", at_most=2, seats=seats)
    assert (chosen.rows, chosen.seats, chosen.verdict) == ((0, 1, 9, 10), 0, "costs")


@pytest.mark.parametrize("at_most", ["home:1", {"Home": 1}, ["home=25%"]])
def test_a_rule_for_one_column_names_its_column_and_leaves_the_others(at_most):
    assert select(4, at_most=at_most).rows == (0, 2, 4, 6)
    assert select(4, group="sex", at_most=at_most, shares="Female=50%").rows == (0, 2, 9, 10)


def test_seats_are_apportioned_around_named_rules():
    chosen = select(6, group="site", floors="a=1,b=1", shares="pool")
    assert chosen.floors == {"site": {"a": 1, "b": 1, "c": 0, "z": 4}}


@pytest.mark.parametrize("rule", RULES)
def test_apportionment_with_limits_for_each_group(rule):
    rng = np.random.default_rng(0)
    for _ in range(150):
        weights = rng.integers(1, 9, 4).tolist()
        least = rng.integers(0, 3, 4)
        most = least + rng.integers(0, 5, 4)
        seats = apportion(weights, range(1, 13), rule, least, most)
        assert seats.tolist() == seats_by_level(weights, 12, rule, least.tolist(), most.tolist())[1:]
        assert ((least <= seats) & (seats <= most)).all()
        assert seats.sum(axis=1).tolist() == np.clip(range(1, 13), least.sum(), most.sum()).tolist()


@pytest.mark.parametrize("shares", ["Male=33.3%,Female=66.6%", "Male=0.33,Female=0.66", "Male=45,Female=90"])
def test_rounded_and_counted_shares(shares):
    assert select(6, group="sex", shares=shares).floors == {"sex": {"Female": 4, "Male": 2}}


@pytest.mark.parametrize("shares", ["Male=40%,Female=50%", "Male=45", "Male=0,Female=0"])
def test_shares_that_are_neither_are_refused(shares):
    with pytest.raises(fw.InputError, match="add up to"):
        select(group="sex", shares=shares)


def test_an_absent_label_is_noted_unless_it_is_needed_or_misspelt():
    assert "'Other'" in select(group="sex", caps="Other=1", floors="Other=0").notes[0]
    for rule in ({"caps": "Femal=1"}, {"caps": "F=1"}, {"floors": "Other=1"}, {"caps": "sez:Other=1"}):
        with pytest.raises(fw.InputError, match="no group"):
            select(group="sex", **rule)


@pytest.mark.parametrize(
    "text",
    [
        "column,label,min,max\nsex,Female,3,4\n",
        "feature,value,min,max,min_flex,max_flex\nsex,Female,3,4,0,9\nsex,Male,,,0,9\n",
        "category,feature,min,max\nSEX, female ,40%,60 %\n\nsex,Other,0,100%\n",
        "Our rules\n\nColumn;Label;Max;Min\nsex;Female;57,2%;0,4\nsex;Male;;\n",
        "column,label,min %,max %\nsex,Female,40,60\n",
    ],
)
def test_quota_files_as_people_save_them(tmp_path, text):
    path = quota_file(tmp_path, text)
    chosen = select(quota=path)
    assert (chosen.floors, chosen.caps) == ({"sex": {"Female": 3, "Male": 0}}, {"sex": {"Female": 4}})
    assert fw.verify(chosen, PEOPLE, quota=path).complete


def test_a_workbook_s_percentages_are_shares(tmp_path):
    book = Workbook()
    book.active.append(["Column", "Label", "Min", "Max"])
    book.active.append(["sex", "Female", 0.4, 1])
    book.active["C2"].number_format = book.active["D2"].number_format = "0%"
    book.save(tmp_path / "q.xlsx")
    chosen = select(quota=tmp_path / "q.xlsx")
    assert (chosen.floors["sex"]["Female"], chosen.caps) == (3, {})


def test_a_quota_frame_with_numbers_for_labels():
    data = PEOPLE.with_columns(year=pl.Series([1] * 10 + [2] * 10))
    quota = pl.DataFrame({"column": ["year"], "label": [2], "min": [2], "max": [None]})
    assert fw.select(data, 3, score="points", quota=quota).rows == (0, 10, 11)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("sex,Male,1,2\nsex,Female,4,3", "Line 3 of q.csv gives 'Female' a min of 4, above its max of 3"),
        ("sex,Male,1,2\nsex,male,1,2", "Line 3 of q.csv names 'male' again, after line 2"),
        ("sex,Male,1,2\nsez,Female,1,2", "Line 3 of q.csv names 'sez', and there is no such column"),
        ("sex,Mael,0,2", "Line 2 of q.csv names 'Mael'.*Did you mean 'Male'"),
        ("sex,Male,1,2\n,Female,1,2", "Line 3 of q.csv has no column"),
        ("sex,Male,few,2", "Line 2 of q.csv gives 'Male' the amount 'few'"),
        ("sex,Male,1.5,2", "Line 2 of q.csv gives 'Male' 1.5 seats"),
        ("sex,Male,0.4,1\nsex,Female,0,1", "Line 3 of q.csv.*one seat or 100%"),
        ("sex,Male,8,9", "Line 2 of q.csv gives 'Male' 8 seats and there are 7"),
        ("sex,Male,4,\nsex,Female,4,", "cannot be met.*The smallest change that works"),
    ],
)
def test_a_bad_quota_file_gets_one_message_with_its_line(tmp_path, lines, message):
    with pytest.raises(fw.InputError, match=message):
        select(quota=quota_file(tmp_path, f"column,label,min,max\n{lines}\n"))


def test_verify_sees_another_percentage_and_another_file(tmp_path):
    chosen = select(quota=quota_file(tmp_path, "column,label,min,max\nsex,Female,40%,\n"))
    request = chosen.input["request"]
    rules = [request["rules"][0] | {"amount": "50%"}]
    assert fw.verify(
        replace(chosen, input=chosen.input | {"request": request | {"rules": rules}}), PEOPLE
    ).failed
    assert fw.verify(chosen, PEOPLE, quota=quota_file(tmp_path, "column,label,min\nsex,Female,41%\n")).failed


def test_a_result_without_rules_keeps_its_meaning_of_at_most():
    chosen = select(4, group="site", at_most=3, shares="pool")
    request = {
        key: value for key, value in chosen.input["request"].items() if key not in ("rules", "apportioned")
    }
    assert fw.verify(replace(chosen, input=chosen.input | {"request": request}, draw=None), PEOPLE).complete
