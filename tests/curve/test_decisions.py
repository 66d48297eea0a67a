"""Decisions, rule costs, the figures of each group and the draw, as `select` gives them."""

import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from openpyxl import load_workbook

import freewidth as fw
from freewidth.cli import main
from freewidth.curve.decisions.ranks import serving_order, spreading_order
from freewidth.geometry.space import Space

PEOPLE = pl.DataFrame(
    {
        "id": ["=1+1", "007", *"cdefghij"],
        "points": [9, 8, 8, 7, 6, 5, 5, 5, 4, 3],
        "sex": list("mmmmffffmf"),
        "x": [0.0, 1, 3, 7, 12, 20, 21, 30, 31, 50],
    }
)
RULES = {"score": "points", "group": "sex", "floors": "f=50%"}


def words(result):
    return " ".join(str(result).split())


def test_every_row_has_its_reason_chance_and_place():
    chosen = fw.select(PEOPLE, 4, decisions=True, **RULES)
    lines = chosen.decisions
    reasons = lines["reason"].to_list()
    assert lines["id"].to_list() == PEOPLE["id"].to_list()
    assert lines["chance"].to_list() == pytest.approx([1, 1 / 2, 1 / 2, 0, 1, 1 / 3, 1 / 3, 1 / 3, 0, 0])
    assert [reasons[row] for row in (0, 3, 4, 9)] == [
        "above the cut",
        "pushed out by the floor of sex:f",
        "brought in by the floor of sex:f",
        "below the cut",
    ]
    assert lines[5:8].sort("ticket").select("reason", "reserve").rows() == [
        ("won the draw", None),
        ("lost the draw", 1),
        ("lost the draw", 2),
    ]
    assert lines.filter("chosen").sort("rank")["score"].to_list() == [9, 8, 6, 5]
    assert (
        lines.filter("chosen")["row"].to_list()
        == chosen.indices.tolist()
        == chosen.to_frame()["row"].to_list()
    )
    assert chosen.lottery == (2, 5)
    assert "decisions" not in chosen.to_dict() and fw.select(PEOPLE, 4, **RULES).decisions is None


def test_a_cap_is_named_and_a_low_score_can_be_best():
    lines = fw.select(
        PEOPLE, 3, score="points", lower_is_better=True, group="sex", caps="f=0", decisions=True
    ).decisions
    assert lines["reason"][9] == "pushed out by the cap on sex:f"
    assert lines["reason"][3] == "brought in by the cap on sex:f"
    assert lines["rank"][8] == 1


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"objective": "maxsum"},
        {"objective": "kmedoids"},
        {"objective": "kcenter"},
        {"score": "points", "diversity": 0.5},
        {"score": "points"},
        {"objective": "lottery"},
    ],
)
def test_decisions_under_every_objective_cover_those_who_are_no_candidates(options):
    table = PEOPLE.with_columns(may=pl.Series([True] * 9 + [False]))
    uses_distance = options.get("objective") != "lottery" and options != {"score": "points"}
    options = options | ({"features": "x", "scale": "none"} if uses_distance else {})
    chosen = fw.select(
        table, 4, group="sex", candidates="may", exclude="c", decisions=True, explain=True, **options
    )
    lines = chosen.decisions
    assert lines["row"].to_list() == [0, 1, *range(3, 10)] and lines["reason"][-1] == "not a candidate"
    assert sorted(lines["rank"].drop_nulls()) == [1, 2, 3, 4] and lines["reserve"].count() == 4
    if uses_distance:
        x, place = table["x"].to_numpy(), dict(table.select("id", "x").rows())
        expected = np.abs(x[lines["row"].to_numpy(), None] - x[chosen.indices]).min(axis=1).tolist()
        assert lines["distance"].to_list() == pytest.approx(expected)
        assert [abs(place[a] - place[b]) for a, b in lines.select("id", "nearest").rows()] == expected
    assert not fw.verify(chosen, table).failed


@pytest.mark.parametrize("name", ["d.csv", "d.xlsx", "d.parquet"])
def test_the_file_of_decisions_keeps_text_as_text(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    PEOPLE.rename({"sex": "rank"}).write_csv("p.csv")
    line = f"select p.csv -k 4 --score points --at-least rank:2 -o rows.csv --decisions {name}"
    assert CliRunner().invoke(main, line.split(), catch_exceptions=False).exit_code == 0
    if name == "d.xlsx":
        ids = [cell.value for cell in load_workbook(name).active["B"][1:] if cell.data_type == "s"]
    else:
        ids = (pl.read_csv(name, infer_schema=False) if name == "d.csv" else pl.read_parquet(name))[
            "id"
        ].to_list()
    assert ids == ["'=1+1" if name == "d.csv" else "=1+1", *PEOPLE["id"][1:]]
    for taken in ("p.csv", "rows.csv"):
        assert CliRunner().invoke(main, line.replace(name, taken).split()).exit_code == 2


@pytest.mark.parametrize("objective", ["score", "maxmin", "maxsum"])
def test_rule_costs_agree_with_enumeration(objective):
    rng = np.random.default_rng(3)
    for _ in range(12):
        x = rng.integers(0, 12, 9).astype(float)
        groups = {"g": rng.permutation(list("aaabbbccc")), "h": rng.permutation(list("uuuuvvvvv"))}
        rules = [("g", "a", "floor", 2), ("h", "u", "floor", 1), ("g", "b", "cap", 1), ("h", "v", "cap", 2)]

        def best(kept, x=x, groups=groups):
            values = []
            for rows in map(list, combinations(range(9), 4)):
                counts = [(groups[column][rows] == label).sum() for column, label, *_ in kept]
                if all(
                    n >= at if kind == "floor" else n <= at
                    for n, (*_, kind, at) in zip(counts, kept, strict=True)
                ):
                    gaps = [abs(a - b) for a, b in combinations(x[rows], 2)]
                    values.append(
                        {"score": x[rows].mean(), "maxmin": min(gaps), "maxsum": sum(gaps)}[objective]
                    )
            return max(values, default=None)

        if best(rules) is None:
            continue
        how = {"score": x} if objective == "score" else {"objective": objective}
        chosen = fw.select(x[:, None], 4, group=groups, floors="a=2,u=1", caps="b=1,v=2", explain=True, **how)
        found = {(each.column, each.label, each.kind, each.limit): each for each in chosen.rule_costs}
        for rule in rules:
            gain = best([other for other in rules if other != rule]) - best(rules)
            stated = (found[rule].gain, *found[rule].gain_range) if rule in found else (0, 0, 0)
            assert stated == pytest.approx((gain,) * 3)


def test_rule_costs_and_the_draw_are_saved_reported_and_verified(tmp_path):
    chosen = fw.select(PEOPLE, 4, explain=True, **RULES)
    chosen.save(tmp_path / "r.json")
    assert fw.load(tmp_path / "r.json") == chosen and fw.verify(tmp_path / "r.json", PEOPLE).complete
    assert "sex f at least 2 1 exactly" in words(chosen) and "drew 2 of 5" in words(chosen)
    (rule,), request = chosen.rule_costs, chosen.input["request"]
    forgeries = [
        {"rule_costs": (replace(rule, gain=0.5, gain_range=(0.5, 0.5)),)},
        {"rule_costs": (replace(rule, gain=1.5, gain_range=(1.5, 1.5)),)},
        {"draw": None},
        {"draw": replace(chosen.draw, smallest=0.4)},
        {"draw": replace(chosen.draw, entrants=4)},
        {"cutoffs": {"sex": {"f": 6.0, "m": 8.0}}},
    ]
    others = (fw.select(PEOPLE, 4, seed=seed, **RULES) for seed in range(1, 20))
    other_seed = next(other for other in others if other.rows != chosen.rows).input["request"]["seed"]
    forgeries.append({"input": chosen.input | {"request": request | {"seed": other_seed}}})
    assert [fw.verify(replace(chosen, **forged), PEOPLE).failed for forged in forgeries] == [True] * 7


def test_reports_give_rates_cutoffs_and_the_ratio():
    chosen = fw.select(PEOPLE, 4, **RULES)
    assert "f no quota 0 0% - with the quota 2 40% 5 m no quota 4 80% 7 with the quota 2 40% 8" in words(
        chosen
    )
    assert "0.00 (no quota) and 1.00 (with the quota)" in words(chosen)
    curve = fw.measure(PEOPLE, 4, score="points", group="sex")
    assert "first reaches four fifths at level 3, and stays there." in words(curve)
    assert "The first floor to cost something is 1 for f (sex), at level 1." in words(curve)
    assert curve.to_frame()["rows"].to_list()[0] == [0, 1, 2, 3]


def test_a_free_quota_shows_whose_seats_moved():
    table = pl.DataFrame({"id": range(100, 140), "points": [1] * 40, "sex": ["f"] * 30 + ["m"] * 10})
    chosen = fw.select(table, 10, score="points", group="sex", floors="m=9")
    assert chosen.verdict == "free" and chosen.baseline.ids == fw.select(table, 10, score="points").ids
    assert len(chosen.brought_in) >= 9 - chosen.baseline.counts["sex"]["m"] > 0
    curve = fw.measure(table, 10, score="points", group="sex", shares="m=90%")
    assert curve.baseline.ids == chosen.baseline.ids
    assert "still changes who holds" in words(chosen) and "still changes who holds" in words(curve)
    idle = fw.select(table, 10, score="points", group="sex", caps="m=10")
    assert idle.ids == chosen.baseline.ids and fw.verify(idle, table).complete


def test_a_lottery_is_worth_its_smallest_chance():
    chosen = fw.select(PEOPLE, 4, objective="lottery", group="sex", floors="f=3", explain=True)
    assert (chosen.value, chosen.baseline.value, chosen.cost) == pytest.approx((0.2, 0.4, 0.5))
    assert (chosen.verdict, chosen.status, chosen.rule_costs[0].gain) == (
        "costs",
        "optimal",
        pytest.approx(0.2),
    )
    larger = fw.select(pl.concat([PEOPLE.drop("id")] * 3), 4, objective="lottery", group="sex", floors="f=3")
    assert larger.draw.groups["sex"]["f"] == pytest.approx({"entrants": 15, "chance": 0.2, "lowest": 0.2})
    assert fw.select(PEOPLE, 4, objective="lottery", group="sex").verdict == "free"
    barred = fw.select(PEOPLE, 4, objective="lottery", group="sex", caps="m=0")
    assert (barred.value, barred.draw.smallest) == (0, 0.8) and "other 5 rows" in words(barred)
    assert not fw.verify(chosen, PEOPLE).failed and not fw.verify(barred, PEOPLE).failed
    assert fw.verify(replace(chosen, value=0.3, bound=0.3), PEOPLE).failed
    with pytest.raises(fw.InputError, match="Use select"):
        fw.measure(PEOPLE, 4, objective="lottery", group="sex")


def test_no_group_s_chances_tell_of_one_unselected_row():
    table = pl.DataFrame({"id": [f"P{row}" for row in range(21)], "g": ["a"] * 12 + ["b"] * 8 + ["lone"]})
    draws = (fw.select(table, 3, objective="lottery", at_most="g:2", seed=seed) for seed in range(20))
    chosen = next(each for each in draws if "P20" not in each.ids + each.baseline.ids)
    assert list(chosen.draw.groups["g"]) == ["a"] and "P20" not in json.dumps(chosen.to_dict()) + str(chosen)


def test_sorting_the_file_or_removing_a_row_without_a_chance_changes_no_decision():
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {"id": [f"P{row}" for row in range(200)], "points": rng.integers(0, 8, 200)}
        | {name: rng.choice(list("abc"), 200) for name in ("g", "h")}
    )

    def decided(table):
        chosen = fw.select(table, 30, score="points", at_least="g:30%", at_most="h:11", decisions=True)
        return (
            chosen.decisions.filter(pl.col("score") > 0).select("id", "chosen", "rank", "reason").sort("id")
        )

    assert decided(table)["reason"].str.contains("lost the draw").any()
    assert decided(table).equals(decided(table.filter(pl.col("points") > 0).sort("h", "points")))


def test_any_first_few_ranks_are_spread_out_or_serve_the_most():
    space, picks = Space.from_features(np.array([[0.0], [1], [10], [12], [30]]), "euclidean"), np.arange(5)
    assert spreading_order(space, picks, from_centre=False) == [0, 4, 3, 2, 1]
    assert spreading_order(space, picks, from_centre=True) == [3, 4, 0, 2, 1]
    assert serving_order(space, picks, np.array([1.0, 9, 2, 1, 0.1])) == [1, 2, 3, 4, 0]


def test_a_decision_names_the_row_that_a_spreadsheet_shows(tmp_path):
    path = tmp_path / "people.csv"
    path.write_text('Applicants\n\npoints,essay\n3,"two\nlines"\n9,a\n\n5,b\n')
    lines = fw.select(path, 1, score="points", exclude=[0], decisions=True).decisions
    assert lines.select("row", "sheet_row", "chosen").rows() == [(1, 5, True), (2, 7, False)]
