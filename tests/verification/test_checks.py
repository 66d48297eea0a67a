"""Honest results pass, and a change to any field is caught by the check that covers it."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

import freewidth as fw
from freewidth.report.saved import from_dict
from freewidth.verification.checks import verify_result

RANDOM = np.random.default_rng(3)
POINTS = RANDOM.normal(size=(14, 3)).round(2)
SCORES = RANDOM.integers(-5, 20, 14) / 10
SEX, SITE = list("fmmfmmmfmmmmfm"), list("aaaaaaabbbbccd")


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "pool.csv"
    rows = [
        f"p{row},{x},{y},{z},{SCORES[row]},{SEX[row]},{SITE[row]},q{row % 2}"
        for row, (x, y, z) in enumerate(POINTS)
    ]
    path.write_text("\n".join(["id,x,y,z,merit,sex,site,query", *rows]) + "\n")
    return path


@pytest.fixture(scope="module")
def paradox(tmp_path_factory):
    """Max-sum values 110, 110, 110, 104, 110."""
    path = tmp_path_factory.mktemp("data") / "paradox.csv"
    path.write_text("x,g\n0,A\n10,A\n1,A\n20,B\n30,B\n21,B\n15,C\n")
    return path, fw.measure(path, 4, group="g", scale="none", objective="maxsum", max_cost=0.01)


def outcomes(result, data, time_limit=60, **overrides):
    record = from_dict(result) if isinstance(result, dict) else result
    return {name: outcome for name, outcome, _ in verify_result(record, data, overrides, time_limit).checks}


def changed(result, path, value):
    saved = place = result.to_dict()
    *way, last = (int(step) if step.isdigit() else step for step in path.split("."))
    for step in way:
        place = place[step]
    assert place[last] != value
    place[last] = value
    return saved


@pytest.mark.parametrize(
    "objective",
    [
        {},
        {"objective": "maxsum", "metric": "cosine"},
        {"objective": "maxsum", "metric": "manhattan", "scale": "rank"},
        {"metric": "gower"},
        {"metric": "haversine", "features": "x,y"},
        {"score": "merit"},
        {"score": "merit", "lower_is_better": True},
        {"score": "merit", "diversity": 0.4},
        {"score": "merit", "diversity": 0.7, "lower_is_better": True, "metric": "cosine"},
    ],
    ids=str,
)
@pytest.mark.parametrize(
    ("call", "quota"),
    [
        ("measure", {"group": "site", "max_cost": 0.05}),
        ("measure", {"group": ["site", "sex"], "shares": "equal", "apportion": "dhondt"}),
        ("measure", {"group": "site", "at_least": 1, "at_most": 2, "include": "p0", "exclude": "p3"}),
        ("measure", {"group": "sex", "shares": "f=0.9,m=0.1"}),
        ("measure", {"group": "site", "vary": "caps", "max_cost": 0.05}),
        ("measure", {"group": "sex", "by": "query"}),
        ("select", {}),
        ("select", {"group": "site", "seats": "free"}),
        ("select", {"group": ["site", "sex"], "floors": "sex:f=3", "caps": "site:a=2"}),
    ],
    ids=str,
)
def test_honest_results_pass_every_check(table, objective, call, quota):
    verification = fw.verify(getattr(fw, call)(table, 6, **objective, **quota), table)
    assert verification.complete, str(verification)
    assert verification.summary.startswith("Verified: all")


@pytest.mark.parametrize(
    ("path", "value", "check"),
    [
        ("input.sha256", "0" * 64, "input hash"),
        ("input.rows", 8, "pool"),
        ("input.metric", "cosine", "pool"),
        ("input.features", ["y"], "pool"),
        ("input.request.k", 99, "pool"),
        ("input.request.apportion", "by lot", "pool"),
        ("input.request.apportion", "dhondt", "floors"),
        ("k", 3, "pool"),
        ("objective", "maxmin", "pool"),
        ("groups.g.A", 4, "floors"),
        ("levels.3.floors.g.C", 0, "floors"),
        ("levels.3.seats", 2, "floors"),
        ("levels.3.caps", {"g": {"A": 1}}, "floors"),
        ("levels.3.rows", [0, 2, 4, 5], "selections"),
        ("levels.3.rows", [0, 0, 4, 6], "selections"),
        ("levels.3.rows", [0, 4, 6, 10**30], "selections"),
        ("levels.3.rows", [-1, 0, 4, 6], "selections"),
        ("levels.3.rows", [], "selections"),
        ("levels.3.status", "infeasible", "selections"),
        ("levels.3.rows", [0, 1, 3, 6], "values"),
        ("levels.3.counts.g.C", 0, "counts"),
        ("levels.3.ids", ["0", "1", "2", "3"], "ids"),
        ("levels.3.value", 105, "values"),
        ("levels.3.score", 1.0, "values"),
        ("baseline.value", 111, "values"),
        ("greedy.value", 1, "values"),
        ("levels.3.bound", 105, "statuses"),
        ("levels.3.status", "bounded", "statuses"),
        ("levels.3.verdict", "free", "verdicts"),
        ("levels.3.verdict", "unknown", "verdicts"),
        ("levels.4.verdict", "costs", "verdicts"),
        ("levels.3.cost", 0.01, "costs"),
        ("levels.3.cost_range", [0.0, 0.06], "costs"),
        ("greedy.shortfall", 0.5, "costs"),
        ("proven", False, "summary"),
        ("free_seats", 2, "summary"),
        ("free_width", 0.5, "summary"),
        ("free_through", 4, "summary"),
        ("free_seats_range", [2, 4], "summary"),
        ("free_seats_estimate", 3, "summary"),
        ("free_cap", 2, "summary"),
        ("affordable_seats", 3, "summary"),
        ("max_cost", 0.5, "summary"),
        ("first_seat.g.C", 1, "summary"),
        ("shut_out", {}, "summary"),
        ("vary", "caps", "summary"),
    ],
)
def test_tampering_with_a_curve_is_caught(paradox, path, value, check):
    data, curve = paradox
    assert outcomes(changed(curve, path, value), data)[check] == "failed"


@pytest.mark.parametrize(
    ("options", "path", "value", "check"),
    [
        ({"score": "merit"}, "score", 9.0, "values"),
        ({"score": "merit"}, "score_loss", 9.0, "values"),
        ({"score": "merit", "diversity": 0.5}, "mean_distance", 9.0, "values"),
        ({"score": "merit", "diversity": 0.5}, "input.blend.distance_scale", 9.0, "blend scales"),
        ({}, "brought_in", ["nobody"], "ids"),
        ({}, "pushed_out", ["nobody"], "ids"),
        ({}, "roster.rows.0", 13, "ids"),
        ({}, "roster.lines.0", 1, "ids"),
        ({}, "roster.groups.site.0", 3, "ids"),
        ({"score": "merit"}, "roster.scores.0", 9.0, "ids"),
        ({}, "seats", 1, "floors"),
        ({"include": "p0"}, "rows", [1, 2, 3, 7, 8, 11], "selections"),
        ({"exclude": "p1"}, "rows", [1, 2, 3, 7, 8, 11], "selections"),
    ],
)
def test_tampering_with_a_selection_is_caught(table, options, path, value, check):
    assert (
        outcomes(changed(fw.select(table, 6, group="site", **options), path, value), table)[check] == "failed"
    )


def test_a_missing_level_is_caught(paradox):
    data, curve = paradox
    assert outcomes(replace(curve, levels=curve.levels[:-1]), data)["pool"] == "failed"


def test_tampering_with_a_batch_is_caught(table):
    batch = fw.measure(table, 3, group="sex", by="query")
    for field in batch.summary:
        assert (
            outcomes(replace(batch, summary={**batch.summary, field: 99}), table)["batch summary"] == "failed"
        )
    assert outcomes(changed(batch, "curves.q1.levels.2.value", 99.0), table)["values"] == "failed"
    assert outcomes(replace(batch, curves={"q0": batch.curves["q0"]}), table)["batch summary"] == "failed"
    assert outcomes(replace(batch, curves={"q9": batch.curves["q0"]}), table)["pool"] == "failed"


def passed_off_as_optimal(points, k, **options):
    """A true result for rows that had to include a poor one, with that condition struck out."""
    forced = (fw.select(points, k, include=[row], **options) for row in range(12))
    saved = min(forced, key=lambda chosen: chosen.value).to_dict()
    saved["input"]["options"]["include"] = None
    saved["greedy"] = None
    return saved


@pytest.mark.parametrize("size", [12, 150], ids=["enumeration", "integer program"])
@pytest.mark.parametrize("objective", ["maxmin", "maxsum", "score"])
def test_a_valid_but_suboptimal_selection_marked_optimal_is_caught(size, objective):
    points = np.random.default_rng(0).normal(size=(size, 3))
    arrays = {"score": np.linalg.norm(points, axis=1)} if objective == "score" else {}
    found = outcomes(passed_off_as_optimal(points, 6, objective=objective, **arrays), points, **arrays)
    expected = ["draw", "optimality"] if arrays else ["optimality"]
    assert [name for name, outcome in found.items() if outcome != "passed"] == expected
    assert found["optimality"] == "failed"


def test_a_true_bound_passes_and_a_false_one_fails():
    points = np.random.default_rng(0).normal(size=(12, 3))
    best = fw.select(points, 6).value
    saved = passed_off_as_optimal(points, 6)
    for bound, outcome in ((best, "passed"), ((best + saved["value"]) / 2, "failed")):
        for level in (saved, saved["baseline"]):
            level |= {"status": "bounded", "bound": bound}
        found = outcomes(saved | {"proven": False}, points)
        assert (found["statuses"], found["bounds"], found["optimality"]) == ("passed", outcome, "not run")


def test_a_feasible_level_called_infeasible_is_caught(paradox):
    data, curve = paradox
    saved = curve.to_dict()
    saved["levels"][3] |= dict.fromkeys(("value", "bound", "cost", "cost_range"))
    saved["levels"][3] |= {
        "status": "infeasible",
        "verdict": "infeasible",
        "rows": [],
        "ids": [],
        "counts": {},
    }
    saved["roster"] = None
    assert [name for name, outcome in outcomes(saved, data).items() if outcome != "passed"] == [
        "infeasibility"
    ]


def test_infeasibility_between_two_columns_needs_the_program():
    # Equal shares want three rows from a, and four from x and y, which lie in a alone.
    group = {"one": ["a"] * 30 + ["b"] * 30, "two": ["x"] * 20 + ["y"] * 10 + ["z"] * 30}
    points = np.random.default_rng(0).normal(size=(60, 2))
    verification = fw.verify(fw.measure(points, 6, group=group, shares="equal"), points, group=group)
    assert verification.complete
    assert "integer program" in {check.name: check.detail for check in verification.checks}["infeasibility"]


@pytest.mark.parametrize("objective", ["maxmin", "maxsum"])
def test_a_real_pool_beyond_enumeration_is_verified_in_full(public_data, objective, capfd):
    data = public_data / "uci" / "wine.data"
    assert fw.verify(fw.measure(data, 8, group=1, objective=objective), data).complete
    assert capfd.readouterr().out == ""


def test_without_time_the_summary_claims_no_optimality(paradox):
    data, curve = paradox
    verification = verify_result(curve, data, {}, 0)
    assert not verification.failed and not verification.complete
    assert verification.summary.startswith("Partly verified") and verification.summary.endswith("optimality.")


def test_a_large_pool_gets_the_cheap_checks_without_a_matrix():
    random = np.random.default_rng(0)
    points, group = random.normal(size=(200_000, 2)), random.integers(0, 3, 200_000)
    found = outcomes(
        fw.measure(points, 4, group=group, objective="maxsum", metric="sqeuclidean"), points, group=group
    )
    assert found.pop("optimality") == "not run"
    assert set(found.values()) == {"passed"}


def test_other_data_fails_the_hash_and_nothing_else_is_claimed(paradox, table, tmp_path):
    data, curve = paradox
    edited = tmp_path / "edited.csv"
    edited.write_text(data.read_text().replace("15", "16"))
    for other in (edited, table):
        found = outcomes(curve, other)
        assert found.pop("input hash") == "failed"
        assert set(found.values()) == {"not run"}
    with pytest.raises(fw.InputError, match="Cannot read"):
        fw.verify(curve, tmp_path / "absent.csv")


def test_arrays_must_be_given_again_and_be_the_same():
    curve = fw.measure(POINTS, 4, group=SEX)
    with pytest.raises(fw.InputError, match="group="):
        fw.verify(curve, POINTS)
    assert outcomes(curve, POINTS, group=SEX[::-1])["input hash"] == "failed"


def test_a_verification_prints_pickles_and_converts(paradox):
    data, curve = paradox
    verification = fw.verify(curve, data)
    assert pickle.loads(pickle.dumps(verification)) == verification
    assert json.loads(json.dumps(verification.to_dict()))["checks"][0]["outcome"] == "passed"
    assert "enumeration" in str(verification) and "Never checked" in str(verification)
