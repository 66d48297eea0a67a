"""Columns and rows, named in the ways that come to hand."""

import polars as pl
import pytest
from click.testing import CliRunner

import freewidth as fw
from freewidth.cli.commands import main


def test_a_floor_names_its_column_as_loosely_as_group_does():
    people = pl.DataFrame({"mark": [3, 2, 1], "home_town": list("aab")})
    assert fw.select(people, 1, score="mark", group="Home Town", floors="Home Town:b=1").rows == (2,)


@pytest.mark.parametrize("extension", ["csv", "tsv", "xlsx", "parquet"])
def test_an_output_names_the_rows_of_the_next_batch(tmp_path, extension):
    data, first = tmp_path / "people.csv", tmp_path / f"first.{extension}"
    data.write_text("mark,id\n1,7\n4,007\n3,08\n2,9\n")
    CliRunner().invoke(main, ["select", str(data), "-k", "2", "--score", "mark", "-o", str(first)])
    assert fw.select(data, 1, score="mark", exclude=f"@{first}").ids == ("9",)
    with pytest.raises(fw.InputError, match="To read ids from that file"):
        fw.select(data, 1, score="mark", exclude=str(first))
