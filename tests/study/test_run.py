import json
from dataclasses import replace

import numpy as np
import pytest

from freewidth.errors import InputError
from freewidth.study import extended
from freewidth.study.canvas import render
from freewidth.study.cases import run_case
from freewidth.study.corpora import load_corpora
from freewidth.study.crosscheck import crosscheck
from freewidth.study.extended_charts import extended_charts
from freewidth.study.findings import derive_findings
from freewidth.study.instances import synthetic, wine_quality
from freewidth.study.published import PUBLISHED, compare
from freewidth.study.report import report_text
from freewidth.study.run import case_faults, order_faults, reproduce


@pytest.fixture(scope="module")
def wines(public_data):
    return load_corpora(public_data / "uci")[0]["wine_quality"]


@pytest.fixture(scope="module")
def study(public_data, tmp_path_factory):
    out = tmp_path_factory.mktemp("study")
    return reproduce(out, public_data / "uci"), json.loads((out / "results.json").read_text())


@pytest.fixture(scope="module")
def cases():
    return [run_case(instance, "maxsum", full=False) for instance in list(synthetic())[:10]]


def test_every_published_figure_matches(study):
    reproduction, results = study
    assert reproduction.passed, reproduction.text
    assert [each["outcome"] for each in results["comparisons"]] == ["match"] * len(PUBLISHED)
    assert len(results["cases"]) == 480
    assert all(len(case["values"]) == case["k"] + 1 for case in results["cases"])
    for part in ("synthetic", "wine_quality", "partitions", "sweep"):
        cells = results["findings"][part]["cells"]
        assert cells["enumeration"] == cells["all"] and cells["identity"] == cells["optimal"] / 2
    assert sorted(path.suffix for path in reproduction.files) == [".json", ".md", ".png", ".png", ".png"]


def test_a_wrong_finding_is_a_mismatch(study):
    findings = json.loads(json.dumps(study[1]["findings"]))
    findings["sweep"]["predictors"]["alignment"]["spearman"] = 0.079
    findings["synthetic"]["greedy"]["maxsum"]["median_gap"] = 0.001
    assert [each.ours for each in compare(findings) if each.outcome != "match"] == ["0.001", "+0.079000"]


def test_without_corpora_the_synthetic_part_runs_and_repeats_for_any_workers(tmp_path):
    steps = []
    one = reproduce(tmp_path / "one", tmp_path, workers=1, progress=lambda *step: steps.append(step))
    two = reproduce(tmp_path / "two", tmp_path, workers=2)
    assert [path.read_bytes() for path in one.files] == [path.read_bytes() for path in two.files]
    assert not one.passed and "NOT RUN" in one.text and "--corpora" in one.text
    assert "MISMATCH" not in one.text and "0 faults" in one.text
    assert steps[0] == (0, 64) and steps[-1] == (64, 64)


def test_bad_options_are_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="--out"):
        reproduce(tmp_path / "file", tmp_path)
    with pytest.raises(InputError, match="--workers"):
        reproduce(tmp_path, tmp_path, workers=0)


@pytest.mark.parametrize("draw", [0, 5])
def test_the_wine_draws_are_the_published_ones(public_data, wines, draw):
    instance = list(wine_quality(wines))[draw]
    table = np.loadtxt(public_data / "tables" / f"wine-draw-{draw}.csv", delimiter=",", skiprows=1)
    assert np.array_equal(np.column_stack([instance.points, instance.groups]), table)


def test_a_statistic_that_depends_on_case_order_is_caught(cases):
    def ranking_ties_in_row_order(cases):
        ranks = np.argsort(np.argsort([case.floors.free_width for case in cases], kind="stable"))
        alignments = np.argsort(np.argsort([case.observation.alignment for case in cases]))
        return {"sweep": int(((ranks - alignments) ** 2).sum())}

    assert not order_faults(cases, derive_findings)
    assert order_faults(cases, ranking_ties_in_row_order)


def with_level(case, with_program=False, **changes):
    levels = (replace(case.floors.levels[0], **changes), *case.floors.levels[1:])
    return crosscheck(case.instance, case.objective, [replace(case.floors, levels=levels)], with_program)


def test_each_route_catches_a_wrong_cell(cases):
    case = cases[0]
    healthy = with_level(case, with_program=True)
    assert not healthy.faults and healthy.counts["integer_program"] == 10
    faults = with_level(case, with_program=True, value=case.floors.levels[0].value - 1).faults
    assert [fault.partition(":")[0] for fault in faults] == [
        "M=0, enumeration",
        "M=0, identity",
        "M=0, integer program",
    ]
    assert "do not reach" in with_level(case, rows=tuple(range(9))).faults[0]


def test_unsolved_cells_are_not_counted_as_infeasible(cases):
    tally = with_level(cases[0], status="unknown", value=None, rows=())
    assert (tally.counts["unsolved"], tally.counts["infeasible"]) == (1, 0)
    assert not case_faults(cases) and case_faults([replace(cases[0], tally=tally)])
    assert with_level(cases[0], status="infeasible", value=None, rows=()).faults


def test_the_extended_study_counts_proven_curves_only(wines):
    instances = list(extended.extended_instances(wines, sizes=(20, 50), fixed_size=50, ks=(5,), draws=2))
    natural, control = instances[:2]
    assert np.array_equal(natural.points, control.points) and not np.array_equal(
        natural.groups, control.groups
    )
    assert sorted(natural.groups) == sorted(control.groups)
    assert sum(len(each.points) == 1599 and each.family == "natural" for each in instances) == 1
    cases = [
        extended.run_extended_case(each, objective)
        for each in instances
        for objective in ("maxmin", "maxsum")
    ]
    cases[0] = cases[0] | {"proven": False, "free_width": -1}
    findings = extended.extended_findings(cases)
    assert (findings["proven"], findings["unproven"]) == (len(cases) - 1, 1)
    assert min(row["free_width"]["min"] for row in findings["settings"]) >= 0
    assert [render(chart)[1] for chart in extended_charts(findings)] == [[], []]
    assert "and 1 were not" in report_text({"extended": findings}, [], [], [], False)
