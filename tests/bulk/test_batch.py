import json
import pickle
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import freewidth as fw
from freewidth.bulk.summary import summarise_batch

OPTIONS = {"k": 5, "group": "team", "by": "site"}
# Max-min 10, 10, 10, 6, 10 at k = 4: level 3 costs although level 4 is free.
PARADOX = {"x": [0, 10, 1, 20, 30, 21, 15], "team": list("AAABBBC")}
# 20, 20, 20, 20, 3: free through level 3.
PLAIN = {"x": [0, 3, 20, 40, 60], "team": list("AABBB")}


def stacked(**pools):
    return pl.concat([pl.DataFrame(pool).with_columns(site=pl.lit(name)) for name, pool in pools.items()])


@pytest.mark.parametrize("objective", ["maxmin", "maxsum"])
def test_each_curve_is_that_of_its_pool_alone(table, objective):
    batch = fw.measure(table, objective=objective, **OPTIONS)
    assert list(batch.curves) == sorted(table["site"].unique())
    for site, curve in batch.curves.items():
        positions = np.flatnonzero(table["site"] == site)
        alone = fw.measure(table[positions].drop("site"), 5, group="team", objective=objective, workers=1)
        assert [level.value for level in curve.levels] == [level.value for level in alone.levels]
        assert [list(level.rows) for level in curve.levels] == [
            positions[list(level.rows)].tolist() for level in alone.levels
        ]
    widths = [curve.free_width for curve in batch.curves.values()]
    assert len(set(widths)) > 2
    assert [batch.summary["free_width"][key] for key in ("min", "median", "max")] == pytest.approx(
        [min(widths), np.median(widths), max(widths)]
    )
    assert pickle.loads(pickle.dumps(batch)) == batch


def test_free_in_every_pool_is_not_the_least_free_seats():
    batch = fw.measure(stacked(one=PARADOX, two=PLAIN), 4, group="team", by="site", scale="none")
    assert batch.summary["free_level_counts"] == {"3": 1, "4": 1}
    assert batch.summary["free_in_every_pool"] == 2
    assert [level["free"] for level in batch.summary["levels"]] == [2, 2, 2, 1, 1]


def test_an_unknown_verdict_is_not_counted_free():
    curve = fw.measure(pl.DataFrame(PLAIN), 4, group="team", scale="none")
    levels = tuple(
        replace(level, verdict="unknown") if level.seats in (2, 3) else level for level in curve.levels
    )
    open_curve = replace(curve, levels=levels, proven=False, free_seats=None, free_width=None)
    summary = summarise_batch([curve, open_curve], 2)
    assert (summary["free_in_every_pool"], summary["free_in_measured_pools_at_best"]) == (1, 3)
    assert (summary["proven"], summary["settled"]) == (1, 1)


def test_a_caps_batch_gives_the_smallest_cap_free_everywhere(table):
    batch = fw.measure(table, vary="caps", **OPTIONS)
    caps = [curve.free_cap for curve in batch.curves.values()]
    assert min(caps) < max(caps) == batch.summary["free_in_every_pool"]
    assert batch.summary["free_width"] is None


def test_bad_pools_are_reported_and_the_rest_measured():
    pools = {
        "good": PLAIN,
        "short": {"x": [1, 2], "team": list("AB")},
        "gap": PLAIN | {"x": [0, None, 2, 3, 4]},
    }
    batch = fw.measure(stacked(**pools), 4, group="team", by="site", scale="none")
    assert list(batch.curves) == ["good"]
    assert set(batch.failures) == {"short", "gap"}
    assert "'x'" in batch.failures["gap"]
    assert (batch.summary["free_in_every_pool"], batch.summary["free_in_measured_pools"]) == (None, 3)


def test_a_batch_of_bad_pools_alone_is_an_error(table):
    with pytest.raises(fw.InputError, match="No pool by 'site' could be measured"):
        fw.measure(table, 100, group="team", by="site")


def test_diagnostics_add_the_findings(table):
    batch = fw.measure(table, diagnostics=True, **OPTIONS)
    assert all(curve.diagnostics for curve in batch.curves.values())
    assert json.loads(json.dumps(batch.summary, allow_nan=False))["findings"]


def test_an_interrupted_batch_keeps_its_finished_curves(table, paced):
    whole = fw.measure(table, **OPTIONS)
    paced(poll=0)

    def press_ctrl_c(progress):
        if progress.closed >= 7:
            raise KeyboardInterrupt

    with pytest.raises(fw.Interrupted) as stop:
        fw.measure(table, workers=1, progress=press_ctrl_c, **OPTIONS)
    batch = stop.value.result
    assert (len(batch.curves), len(batch.unfinished)) == (7, 33)
    assert all(curve == whole.curves[site] for site, curve in batch.curves.items())
    assert batch.summary["free_in_every_pool"] is None
