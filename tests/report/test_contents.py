"""What the reports say, read from the terminal text."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import freewidth as fw
from freewidth.report.contents import document, headline
from freewidth.report.terminal import render
from tests.report.samples import (
    HOSTILE,
    NAMES,
    applicants,
    cloud,
    line,
    loosened,
    paradox,
    penguins,
    sample,
    words,
)


def table(result, topic, limit=40):
    section = next(section for section in document(result, limit).sections if section.topic == topic)
    return [dict(zip(section.blocks[0].columns, row, strict=True)) for row in section.blocks[0].rows]


def test_wine_quality_in_plain_words(public_data):
    curve = fw.measure(public_data / "uci" / "winequality-red.csv", 10, group="quality")
    text = words(curve)
    assert headline(curve) == "8 of 10 seats are free: reserving them loses no diversity."
    assert "Level 9 lowers diversity" in text and "The whole quota lowers diversity" in text
    assert ", ".join(curve.levels[8].ids[:-1]) in text
    assert "By quality, the whole quota shuts out 3" in text and "--at-least 1" in text


def test_the_answer_names_seats_the_unseated_and_the_paradox():
    lead = document(sample("paradox")).lead
    assert "By group, the free seats go to A (2 seats) and B (2 seats). None is reserved for C." in lead
    assert any("shuts out C; --at-least 1 would" in sentence for sentence in lead)
    assert any("there is a loss at level 3" in sentence for sentence in lead)
    assert "level 3 costs something" in words(sample("paradox"))
    assert [row["First seat"] for row in table(sample("paradox"), "groups")] == [
        "level 1",
        "level 2",
        "level 3",
    ]


def test_a_remedy_that_cannot_work_says_what_it_needs():
    assert "needs -k 30 or more" in words(sample("thirty groups"))
    assert "needs -k" not in words(sample("paradox"))


def test_equal_levels_fold_but_never_across_a_cost():
    assert [
        (row["Level"], row["Cost"], row["Verdict"], row["C"]) for row in table(sample("paradox"), "levels")
    ] == [
        ("0-2", "0", "free", "0"),
        ("3", "40%", "costs", "1"),
        ("4", "0", "free", "0"),
    ]


def test_a_long_table_keeps_its_ends_and_the_edge_of_the_free_region():
    marks = np.arange(600.0)
    curve = fw.measure(
        pl.DataFrame({"mark": marks, "g": np.where(marks < 500, "a", "b")}),
        100,
        group="g",
        score="mark",
        shares="a=0.9,b=0.1",
    )
    seats = [row["Level"] for row in table(curve, "levels", limit=12)]
    assert len(seats) <= 12 and seats[:2] == ["0", "1"] and seats[-1] == "100"
    assert "Some levels are left out" in words(curve)


def test_many_groups_show_the_change_in_floors():
    curve = sample("thirty groups")
    before, after = (curve.levels[seats].floors["team"] for seats in (11, 12))
    (gainer,) = [label for label in after if after[label] != before[label]]
    assert table(curve, "levels")[-1]["Change in floors"] == f"{gainer} +1"
    assert len(table(curve, "groups", limit=5)) == 5


def test_greedy_is_kept_apart_from_the_cost():
    report = document(sample("paradox"))
    assert "greedy" not in " ".join(report.lead)
    assert "reaches 6, which is 40% short of the optimum, 10" in words(sample("paradox"))


def test_an_unproven_result_leads_with_what_is_useful():
    tight = loosened(0.005, lambda: penguins(objective="maxsum"))
    assert headline(tight) == "The quota lowers diversity by at most 0.5%, however many seats it reserves."
    assert headline(sample("bounded")).startswith(
        "In the best selections found, the quota loses no diversity."
    )
    loose = loosened(0.8, penguins)
    assert headline(loose) == (
        "In the best selections found, the quota lowers diversity by up to 9%. "
        "Proven so far: it costs at most 49.5%."
    )
    assert "may lower diversity: by 9% in the best selections found (2.023 against 2.222)" in words(loose)
    assert "lies between 0 and 10" in words(sample("bounded"))
    assert headline(sample("half found")) == "At least 2 of 4 seats are free. The rest is not settled."


@pytest.mark.parametrize("name", ["bounded", "bounded selection", "nothing found", "no selection"])
def test_nothing_unproven_is_called_free_costly_or_optimal(name):
    report = document(sample(name))
    prose = [report.headline, *report.lead]
    for section in report.sections:
        prose += [section.title, *(block for block in section.blocks if isinstance(block, str))]
    assert re.findall(r"\bfree\b|\boptim\w+|\bcosts (?!at most)", " ".join(prose), re.IGNORECASE) == []


def test_a_proven_loss_of_unproven_size_is_a_range():
    costs = {row["Level"]: row["Cost"] for row in table(loosened(0.1, paradox), "levels")}
    assert (costs["3"], costs["4"]) == ("34% to 45.5%", "at most 9.1%")


def test_a_score_leads_with_its_own_units_and_discloses_the_lottery():
    assert headline(sample("score")).endswith(
        "The whole quota lowers the mean score by 7.5 points (79.5 against 87)."
    )
    assert "A lottery with seed 0 drew 2 of 5 rows" in words(sample("score selection"))
    assert "0.9 x mean score + 0.1 x mean distance" in words(sample("blend"))
    lower = document(sample("negative score"))
    assert "raises the mean score by 5.5 points (73 against 67.5)" in lower.headline
    assert "%" not in " ".join([lower.headline, *lower.lead])


def test_infeasible_levels_name_the_group():
    assert re.search(r"Levels 4 to 6 cannot be met\..*'B'", words(sample("infeasible")))


def test_caps_and_max_cost():
    curve = line([0, 10, 20, 1, 2], "AAABB", 3, vary="caps", max_cost=0.2)
    assert headline(curve).startswith("A cap of 3 on every group is free")
    assert "A cap of 2 lowers diversity by 10% (9 against 10). Within --max-cost 0.2, a cap of 2 is" in words(
        curve
    )
    assert headline(line([0, 10, 20, 1, 2], "AAABB", 3, caps=[2])) == "None of the caps measured is free."


def test_a_selection_says_what_its_quota_cost_and_who_made_way():
    chosen = sample("score selection")
    assert f"brings in {' and '.join(chosen.brought_in)}, and pushes out 002 and 003" in words(chosen)
    assert headline(sample("plain selection")) == "10 rows chosen, with no quota."
    assert [row["Cap"] for row in table(sample("selection"), "groups")] == ["-", "-", "1"]


def test_a_group_that_was_barred_is_not_called_shut_out():
    assert "shuts out" not in words(fw.select(applicants(), 4, group="school", score="mark", caps={"B": 0}))
    assert "shuts out B" in words(fw.select(applicants(), 4, group="school", score="mark", seats=0))


def test_assumptions_are_stated():
    frame = cloud(40, 2).with_columns(a=pl.when(pl.int_range(40) == 7).then(500.0).otherwise("a"))
    text = words(
        fw.measure(
            frame, 4, group="team", exclude=[0], include=[1], shares="team 00=0.25,team 01=0.75", at_least=1
        )
    )
    for stated in (
        "Pool: 39 rows, with 1 more excluded.",
        "euclidean on 3 features, standardised to z-scores: a, b and c.",
        "site (text)",
        "targets team 00 25% and team 01 75%; at least 1 for each group",
        "--include: 1.",
        "Share of the distance in the selection",
        "is a far outlier (by position from 0: 7)",
    ):
        assert stated in text


def test_diagnostics_and_resampling():
    curve = sample("evidence")
    assert f"Optimal selections with no quota: {curve.diagnostics['optima']}." in words(curve)
    assert (
        len(
            table(
                replace(curve, diagnostics=curve.diagnostics | {"alignment": {}, "optima": None}),
                "diagnostics",
            )
        )
        == 7
    )
    moved = {
        "settled": 4,
        "unsettled": 1,
        "counts": {"3": 1, "6": 3},
        "spread": {"min": 3, "median": 6, "max": 6},
    }
    text = words(replace(curve, resample=curve.resample | moved))
    assert "the 4 settled out of 5 subsamples of 90% of the rows, M* runs from 3 to 6" in text
    assert "not counted: 1 not settled" in text


def test_a_batch_does_not_speak_for_pools_that_failed():
    batch = sample("batch")
    level = batch.summary["free_in_measured_pools"]
    assert (
        headline(batch) == f"{level} of 5 seats are free in every pool measured (4 of 5, one for each site)."
    )
    assert f"=tiny: {batch.failures['=tiny']}" in words(batch)
    assert [row["Free seats"] for row in table(batch, "pools")] == [
        str(each.free_seats) for each in batch.curves.values()
    ]
    assert batch.summary["findings"]["sentences"][0] in words(batch)


def test_users_text_is_neither_markup_nor_control_code():
    text = str(sample("hostile"))
    assert all(label in text for label in HOSTILE[:4])
    assert "\x1b" not in text and "\u202e" not in text
    coloured = render(document(sample("hostile")), colour=True)
    assert "\x1b[31m" not in coloured and r"\x1b[31mred" in coloured


@pytest.mark.parametrize("columns", [40, 100])
@pytest.mark.parametrize("name", NAMES)
def test_every_report_is_ascii_and_fits_the_terminal(monkeypatch, name, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    text = str(sample(name))
    assert text.isascii() and max(map(len, text.splitlines())) <= columns
    assert not re.search(r"\b(None|nan)\b(?! (is|of))", text)


def test_a_small_group_with_picks_is_shown_before_larger_ones_without():
    labels = [f"g{row // 2:02}" for row in range(100)] + ["remote"]
    chosen = fw.select(np.array([*range(100), 1000.0])[:, None], 3, group=labels, seats=0)
    shown = [row["group"] for row in table(chosen, "groups")]
    assert len(shown) == 40 and "remote" in shown


def test_places_are_kilometres_apart():
    places = {"lat": [0, 0, 0], "lon": [0, 1, 90], "name": list("abc"), "kind": list("xyz")}
    text = words(fw.select(places, 2, metric="haversine"))
    assert "is 10008 km, proven optimal" in text
    assert "left out of the distance: name and kind (text)." in text


def test_the_columns_of_an_array_are_not_bare_numbers():
    text = words(fw.select(np.eye(20) * np.arange(1, 21), 2))
    assert "on 20 features, taken as given: columns 1 to 20." in text
    assert "selection: column 20 (52.6%), column 19 (47.4%)," in text


@pytest.mark.parametrize("name", NAMES)
def test_a_report_opens_with_the_task_and_keeps_theory_for_later(name):
    report = document(sample(name))
    assert words(sample(name)).startswith(f"{report.task} {report.headline}")
    assert re.match(r"Task: (choose|draw) \d", report.task)
    opening = " ".join([report.task, report.headline, *report.lead])
    assert "M*" not in opening and "Alabama" not in opening
    for term, meaning in (("level", "A level is|is a level"), ("floor", "is its floor|floor is the fewest")):
        first = next((line for line in [report.headline, *report.lead] if term in line.lower()), None)
        assert first is None or re.search(meaning, first), first


@pytest.mark.parametrize(
    ("objective", "loss"),
    [
        ("maxmin", "The quota lowers diversity by"),
        ("kcenter", "The quota raises the largest distance to the nearest pick by"),
        ("lottery", "The quota lowers the smallest chance from 50% to 33.3%"),
    ],
)
def test_what_is_lost_comes_before_how_much(objective, loss):
    x = np.array([0, 1, 2, 50, 100, 150.0])[:, None]
    chosen = fw.select(x, 3, group=list("AAABBB"), floors={"A": 2}, objective=objective)
    assert loss in headline(chosen)


def test_a_costly_level_never_reads_like_no_quota():
    curve = line([0, 1000.002, 1000.001], "AAB", 2)
    assert "(1000.001 against 1000.002)" in words(curve)
    assert [row["Diversity"] for row in table(curve, "levels")] == ["1000.002", "1000.002", "1000.001"]


def test_a_cut_off_is_the_score_as_given():
    marks = pl.DataFrame({"mark": [91.23456, 80.98765, 70.0], "g": list("aba")})
    assert "80.98765" in words(fw.select(marks, 2, group="g", score="mark"))


def test_many_groups_are_counted_and_long_names_stay_whole(monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    names = [f"balance_not_updated_after_cheque_or_cash_deposit_{group:02}" for group in range(77)]
    curve = fw.measure(
        pl.DataFrame({"mark": range(154), "intent": names * 2}), 30, group="intent", score="mark"
    )
    assert "the whole quota seats 30 of 77 groups and shuts out" in words(curve)
    assert all(name in names for name in re.findall(r"balance_\w*", str(curve)))


@pytest.mark.parametrize(
    ("stopped", "advice"),
    [("time", "a higher --time-limit"), ("gap", "a smaller gap"), ("size", "a smaller k or pool")],
)
def test_a_stopped_report_says_what_would_help(stopped, advice):
    for name in ("bounded", "bounded selection"):
        assert advice in " ".join(document(replace(sample(name), stopped=stopped)).lead)


def test_a_batch_names_its_narrowest_pools():
    batch = sample("batch")
    name, curve = min(batch.curves.items(), key=lambda pool: pool[1].free_seats)
    assert f"The narrowest pools are {name} ({curve.free_seats} seats free)" in words(batch)
    assert table(batch, "pools", limit=2)[0]["site"] == name


def test_positions_are_explained_and_ids_follow_the_tables():
    chosen = sample("selection")
    first, text = chosen.rows[0], words(chosen)
    assert f"position {first} is data row {first + 1}, on line {first + 2} of the file." in text
    assert text.index("Rows from each group") < text.index("Rows by position")
