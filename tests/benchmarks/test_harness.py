import sys
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.__main__ import main
from benchmarks.pools import Case, check_levels
from benchmarks.session import Disagreement
from benchmarks.timing import run_command


def published(folder, value):
    (folder / "benchmarks").mkdir()
    np.save(folder / "benchmarks" / "line.npy", np.array([[0.0, 0], [1, 0], [5, 0], [10, 0]]))
    (folder / "benchmarks" / "published.csv").write_text(
        "file,metric,objective,k,value,tolerance,proven,published_seconds,source\n"
        f"line.npy,euclidean,maxmin,3,{value},0.1,True,,test\n"
        "line.npy,euclidean,maxmin,2,10,0.1,True,,test\n"
    )
    return ["published", "--data", str(folder)]


def test_a_suite_prints_a_markdown_table_of_the_rows_asked_for(tmp_path, capsys):
    assert main([*published(tmp_path, 5), "--only", "K=3"]) == 0
    rows = [line for line in capsys.readouterr().out.splitlines() if line.startswith("|")]
    assert len(rows) == 3
    assert len({row.count("|") for row in rows}) == 1
    assert rows[2].startswith("| line, max-min, k=3 | 5 | 5 | 5 | yes | yes |")


@pytest.mark.parametrize("wrong", [4, 6])
def test_a_contradiction_fails_the_run_but_not_the_next_row(tmp_path, capsys, wrong):
    assert main(published(tmp_path, wrong)) == 1
    printed = capsys.readouterr().out
    assert "k=3 | **failed**" in printed
    assert "k=2 | 10 | 10 |" in printed


def test_selections_are_rechecked():
    case, loaded = Case("line", None, 3, "maxmin", 2), (np.array([[0.0], [1], [5]]), np.array([0, 1, 0]))
    sound = {"seats": 1, "rows": (0, 2), "value": 5.0, "floors": {"group": {"0": 1, "1": 0}}}
    check_levels(case, loaded, [SimpleNamespace(**sound)])
    for change in ({"value": 5.1}, {"floors": {"group": {"1": 1}}}):
        with pytest.raises(Disagreement):
            check_levels(case, loaded, [SimpleNamespace(**sound | change)])


def test_peak_memory_is_the_commands_own():
    ballast = np.ones(20_000_000)
    idle = run_command([sys.executable, "-c", "pass"]).peak_bytes
    hungry = run_command([sys.executable, "-c", "b'x' * 100_000_000"]).peak_bytes
    assert idle < ballast.nbytes / 2 < hungry
