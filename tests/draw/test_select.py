"""The draw as a user meets it."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import freewidth as fw

PANELS = Path(__file__).resolve().parents[3] / "shared" / "data" / "panels"


def applicants(size=60):
    rng = np.random.default_rng(0)
    labels = {name: rng.choice(list("xyz"), size, p=[0.5, 0.3, 0.2]) for name in "abc"}
    return pl.DataFrame(
        {"id": [f"p{row}" for row in range(size)], "mark": rng.integers(0, 4, size), **labels}
    )


@pytest.mark.parametrize("options", [{"score": "mark"}, {"objective": "lottery"}])
@pytest.mark.parametrize("group", [["a"], ["a", "b", "c"]])
def test_sorting_and_rows_without_a_chance_change_nobody(options, group):
    table, options = applicants(), {"id": "id", "group": group, "at_least": 2, "seed": 3, **options}
    chosen = fw.select(table, 8, decisions=True, **options)
    assert chosen.draw.leximin and chosen.draw.seats and not fw.verify(chosen, table).failed
    for other in (table.reverse(), table.sort("mark", "b"), table.filter(chosen.decisions["chance"] > 0)):
        assert set(fw.select(other, 8, **options).ids) == set(chosen.ids)


def test_without_ids_a_column_that_plays_no_part_tells_rows_apart():
    table = pl.DataFrame({"note": list("AABBCC"), "room": [1, 2, 1, 2, 1, 2], "mark": [7] * 6})
    for seed in range(5):
        picks = [
            sorted(each[fw.select(each, 2, score="mark", seed=seed).indices].rows())
            for each in (table, table.reverse())
        ]
        assert picks[0] == picks[1]


@pytest.mark.parametrize("ids", [True, False])
def test_the_baseline_is_what_a_call_without_groups_gives(ids):
    table = applicants() if ids else applicants().drop("id")
    alone = fw.select(table, 8, score="mark", seed=1).rows
    assert fw.select(table, 8, score="mark", group=["a", "b"], seed=1).baseline.rows == alone
    assert fw.measure(table, 8, score="mark", group=["a", "b"], seed=1).levels[0].rows == alone


def test_frequencies_over_seeds_agree_with_the_stated_chances():
    table, options = applicants(14), {"objective": "lottery", "id": "id", "group": ["a", "b"], "at_least": 1}
    chances = fw.select(table, 4, decisions=True, **options).decisions["chance"].to_numpy()
    wins = Counter(row for seed in range(200) for row in fw.select(table, 4, seed=seed, **options).rows)
    errors = np.array([wins[row] / 200 for row in range(14)]) - chances
    assert np.ptp(chances) > 0.05 and (np.abs(errors) <= 3.5 * np.sqrt(chances * (1 - chances) / 200)).all()


def test_one_column_needs_no_solver():
    program = (
        "import sys, freewidth as fw;"
        "assert fw.select([[0]] * 6, 3, score=[1] * 6, group=list('aaaabb'), at_least=1).draw.seats == 3;"
        "assert 'scipy.optimize' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.skipif(not PANELS.exists(), reason="the public panels are not here")
@pytest.mark.parametrize(("k", "smallest"), [(22, 1 / 11), (200, 0.1)])
def test_public_panels_reach_their_bounds(k, smallest):
    pool = PANELS / f"panel-{k}.csv"
    panel = fw.select(pool, k, objective="lottery", quota=PANELS / f"panel-{k}-quotas.csv")
    assert panel.value == pytest.approx(smallest) and panel.draw.leximin and not fw.verify(panel, pool).failed
