import csv
import io
import json

import freewidth as fw
from freewidth.report.spreadsheet import to_csv
from tests.report.samples import NAMES, sample


def lines(result):
    return list(csv.DictReader(io.StringIO(to_csv(result).decode("utf-8-sig"), newline="")))


def test_a_line_for_each_level():
    curve = sample("paradox")
    table = lines(curve)
    assert [line["value"] for line in table] == ["10", "10", "10", "6", "10"]
    assert (table[3]["verdict"], table[3]["cost"], table[3]["floor group=C"]) == ("costs", "0.4", "1")
    assert json.loads(table[3]["ids"]) == list(curve.levels[3].ids)


def test_other_kinds():
    assert [line["cap"] for line in lines(sample("caps"))] == ["10", "9", "8", "7", "6", "5", "4"]
    assert [line["id"] for line in lines(sample("score selection"))] == list(sample("score selection").ids)
    assert lines(sample("infeasible"))[5]["value"] == ""
    assert lines(sample("negative score"))[0]["value"] == "-67.5"
    assert to_csv(sample("no selection")) == b"row,id\r\n"


def test_a_batch_keeps_its_failed_pools():
    table = lines(sample("batch"))
    assert len(table) == 4 * 6 + 1
    assert (table[-1]["pool"], table[-1]["status"]) == ("'=tiny", "failed")


def test_no_cell_is_a_formula():
    formulas = fw.select([[0.0], [1.0], [5.0], [9.0]], 4, id=["=1+1", "+A1", "@SUM(A1)", "-A1"])
    assert [line["id"] for line in lines(formulas)] == ["'=1+1", "'+A1", "'@SUM(A1)", "'-A1"]
    for name in NAMES:
        cells = [cell for line in lines(sample(name)) for pair in line.items() for cell in pair]
        assert not any(cell.startswith(("=", "+", "@")) for cell in cells)
