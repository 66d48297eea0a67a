import json
from dataclasses import replace

import numpy as np

import freewidth as fw
from freewidth.analysis.findings import Observation, predictors, summarise


def observed(corpus, alignment, free_seats):
    return Observation("maxmin", 10, free_seats, 1.0, 0.0, 0.0, None, alignment, None, corpus)


def test_a_predictor_is_reliable_only_if_it_works_in_every_stratum():
    telling = [observed("one", seats / 10, seats) for seats in range(11)]
    constant = [observed("two", 0.5, seats) for seats in (4, 5, 6)]
    assert predictors(telling)["alignment"]["reliable"]
    both = predictors(telling + constant)
    assert both["alignment"]["gain"] > 0.005 and not both["alignment"]["reliable"]
    assert not both["optimum"]["reliable"] and both["optima"]["cases"] == 0


def test_only_proven_curves_count():
    points = np.random.default_rng(0).normal(size=(60, 2))
    batch = fw.measure(
        points, 4, group=np.arange(60) % 3, by=np.arange(60) // 12, diagnostics=True, workers=1
    )
    first, *rest = batch.curves.values()
    assert batch.summary["findings"]["cases"] == 5
    findings = summarise([replace(first, proven=False), *rest])
    assert (findings["cases"], findings["left_out"]) == (4, 1)
    assert findings["free_region"]["median_free_width"] == np.median([curve.free_width for curve in rest])
    assert len(findings["sentences"]) == 4
    assert json.loads(json.dumps(findings, allow_nan=False)) == findings


def test_no_curves_give_no_findings():
    assert "no findings" in summarise([])["sentences"][0]
