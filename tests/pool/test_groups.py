import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from freewidth import limits
from freewidth.errors import InputError

PEOPLE = {"age": [24.5, 25, 60, 70], "sex": list("mffm"), "race": list("bbab"), "x": [1, 2, 3, 5]}


def table_of(*labels):
    return "x,g\n" + "".join(f"{row},{label}\n" for row, label in enumerate(labels))


def test_variants_of_a_label_are_merged_and_reported(read_text, labels_of):
    pool = read_text(table_of("A", "a", "A ", "A", "b"), group="g")
    assert labels_of(pool) == ["A", "A", "A", "A", "b"]
    assert "merged: 'A' and 2 spellings used once." in pool.provenance["notes"][0]


def test_a_note_quotes_no_spelling_that_one_row_has(read_text):
    note = read_text(table_of("A", "a", "A", "a", "Bee", "BEE"), group="g").provenance["notes"][0]
    assert "merged: 'A', 'a'; 2 spellings used once." in note and "bee" not in note.lower()


@pytest.mark.parametrize(
    ("cells", "order"),
    [
        (["b", "C", "a", "B"], ("a", "B", "C")),
        (["10", "9", "0.00", "0", "9.0"], ("0", "9", "10")),
        (["10", "9", "x"], ("10", "9", "x")),
        (["02134", "10001", "02134"], ("02134", "10001")),
        (["9007199254740993", "9007199254740992"], ("9007199254740992", "9007199254740993")),
        (["1", "1 a", "2 a"], ("1", "1 a", "2 a")),
        (["EU", "NA", "APAC"], ("APAC", "EU", "NA")),
        (["None", "unknown", "some"], ("None", "some", "unknown")),
        (["=1+1", "<script>", "[red]", "$x^$"], ("$x^$", "<script>", "=1+1", "[red]")),
    ],
)
def test_labels_and_their_order_do_not_depend_on_row_order(read_text, cells, order):
    for rows in (cells, cells[::-1]):
        assert read_text(table_of(*rows), group="g").groupings[0].labels == order


@pytest.mark.parametrize("cell", ["", "NA", "?", "n/a"])
def test_a_missing_label(read_text, cell):
    with pytest.raises(InputError, match=r"row 1 \(line 3\), column 'g'"):
        read_text(table_of("M", cell, "F"), group="g")
    assert read_text(table_of("M", cell, "F"), group="g", drop_missing=True).groupings[0].labels == ("F", "M")


def test_numbers_sort_by_value_once_the_last_word_has_gone(read_text, labels_of):
    pool = read_text(table_of("10", "9", "x"), group="g", exclude=[2])
    assert (pool.groupings[0].labels, labels_of(pool)) == (("9", "10"), ["10", "9"])


def test_bands(read, labels_of):
    pool = read(PEOPLE, group="age:10,25,60")
    assert labels_of(pool) == ["10 to under 25", "25 to under 60", "60 and over", "60 and over"]
    assert (len(pool.groupings[0].labels), pool.feature_names) == (3, ("x",))


@pytest.mark.parametrize("group", ["age:60,25", "age:old", "age:", "age:1e999", "sex:1"])
def test_bands_that_make_no_sense(read, group):
    with pytest.raises(InputError, match="bands"):
        read(PEOPLE, group=group)


@pytest.mark.parametrize("values", [[0.5, 1, 1], list(range(21)) * 2, [f"name {n}" for n in range(21)]])
def test_a_column_that_makes_no_groups_needs_insisting(read, values):
    data = {"x": range(len(values)), "g": values}
    with pytest.raises(InputError, match="g:each"):
        read(data, group="g")
    assert len(read(data, group="g:each").groupings[0].labels) == len(set(values))


def test_one_group_is_a_pool(read):
    assert read([1, 2, 3], group=["a", "a", "a"]).groupings[0].labels == ("a",)


@pytest.mark.parametrize("group", [["race", "sex"], ("RACE", 2), "race,sex"])
def test_several_columns_apart_and_crossed(read, labels_of, group):
    assert [grouping.name for grouping in read(PEOPLE, group=group).groupings] == ["race", "sex"]
    pool = read(PEOPLE, group=group, intersect=True)
    assert [(g.name, g.labels) for g in pool.groupings] == [("race+sex", ("a+f", "b+f", "b+m"))]
    assert labels_of(pool) == ["b+m", "b+f", "a+f", "b+m"]


def test_a_column_named_twice(read):
    with pytest.raises(InputError, match="twice"):
        read(PEOPLE, group=["sex", "sex"])


@pytest.mark.parametrize("form", [list, tuple, np.array, pd.Series, pd.Categorical, pl.Series, pa.array])
@pytest.mark.parametrize("labels", [["b", "a", "b"], [30, 4, 30], [True, False, True]])
def test_a_label_array_is_called_group(read, form, labels):
    (grouping,) = read([0, 1, 2], group=form(labels)).groupings
    assert (grouping.name, grouping.codes.tolist(), grouping.codes.dtype) == ("group", [1, 0, 1], np.int32)


def test_several_label_arrays(read):
    pool = read(PEOPLE["x"], group={"sex": PEOPLE["sex"], "age:25": PEOPLE["age"]})
    assert [(g.name, g.labels) for g in pool.groupings] == [
        ("sex", ("f", "m")),
        ("age", ("under 25", "25 and over")),
    ]


def test_labels_of_the_wrong_length(read):
    with pytest.raises(InputError, match="4 values and the data has 5 rows"):
        read(range(5), group=list("aabb"))


def test_a_label_that_the_sample_misses(read):
    labels = np.zeros(50_000, dtype=int)
    labels[[1, 4321]] = 9, -3
    (grouping,) = read(np.arange(50_000), group=labels).groupings
    assert np.array_equal(np.array(grouping.labels, dtype=int)[grouping.codes], labels)


def test_too_many_groups(read):
    rows = np.arange(limits.MAX_GROUPS + 1)
    with pytest.raises(InputError, match="5,001 groups, and the limit is 5,000"):
        read(rows, group=rows)


def test_taking_na_for_a_code_is_said(read_text):
    pool = read_text(table_of("AK", "NA", "TX"), group="g")
    assert "NA in 'g' was taken for a code" in pool.provenance["notes"][0]


def test_a_header_in_single_quotes(read_text):
    pool = read_text("'x'\t'age'\n1\t20\n2\t50\n4\t21\n", group="age:30")
    assert pool.groupings[0].codes.tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("heading", "ids"), [("id", ["p", "q", "r"]), ("name", ["p", "q", "r"]), ("id", [7, 3, 9])]
)
def test_an_array_with_ids_joins_its_labels_by_id(read, save, labels_of, heading, ids):
    labels = save(f"{heading},g\n{ids[2]},c\n{ids[0]},a\n{ids[1]},b\n")
    pool = read([[1.0], [2.0], [4.0]], id=ids, labels=labels, group="g")
    assert labels_of(pool) == ["a", "b", "c"] and pool.provenance["joined"] == ["labels"]
