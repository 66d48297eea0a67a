import datetime
import decimal
import io
import json
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
import scipy.sparse

from freewidth import limits
from freewidth.errors import InputError
from freewidth.options import ReadOptions
from freewidth.read.frames import read_arrow
from freewidth.read.sources import open_source

FRAME = pd.DataFrame(
    {"id": ["007", "008", "010"], "x": [1.5, 2.0, 4.0], "n": [3, 1, 2], "g": ["b", "a", "b"]}
)
NUMBERS = [[1.5, 3], [2, 1], [4, 2]]
IN_MEMORY = {
    "pandas": lambda frame: frame,
    "pandas objects": lambda frame: frame.astype(object),
    "pandas nullable": lambda frame: frame.convert_dtypes(),
    "pandas categories": lambda frame: frame.astype({"g": "category"}),
    "pandas index": lambda frame: frame.set_index("id"),
    "polars": pl.from_pandas,
    "polars lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "pyarrow": pa.Table.from_pandas,
    "columns": lambda frame: frame.to_dict("list"),
    "records": lambda frame: frame.to_dict("records"),
    "structured": lambda frame: frame.to_records(index=False),
}
SAVED = {
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "feather": lambda frame, path: frame.to_feather(path),
    "zip": lambda frame, path: frame.to_csv(path, index=False),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "json": lambda frame, path: frame.to_json(path, orient="records"),
}


@pytest.fixture(params=[*IN_MEMORY, *SAVED])
def given_as(request, tmp_path):
    def convert(frame):
        if request.param in IN_MEMORY:
            return IN_MEMORY[request.param](frame)
        SAVED[request.param](frame, path := tmp_path / f"table.{request.param}")
        return path

    return convert


def test_every_format_gives_the_same_pool(read, given_as, labels_of):
    pool = read(given_as(FRAME), group="g", scale="none")
    assert (pool.features.tolist(), pool.feature_names) == (NUMBERS, ("x", "n"))
    assert (labels_of(pool), pool.ids.of(np.arange(3))) == (["b", "a", "b"], ("007", "008", "010"))
    assert read(given_as(FRAME)).provenance["scale"] == "standard"


@pytest.mark.parametrize("column", ["x", "n", "g"])
def test_every_format_has_the_same_missing_cells(read, given_as, column):
    data = given_as(FRAME.assign(**{column: FRAME[column].where([True, False, True])}))
    with pytest.raises(InputError, match=f"row 1 .*column '{column}' is empty"):
        read(data, group="g")
    assert read(data, group="g", drop_missing=True).positions.tolist() == [0, 2]


@pytest.mark.parametrize("form", ["pandas", "polars", "records", "parquet", "jsonl"])
def test_a_column_of_vectors(read, tmp_path, form):
    frame = pd.DataFrame({"text": list("abc"), "vector": NUMBERS}).assign(
        vector=[[1.5, 3.0], [2.0, 1.0], [4.0, 2.0]]
    )
    data = (
        IN_MEMORY[form](frame) if form in IN_MEMORY else SAVED[form](frame, tmp_path / "t") or tmp_path / "t"
    )
    pool = read(data)
    assert (pool.features.tolist(), pool.provenance["scale"]) == (NUMBERS, "none")


def test_json_lines(read_text):
    assert read_text('{"x": 1, "g": "a"}\n\n{"g": "b", "x": 2.5}\n').features.tolist() == [[1], [2.5]]
    with pytest.raises(InputError, match="Line 2 is not valid JSON"):
        read_text('{"x": 1}\n{"x": 2,}\n')


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_the_sheet_with_the_named_columns_is_read(read, tmp_path):
    path = tmp_path / "book.xlsx"
    data = [["Title"], [], [None, "x", "when", "g"]] + [
        [None, x, datetime.date(2024, 1, 31), "a"] for x in (1, "2")
    ]
    workbook(path, Notes=[["key", "value"], ["a", 7], ["b", 8]], Data=data)
    pool = read(path, group="g", scale="none")
    assert (pool.features.tolist(), pool.provenance["notes"][-1][:17]) == ([[1], [2]], "Read sheet 'Data'")
    assert read(path, sheet="notes").feature_names == read(path, sheet=1).feature_names == ("value",)
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read(path, sheet="Dta")


def test_a_workbooks_own_numbers_ignore_the_decimal_mark_of_its_text(read, tmp_path):
    workbook(tmp_path / "book.xlsx", Data=[["x", "y"], [1.234, "1,5"], ["2,5", "1.000,5"]])
    assert read(tmp_path / "book.xlsx", scale="none").features.tolist() == [[1.234, 1.5], [2.5, 1000.5]]


def test_a_merged_label_belongs_to_each_of_its_rows(read, tmp_path, labels_of):
    book = workbook(path := tmp_path / "book.xlsx", Data=[["g", "x"], ["a", 1], [None, 2], ["b", 5]])
    book["Data"].merge_cells("A2:A3")
    book.save(path)
    assert labels_of(read(path, group="g")) == ["a", "a", "b"]


def test_a_stray_cell_is_refused_before_its_grid_is_laid_out(read, tmp_path):
    book = workbook(path := tmp_path / "book.xlsx", Data=[["x"], [1], [2]])
    book["Data"]["XFD1048576"] = 1
    book.save(path)
    with pytest.raises(InputError, match="column XFD and row 1,048,576"):
        read(path)


def test_a_size_that_a_workbook_only_claims_takes_no_memory(read, tmp_path):
    workbook(tmp_path / "book.xlsx", Data=[["x"], [1], [2]])
    with (
        zipfile.ZipFile(tmp_path / "book.xlsx") as source,
        zipfile.ZipFile(tmp_path / "huge.xlsx", "w") as target,
    ):
        assert b'"A1:A3"' in source.read("xl/worksheets/sheet1.xml")
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b'"A1:A3"', b'"A1:XFD1048576"'))
    assert read(tmp_path / "huge.xlsx").size == 2


def test_parquet_is_measured_before_it_is_read(read, tmp_path, monkeypatch):
    pl.select(x=pl.repeat(1, 10_000_000)).write_parquet(tmp_path / "t.parquet")
    monkeypatch.setattr(limits, "memory_size", lambda: 10**8)
    with pytest.raises(InputError, match=r"Parquet file \(10,000,000 rows.*memory"):
        read(tmp_path / "t.parquet")


@pytest.mark.parametrize(
    "content", [b"PK\x03\x04 cut", b"PAR1 cut PAR1", b"\x93NUMPY\x01\x00\x04\x00{'a(", b"\xd0\xcf\x11\xe0"]
)
def test_damaged_files_get_a_message(read, save, content):
    with pytest.raises(InputError, match=r"Save|again"):
        read(save(content))


def test_npy_with_labels(read, save, tmp_path, labels_of):
    np.save(path := tmp_path / "x.npy", np.array(NUMBERS, dtype=np.float16))
    pool = read(path, labels=save("id,g,merit\nA,b,1\nB,a,2\nC,b,3\n"), group="g", score="merit")
    assert (pool.features.tolist(), labels_of(pool)) == (NUMBERS, ["b", "a", "b"])
    assert (pool.ids.of(np.array([2])), pool.scores.tolist()) == (("C",), [1, 2, 3])
    assert labels_of(read(path, labels=save("first\na\nb\n"), group=1)) == ["first", "a", "b"]
    with pytest.raises(InputError, match="labels have 2 rows and the data has 3"):
        read(path, labels=save("g\na\nb\n"), group="g")
    with pytest.raises(InputError, match="--labels"):
        read(path, group="g")


class Tripwire:
    def __reduce__(self):
        return pytest.fail, ("the array was unpickled",)


def test_npy_is_never_unpickled(read, tmp_path):
    np.save(tmp_path / "x.npy", np.array([Tripwire()]), allow_pickle=True)
    with pytest.raises(InputError, match="pickled"):
        read(tmp_path / "x.npy")


def test_npy_that_claims_more_than_it_holds(read, save):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10**4)}
    )
    with pytest.raises(InputError, match="claims the shape"):
        read(save(header.getvalue() + bytes(80), "x.npy"))


@pytest.mark.parametrize("form", [list, np.array, np.asfortranarray, scipy.sparse.csr_array, np.ma.array])
def test_arrays_are_unscaled_by_default(read, form):
    pool = read(form(NUMBERS))
    assert pool.features.tolist() == NUMBERS and type(pool.features) is np.ndarray
    assert pool.features.flags.c_contiguous


@pytest.mark.parametrize(
    "data", [[[1, 2], [3, None]], np.array([[1, 2], [3, np.inf]]), np.ma.masked_equal([[1, 2], [3, 4]], 4)]
)
def test_a_gap_in_an_array_is_named(read, data):
    with pytest.raises(InputError, match=r"row 1 \(counting from 0\), column '?2"):
        read(data)


@pytest.mark.parametrize("data", [[], [[]], [[1], [1, 2]], np.zeros((2, 2, 2)), np.array([1j, 2]), None, 3])
def test_what_is_no_table_is_refused(read, data):
    with pytest.raises(InputError):
        read(data)


@pytest.mark.parametrize("scale", ["none", "standard", "minmax", "rank"])
def test_the_callers_arrays_are_neither_changed_nor_frozen(read, scale):
    arrays = [np.array(NUMBERS), np.array([2, 1, 2]), np.array([0.5, 0.1, 0.2])]
    before = pickle.dumps(arrays)
    pool = read(arrays[0], group=arrays[1], score=arrays[2], scale=scale)
    assert pickle.dumps(arrays) == before and all(array.flags.writeable for array in arrays)
    assert np.shares_memory(pool.features, arrays[0]) == (scale == "none")


def test_small_input_loads_no_heavy_library(save):
    code = (
        "import sys; from freewidth.options import ReadOptions; assert 'numpy' not in sys.modules;"
        "from freewidth.pool.dataset import read_dataset;"
        "read_dataset(sys.argv[1], ReadOptions(group='g'));"
        "read_dataset([1, 2], ReadOptions(group=['a', 'b']));"
        "assert not {'polars', 'bs4', 'scipy', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, save("x,g\n1,a\n2,b\n")], check=True)


@pytest.mark.parametrize("cell", ["x" * 40_000, [0.0] * 5_000], ids=["text", "lists"])
def test_a_small_parquet_file_of_long_cells_is_refused_for_its_size_in_memory(tmp_path, monkeypatch, cell):
    path = tmp_path / "long.parquet"
    pl.DataFrame({"long": [cell]}).join(pl.DataFrame({"x": range(2000)}), how="cross").write_parquet(path)
    monkeypatch.setattr("freewidth.limits.memory_size", lambda: 10**8)
    with pytest.raises(InputError, match=r"Parquet file needs about 0\.[6-9] GB"):
        read_arrow(path.read_bytes())


def table_of(data, **options):
    return open_source(data, ReadOptions(**options)).content


@pytest.mark.parametrize("name", ["table.xls", "table.ods"])
def test_other_workbooks(public_data, name):
    table = table_of(public_data / "inputs" / name)
    assert table.size > 3 and "numbers" in {column.kind for column in table.columns}
    assert table_of(public_data / "inputs" / name, **table.reading).header == table.header


def test_a_workbook_keeps_shown_zeros_and_its_errors(tmp_path):
    book = workbook(path := tmp_path / "book.xlsx", Data=[["id", "x"], [7, 1], [12, "#DIV/0!"], [30, 2]])
    for cell in book["Data"]["A"]:
        cell.number_format = "0000"
    book.save(path)
    assert [c.sample() for c in table_of(path).columns] == [["0007", "0012", "0030"], ["1", "#DIV/0!", "2"]]


def test_an_archive_must_hold_one_file(read, tmp_path):
    np.savez_compressed(path := tmp_path / "x.npz", vectors=NUMBERS)
    assert read(path).features.tolist() == NUMBERS
    np.savez(path, vectors=NUMBERS, more=NUMBERS)
    with pytest.raises(InputError, match=r"2 files .*more\.npy"):
        read(path)


def test_geojson_points(save):
    def collection(shape, **members):
        features = [{"type": "Feature", "properties": {"elev": 5}, "geometry": shape}]
        return save(json.dumps({"type": "FeatureCollection", "features": features, **members}))

    point = {"type": "Point", "coordinates": [-5.5, 66, 0]}
    cells = {column.name: column.text(0) for column in table_of(collection(point)).columns}
    assert cells == {"elev": "5", "latitude": "66", "longitude": "-5.5"}
    with pytest.raises(InputError, match="LineString"):
        table_of(collection({"type": "LineString", "coordinates": [[0, 0], [1, 1]]}))
    with pytest.raises(InputError, match="EPSG:4326"):
        table_of(collection(point, crs={"properties": {"name": "urn:ogc:def:crs:EPSG::27700"}}))


@pytest.fixture(params=["pyarrow", "parquet"])
def from_arrow(request, tmp_path):
    def convert(table):
        pyarrow.parquet.write_table(table, tmp_path / "t.parquet")
        return table if request.param == "pyarrow" else tmp_path / "t.parquet"

    return convert


def test_odd_columns_do_not_spoil_an_arrow_table(read, from_arrow):
    odd = FRAME.assign(
        month=pd.period_range("2020-01", periods=3, freq="M"),
        band=pd.interval_range(0, 3),
        when=pd.to_datetime(["2020-01-01T12:00+05:30"] * 3),
        geometry=[b"\x01\xff"] * 3,
    )
    data = from_arrow(pa.Table.from_pandas(odd))
    assert read(data, scale="none").features.tolist() == NUMBERS
    assert table_of(data).named("when").text(0).startswith("2020-01-01 06:30")


def test_arrow_tensors_decimal_ids_and_index(read, from_arrow):
    ids = [decimal.Decimal(10**18 + row) for row in range(3)]
    tensor = pa.FixedShapeTensorArray.from_numpy_ndarray(np.array(NUMBERS))
    pool = read(from_arrow(pa.table({"id": ids, "vector": tensor})))
    assert (pool.features.tolist(), pool.ids.of(np.arange(3))) == (NUMBERS, tuple(map(str, ids)))
    assert table_of(from_arrow(pa.Table.from_pandas(FRAME.set_index("n")))).index == ("n",)


@pytest.mark.parametrize(
    "labels", [np.array(["é", "b", "é"], np.dtypes.StringDType()), np.char.encode(["é", "b", "é"], "utf-8")]
)
def test_numpy_labels(read, labels_of, labels):
    assert labels_of(read(NUMBERS, group=labels)) == ["é", "b", "é"]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"\x89HDF\r\n\x1a\n\0\0", "HDF5"),
        (b"$FL2@(#) IBM SPSS", "SPSS"),
        (b"<stata_dta><header>", "Stata"),
        (b"r\x02\x01\x00\x02\x00", "Stata"),
        (b"#FPS1\n#num_bits=8\nff\ta\n", "hex fingerprints"),
        (b'# exported\n{"x": 1}\n', "JSON.*no comments"),
    ],
)
def test_another_format_is_named(read, save, content, name):
    with pytest.raises(InputError, match=name):
        read(save(content))
