import gzip
import hashlib
import io

import numpy as np
import pytest

from freewidth.errors import InputError
from freewidth.options import ReadOptions
from freewidth.read.sources import open_source

CLEAN = "x,y,g\n1.5,1200,café\n2.25,30,b\n-4,5000,café\n8,7,b\n3,9,b\n"
BODY = CLEAN.partition("\n")[2]
NUMBERS = [[1.5, 1200], [2.25, 30], [-4, 5000], [8, 7], [3, 9]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def each_line(change):
    return "".join(change(number, line) + "\n" for number, line in enumerate(CLEAN.splitlines()))


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "tabs": CLEAN.replace(",", "\t"),
    "doubled tab": CLEAN.replace(",", "\t").replace("8\t", "8\t\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": each_line(lambda _, line: "  " + line.replace(",", "    ")),
    "padded": CLEAN.replace(",", ", "),
    "all quoted": each_line(lambda _, line: '"' + line.replace(",", '","') + '"'),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200").replace("5000", "5.000"),
    "thousands spaces": EUROPEAN.replace("1200", "1\xa0200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "currency": CLEAN.replace("1200", '"$1,200"').replace("30", "$30").replace("5000", "$5000"),
    "typographic minus": CLEAN.replace("-4", "−4"),
    "accountant's minus": CLEAN.replace("-4", "(4)"),
    "units in cells": each_line(lambda n, line: line.replace(",", " kg,", 1) if n else line),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Survey of sites\n\n" + CLEAN,
    "padded title": "Survey,,\n,,\n" + CLEAN,
    "title as wide as a whitespace table": "Survey of sites\n\n" + CLEAN.replace(",", " "),
    "export details": "Exported:,2024-01-31\nRows,5\n" + CLEAN,
    "units row": "x,y,g\ncm,kg,\n" + BODY,
    "survey export": "x,y,g\nHow far?,How many?,Where?\n"
    + ",".join(['"{""ImportId"":""Q""}"'] * 3)
    + "\n"
    + BODY,
    "totals and a footnote": CLEAN + "10.75,6246,Total\n\nCounted by hand in May\n",
    "numpy header": "# " + CLEAN.replace(",", " "),
    "pandas index": each_line(lambda n, line: f"{n - 1 if n else ''},{line}"),
    "pandas index saved twice": each_line(
        lambda n, line: f"{n - 1},{n + 6},{line}" if n else f",Unnamed: 0,{line}"
    ),
    "row names from R": each_line(lambda n, line: (f'"{n}" ' if n else "") + line.replace(",", " ")),
    "trailing separators": each_line(lambda _, line: line + ","),
    "trailing separators below the header": each_line(lambda n, line: line + "," * (n > 0)),
    "empty rows": CLEAN.replace("8,7", "\n,,\n  \n8,7") + "\n,,\n",
    "empty last line": CLEAN + "\n",
    "comment": CLEAN.replace("8,7", "# checked, twice, by hand, in May\n8,7"),
    "repeated header": CLEAN.replace("8,7", "x,y,g\n8,7"),
    "totals": CLEAN + "10.75,6246,Total\n",
    "footnote": CLEAN + "\nSource: a survey\n",
    "names in capitals": "X ,Y , G\n" + BODY,
}


@pytest.mark.parametrize("variant", SAME_AS_CLEAN)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read_text, labels_of, variant):
    pool = read_text(SAME_AS_CLEAN[variant], group="g")
    assert pool.features.tolist() == NUMBERS
    assert labels_of(pool) == ["café", "b", "café", "b", "b"]
    assert pool.positions.tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("variant", SAME_AS_CLEAN)
def test_the_layout_is_found_without_a_column_name_to_go_by(read_text, variant):
    assert read_text(SAME_AS_CLEAN[variant]).features.tolist() == NUMBERS


@pytest.mark.parametrize("above", ["", "Survey\n", "Survey of sites\n\n", "# exported today\n"])
@pytest.mark.parametrize("separator", ",;\t ")
def test_no_header(read_text, labels_of, above, separator):
    rows = ["0.5 1 7 l", "1.5 2 9 r", "2.5 4 8 l"]
    pool = read_text(above + "\n".join(rows).replace(" ", separator), group=4)
    assert pool.features.tolist() == [[0.5, 1, 7], [1.5, 2, 9], [2.5, 4, 8]]
    assert labels_of(pool) == ["l", "r", "l"]


@pytest.mark.parametrize(
    "text",
    [
        "b,-0.2\nb,-0.1\nl;r,-0.3\n",
        "l;r,-0.2\nl;r,-0.1\nl;r,-0.3\n",
        '"l;r"|"-0.2"\n"l;r"|"-0.1"\n"l;r"|"-0.3"',
    ],
)
def test_a_semicolon_inside_cells_is_not_the_separator(read_text, text):
    assert read_text(text).features.ravel().tolist() == [-0.2, -0.1, -0.3]


def test_a_header_of_years(read_text):
    text = "country,2019,2020\nA,1,2\nB,3,5\nA,4,4\n"
    assert read_text(text, group="country").feature_names == ("2019", "2020")
    with pytest.raises(InputError, match="--header or --no-header"):
        read_text(text, group=1)
    assert read_text(text, group=1, header=True).size == 3
    assert read_text(text, group=1, header=False).size == 4


@pytest.mark.parametrize("text", [",0,1\n0,0.5,1.5\n1,2.5,3.5\n", "0,1,2\n0.5,1.5,7\n2.5,3.5,9\n"])
def test_the_numbers_that_pandas_gives_unnamed_columns_are_a_header(read_text, text):
    assert read_text(text).features[:, :2].tolist() == [[0.5, 1.5], [2.5, 3.5]]


def test_a_slip_in_the_first_row_is_not_taken_for_a_header(read_text):
    with pytest.raises(InputError, match="--header or --no-header"):
        read_text("1.5,x2,3.5\n1,2,3\n4,5,7\n8,9,9\n")


@pytest.mark.parametrize(
    ("text", "as_point", "as_comma"),
    [
        ('x,g\n"1,234",a\n"2,500",b\n', [1234, 2500], [1.234, 2.5]),
        ("x;g\n1.234;a\n2.500;b\n", [1.234, 2.5], [1234, 2500]),
        ("x\n1,234\n2,500\n", [1234, 2500], [1.234, 2.5]),
    ],
)
def test_an_ambiguous_decimal_mark_is_asked_about(read_text, text, as_point, as_comma):
    with pytest.raises(InputError, match="--decimal"):
        read_text(text)
    assert read_text(text, decimal="point").features.ravel().tolist() == as_point
    assert read_text(text, decimal="comma").features.ravel().tolist() == as_comma


def test_a_thousands_point_far_down_a_file_of_decimal_commas(read_text):
    assert read_text("x;y\n" + "1,5;20\n" * 300 + "2,5;1.234\n").features[-1].tolist() == [2.5, 1234]


def test_percentages(read_text):
    assert read_text("x,g\n50%,a\n0,a\n25 %,b\n").features.ravel().tolist() == [0.5, 0, 0.25]


@pytest.mark.parametrize("cell", ["", "NaN", "inf", "-Infinity", "n/a", "NA", "?", "#DIV/0!"])
@pytest.mark.parametrize("above", [1, 300])
def test_a_missing_number_is_named_or_dropped_on_request(read_text, cell, above):
    text = "x,y,g\n" + "1,2,a\n" * above + f"3,{cell},b\n5,6,b\n"
    with pytest.raises(InputError, match=rf"row {above} \(line {above + 2}\), column 'y'.*--drop-missing"):
        read_text(text, group="g")
    pool = read_text(text, group="g", drop_missing=True)
    assert pool.positions[-2:].tolist() == [above - 1, above + 1]
    assert (pool.provenance["dropped"], pool.provenance["rows_given"]) == (1, above + 2)


@pytest.mark.parametrize("cell", ["about 4", "1_0", "4 lb", '"4,5"', "<0.1"])
def test_a_slip_among_numbers_is_never_dropped(read_text, cell):
    with pytest.raises(InputError, match=r"row 2 \(line 4\), column 'x' holds .*--ignore"):
        read_text(f"x,g\n1.5,a\n2.5,a\n{cell},b\n3.5,b\n", group="g", drop_missing=True)


def test_a_row_with_too_many_cells_is_named(read_text):
    with pytest.raises(InputError, match="Line 4 has 4 cells, and the table has 3"):
        read_text(CLEAN.replace("-4", "-4,5"), group="g")


def test_an_open_quote_does_not_swallow_rows(read_text):
    with pytest.raises(InputError, match="Line 3 has a quotation mark"):
        read_text(CLEAN.replace("30,b", '30,"b'), group="g")


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ('x,g\n1,5" disk\n2,b\n3,8" disk\n', ['5" disk', "b", '8" disk']),
        ('x\tg\n1\t"So" far\n2\tb\n3\tb\n', ['"So" far', "b", "b"]),
        ('x,g\n1,"two\nlines"\n2,"a ""b"""\n3,"c,d"\n', ["two\nlines", 'a "b"', "c,d"]),
    ],
)
def test_quotes_inside_cells(read_text, labels_of, text, labels):
    assert labels_of(read_text(text, group="g")) == labels


@pytest.mark.parametrize("last", ["Total,1,1", "Mean,1,1", ",20,200"])
def test_a_doubtful_totals_row_is_asked_about(read_text, last):
    text = f"name,x,y\na,2,20\nb,4,40\nc,6,60\nd,8,80\n{last}\n"
    with pytest.raises(InputError, match=r"Line 6 .*--skip-footer 1"):
        read_text(text)
    assert (read_text(text, skip_footer=1).size, read_text(text, skip_footer=0).size) == (4, 5)


def test_a_total_among_other_summaries_is_asked_about(read_text):
    with pytest.raises(InputError, match=r"Line 7 .*--skip-footer 3"):
        read_text("g,x\na,1\na,2\nc,3\nb,4\nb,5\nb Total,9\nGrand Total,15\nMean,3\n", group="g")


@pytest.mark.parametrize(
    "text", ["g,x\nShell,1\nBP,2\nTotal,3\n", "g,x,y\na,1,2\nb,2,3\nc,5,5\nLeft knee replacement,,\n"]
)
def test_a_closing_row_that_may_be_data_is_asked_about(read_text, text):
    with pytest.raises(InputError, match="--skip-footer 1"):
        read_text(text)


@pytest.mark.parametrize("row", ["Ann,<0.5,<0.1", "Ann,low,high", "Ann,kg,cm", ",<0.5,<0.1"])
@pytest.mark.parametrize("group", [None, "name"])
def test_a_first_row_of_words_is_neither_units_nor_the_header(read_text, row, group):
    with pytest.raises(InputError, match=r"row 0 \(line 2\), column '(x|name)'|Line 1 or the next"):
        read_text(f"name,x,y\n{row}\nBo,1,2\nCy,3,5\nDi,4,4\nEd,9,1\n", group=group)


@pytest.mark.parametrize("word", [" million", "m", " K", " Oak", "s"])
def test_a_word_after_a_number_is_no_unit(read_text, word):
    with pytest.raises(InputError, match="holds"):
        read_text(f"x,s\n1,950000\n2,1.2{word}\n3,800000\n4,2.5{word}\n5,3{word}\n", score="s")
    assert read_text(f"x,s\n1,12{word}\n2,14{word}\n3,16{word}\n").feature_names == ("x",)


def test_two_coded_answers_are_no_decimal(read_text):
    text = 'x,q\n5,1\n6,"1,2"\n7,3\n9,"2,3"\n'
    with pytest.raises(InputError, match="several answers"):
        read_text(text)
    assert read_text(text, decimal="comma").features[:, 1].tolist() == [1, 1.2, 3, 2.3]


@pytest.mark.parametrize("between", ["b", "b" * 140_000], ids=["short", "long"])
def test_stray_quotation_marks_between_tabs_swallow_no_rows(read_text, labels_of, between):
    labels = ["a", '"Hello he said', between, "c", 'a disk of 5"', "d"]
    text = "x\tg\n" + "".join(f"{x}\t{label}\n" for x, label in enumerate(labels))
    assert labels_of(read_text(text, group="g")) == labels


def test_a_title_as_wide_as_the_header_is_asked_about(read_text):
    text = "Sites, by hand, in May\n" + CLEAN
    with pytest.raises(InputError, match="--skip-rows"):
        read_text(text)
    assert read_text(text, skip_rows=1).size == read_text(text, group="g").size == 5


def test_a_header_that_starts_like_a_zlib_stream(read_text):
    assert read_text("x^2,y\n1,2\n4,3\n").features.tolist() == [[1, 2], [4, 3]]


def test_notes_quote_no_line_that_is_not_data(read_text):
    text = "Secret title\n" + CLEAN.replace("8,7", "# secret\n8,7") + "\nNote: a secret\n"
    notes = read_text(text).provenance["notes"]
    assert len(notes) == 3 and "secret" not in str(notes).lower()


@pytest.mark.parametrize("variant", SAME_AS_CLEAN)
def test_the_recorded_reading_repeats_with_no_search(save, monkeypatch, variant):
    path = save(SAME_AS_CLEAN[variant])
    first = open_source(path, ReadOptions()).content
    for search in ("delimited._likeliest", "layout._top_row", "layout._is_header", "grid.footer_size"):
        monkeypatch.delattr(f"freewidth.read.{search}")
    again = open_source(path, ReadOptions(**first.reading)).content
    assert (again.header, again.lines.tolist(), again.reading) == (
        first.header,
        first.lines.tolist(),
        first.reading,
    )
    assert [c.sample() for c in again.columns] == [c.sample() for c in first.columns]


@pytest.mark.parametrize(
    "text",
    [
        "g,x\naverage,2\ngood,2\npoor,2\naverage,2\n",
        "x,y,g\n-1,1,a\n3,1,average\n7,0,b\n",
        "film,x\nAlien,4\nJaws,4\nTotal Recall,8\nHeat,5\nBig,6\n",
        "surgery,x\nHip,4\nHand,4\nTotal knee,8\n",
        "g,x\naverage,1\na,0\na,1\n",
        "x\n1\n2\n3\n4\n10\n",
        "company,x\nShell,1\nTotal,5\nBP,2\n",
    ],
)
def test_rows_that_only_resemble_totals_stay(read_text, text):
    assert read_text(text).size == text.count("\n") - 1


def test_options_settle_what_cannot_be_worked_out(read_text, labels_of):
    text = "1:2:3\nx:y:g\n1:2:Соди\n3:4:Дин\nsee: a: b: c: d\n".encode("cp1251")
    pool = read_text(text, group="g", encoding="cp1251", separator=":", skip_rows=1, skip_footer=1)
    assert (pool.features.tolist(), labels_of(pool)) == ([[1, 2], [3, 4]], ["Соди", "Дин"])


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "empty"), ("x,y\n", "no rows"), (CLEAN.encode("utf-16-le"), "--encoding"), (b"\x1f\x8bno", "gzip")],
)
def test_files_that_hold_no_table(read_text, content, message):
    with pytest.raises(InputError, match=message):
        read_text(content)


def test_standard_input_is_read_once_and_kept(read, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    for _ in range(2):
        pool = read("-", scale="none")
        assert pool.features.tolist() == NUMBERS
        assert pool.provenance["sha256"] == hashlib.sha256(CLEAN.encode()).hexdigest()


def test_a_big_file_keeps_its_ids_rare_labels_and_hash(read, save, labels_of):
    rows = [f"{row:06},{row / 7},{'rare' if row == 77_777 else 'usual'}" for row in range(150_000)]
    path = save("id,x,g\n" + "\n".join(rows), "big [1].csv")
    pool = read(path, group="g", scale="none")
    assert np.array_equal(pool.features.ravel(), np.arange(150_000) / 7)
    assert (pool.ids.of(np.array([7])), labels_of(pool).index("rare")) == (("000007",), 77_777)
    assert pool.provenance["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()


def test_a_wrong_path_gets_the_nearest_name(read, save, tmp_path):
    save(CLEAN, "people.csv")
    with pytest.raises(InputError, match=r"Did you mean 'people\.csv'"):
        read(tmp_path / "peple.csv")
    with pytest.raises(InputError, match="folder"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("name", "group", "shape", "sizes"),
    [
        ("uci/winequality-red.csv", "quality", (1599, 11), [10, 53, 681, 638, 199, 18]),
        ("uci/wine.data", 1, (178, 13), [59, 71, 48]),
        ("uci/seeds_dataset.txt", "8", (210, 7), [70, 70, 70]),
        ("tables/adult.csv", "race", (32561, 6), [311, 1039, 3124, 271, 27816]),
    ],
)
def test_public_files_read_as_they_are(read, public_data, name, group, shape, sizes):
    pool = read(public_data / name, group=group)
    assert (pool.features.shape, np.bincount(pool.groupings[0].codes).tolist()) == (shape, sizes)


def test_a_cell_with_line_breaks_counts_as_one_row_of_the_sheet(read_text):
    text = 'x,y,g,essay\n1,2,a,"one\n\ntwo"\n3,4,b,short\n5,?x,a,short\n7,1,b,short\n'
    with pytest.raises(InputError, match="line 4"):
        read_text(text, group="g", features=["x", "y"])
