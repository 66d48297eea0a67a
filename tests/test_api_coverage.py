"""The objectives that represent a pool, and weights, candidates and gaps, as a caller meets them."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import freewidth as fw

LINE = np.array([0, 1, 2, 10, 11, 12, 40.0])[:, None]
GROUPS = list("aaaaaab")


def values_by_rows(points, k, objective, weights, allowed):
    distances, found = cdist(points, points), {}
    for rows in itertools.combinations(np.flatnonzero(allowed).tolist(), k):
        nearest = distances[:, rows].min(axis=1)
        found[rows] = nearest.max() if objective == "kcenter" else np.average(nearest, weights=weights)
    return found


@pytest.mark.parametrize("objective", ["kmedoids", "kcenter"])
def test_curves_agree_with_enumeration_and_verify(objective):
    seen = set()
    for seed in range(40):
        rng = np.random.default_rng(seed)
        points, k = rng.integers(0, 30, (11, 2)).astype(float), int(rng.integers(1, 5))
        arrays = {"group": rng.choice(list("abc"), 11), "candidates": np.arange(11) >= seed % 4}
        weights = np.ones(11)
        options = {"shares": "equal", "diagnostics": True}
        if seed % 2:
            weights = arrays["weight"] = rng.choice([0, 0.5, 1, 30], 11) + (np.arange(11) == 0)
            options["shares"] = "weight"
        curve = fw.measure(points, k, objective=objective, **arrays, **options)
        values = values_by_rows(points, k, objective, weights, arrays["candidates"])
        for level in curve.levels:
            floors = level.floors["group"].items()
            allowed = [
                value
                for rows, value in values.items()
                if all((arrays["group"][list(rows)] == label).sum() >= least for label, least in floors)
            ]
            assert level.value == (pytest.approx(min(allowed)) if allowed else None), seed
            if allowed:
                assert level.cost == pytest.approx(min(allowed) / min(values.values()) - 1), seed
                assert sum(level.stands_for) == pytest.approx(weights.sum())
            seen.add(level.verdict)
        assert curve.sense == "min" and fw.verify(curve, points, **arrays).complete, seed
    assert seen >= {"free", "costs"}


def test_a_pick_says_what_it_stands_for_and_a_group_how_it_is_served(tmp_path):
    chosen = fw.select(LINE, 2, objective="kmedian", group=GROUPS, floors={"b": 1})
    assert (chosen.objective, chosen.value, chosen.stands_for) == ("kmedoids", pytest.approx(30 / 7), (6, 1))
    assert chosen.service["group"]["a"] == {"mean": 5, "worst": 10}
    assert "How each group is served" in str(chosen) and "Stands for rows" in str(chosen)
    for name in ("result.json", "result.html", "result.png"):
        chosen.save(tmp_path / name)
    assert fw.load(tmp_path / "result.json") == chosen
    better = {"group": {**chosen.service["group"], "a": {"mean": 4, "worst": 10}}}
    for forged in (replace(chosen, stands_for=(5, 2)), replace(chosen, service=better)):
        assert "values" in fw.verify(forged, LINE, group=GROUPS).summary


@pytest.mark.parametrize("objective", ["kmedoids", "kcenter"])
def test_the_integer_program_confirms_an_optimum_and_refutes_a_forgery(objective):
    points = np.random.default_rng(0).normal(size=(60, 2))
    verification = fw.verify(fw.select(points, 6, objective=objective), points)
    assert verification.complete and "integer program" in str(verification)
    forced = fw.select(points, 6, objective=objective, include=np.argsort(points[:, 0])[:4].tolist())
    asked = {**forced.input, "options": {**forced.input["options"], "include": None}}
    assert fw.verify(replace(forced, input=asked, greedy=None), points).summary.startswith(
        "FAILED: optimality."
    )


def test_no_percentage_is_given_of_an_optimum_of_zero():
    curve = fw.measure(
        np.array([0, 0, 5, 5.0])[:, None], 2, objective="kcenter", group=list("abcc"), shares="a=0.5,b=0.5"
    )
    assert [(level.verdict, level.cost) for level in curve.levels] == [
        ("free", 0),
        ("free", 0),
        ("costs", None),
    ]


@pytest.mark.parametrize("options", [{}, {"objective": "maxsum"}, {"score": LINE[:, 0]}])
def test_only_candidates_are_picked_under_any_objective(options):
    arrays = {"group": GROUPS, "candidates": ["No", "yes", "YES", "no", "y", "true", "0"]}
    curve = fw.measure(LINE, 2, **arrays, **options)
    assert set(curve.baseline.rows) <= {1, 2, 4, 5} and curve.groups == {"group": {"a": 6, "b": 1}}
    assert fw.verify(curve, LINE, **arrays, score=options.get("score")).complete


def test_seats_follow_the_groups_weights():
    curve = fw.measure(LINE, 2, group=GROUPS, weight=[1, 1, 1, 1, 1, 1, 6], shares="weight")
    assert curve.levels[2].floors == {"group": {"a": 1, "b": 1}}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weight": [1, 1, -2, 1, 1, 1, 1]}, "-2 is negative"),
        ({"weight": [1, 1, np.nan, 1, 1, 1, 1]}, "a number is needed"),
        ({"weight": [0] * 7}, "Every weight is 0"),
        ({"weight": [1] * 7, "objective": "maxmin"}, "takes no account of weight"),
        ({"shares": "weight"}, "needs weights"),
        ({"candidates": [1, 0, 0, 0, 0, 0, 0]}, "allows only 1 row"),
        ({"candidates": [1, 1, 2, 0, 0, 0, 0]}, "needs yes or no"),
        ({"candidates": [1, 1, 1, 0, 0, 0, 0], "include": [5]}, "rules out"),
    ],
)
def test_unusable_weights_and_candidates_are_refused(options, message):
    with pytest.raises(fw.InputError, match=message):
        fw.measure(LINE, 2, group=GROUPS, **{"objective": "kmedoids"} | options)


@pytest.mark.parametrize("objective", ["maxmin", "maxsum", "kmedoids"])
def test_a_gap_ends_the_search_and_leaves_levels_bounded(objective):
    points, reports = np.random.default_rng(0).normal(size=(600, 20)), []
    curve = fw.measure(
        points, 30, group=points[:, 0] > 0, objective=objective, gap=0.9, progress=reports.append
    )
    assert curve.stopped == "gap" and "bounded" in {level.status for level in curve.levels}
    assert all(abs(level.bound - level.value) <= 0.9 * level.value for level in curve.levels)
    assert 0 < reports[-1].gap <= 0.9 and reports[-1].free_seats_range[1] == curve.free_seats_range[1]
    assert "within --gap" in " ".join(str(curve).split())
