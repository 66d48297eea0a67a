import csv
import datetime
import io

import numpy as np
import openpyxl
import polars as pl
import pytest

from freewidth.errors import InputError
from freewidth.files import write_atomically
from freewidth.options import ReadOptions
from freewidth.pool.export import write_rows

TABLE = 'Title\nid,x,zip,note\n007,1.50,02134,=1+1\n8,2,10001,plain\n\n9,-3.25,10002,"é, ""so"""\n'
OPTIONS = ReadOptions()


def test_csv_keeps_every_cell_as_written_and_disarms_formulas(read_text, save, tmp_path, parameters):
    positions = read_text(TABLE, exclude="8").positions
    write_rows(save(TABLE), OPTIONS, positions, tmp_path / "out.csv", parameters)
    assert list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())) == [
        ["id", "x", "zip", "note"],
        ["007", "1.50", "02134", "'=1+1"],
        ["9", "-3.25", "10002", 'é, "so"'],
    ]


def test_decimal_commas_keep_their_semicolons(save, tmp_path):
    write_rows(save(";x\n0;1,5\n1;-2,5\n"), OPTIONS, [1], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == ";x\n1;-2,5\n"


def test_a_workbook_holds_numbers_as_numbers_and_formulas_as_text(save, tmp_path):
    write_rows(save(TABLE), OPTIONS, [0, 1], tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert list(sheet.values)[1:] == [("007", 1.5, "02134", "=1+1"), ("8", 2, "10001", "plain")]
    assert (sheet["D2"].data_type, sheet["B2"].number_format) == ("s", "0.00")


def test_parquet_from_text(save, tmp_path):
    write_rows(save(TABLE), OPTIONS, [1], tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").rows() == [("8", 2, "10001", "plain")]


def test_typed_columns_keep_their_types(tmp_path):
    days = [datetime.date(2024, 1, 31), None]
    frame = pl.DataFrame({"x": pl.Series([1, 2], dtype=pl.Int8), "day": days, "big": [2**60 + 1, None]})
    write_rows(frame, OPTIONS, [0, 1], tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").schema == frame.schema
    write_rows(tmp_path / "out.parquet", OPTIONS, [0], tmp_path / "out.xlsx")
    row = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1]
    assert row == (1, datetime.datetime(2024, 1, 31), str(2**60 + 1))


def test_an_array_is_written_beside_its_labels(tmp_path):
    write_rows(np.float32([[1.5, 2], [0.1, 4]]), ReadOptions(group=["a", "b"]), [1], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "row,group,1,2\n1,b,0.1,4\n"


def test_rows_can_be_written_after_standard_input_is_spent(read, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("x\n1\n2.50\n"))
    write_rows("-", OPTIONS, read("-").positions[1:], tmp_path / "out.tsv")
    assert (tmp_path / "out.tsv").read_text() == "x\n2.50\n"


def test_no_input_is_ever_overwritten(save, tmp_path):
    path, listing = save(TABLE), save("8\n", "ids.csv")
    (tmp_path / "link.csv").symlink_to(path)
    for target in (path, tmp_path / "link.csv", listing):
        with pytest.raises(InputError, match="also an input"):
            write_rows(path, ReadOptions(include=[f"@{listing}"]), [0], target)
    assert (path.read_text(), listing.read_text()) == (TABLE, "8\n")


@pytest.mark.parametrize(
    ("name", "message"), [("out.doc", "End the name"), ("no/out.csv", "folder does not exist")]
)
def test_targets_that_cannot_be_written(save, tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        write_rows(save(TABLE), OPTIONS, [0], tmp_path / name)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(save, tmp_path):
    def fill_the_disk(scratch):
        scratch.write_text("half")
        raise OSError(28, "No space left on device")

    path = save("old")
    with pytest.raises(InputError, match="No space left"):
        write_atomically(path, fill_the_disk)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
