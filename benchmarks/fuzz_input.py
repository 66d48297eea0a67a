"""Seeded fuzzing of table reading and option parsing, under a cap on memory and on each case's time.

    python -m benchmarks.fuzz_input [CASES] [FIRST_SEED]

Three kinds of case take turns. A known table, saved in a random style, must come back unchanged or be
refused. A damaged file and a random set of options must give a sound pool or an InputError. Exit status 1
means a fault; running its seed alone repeats it. Unix only.
"""

import contextlib
import csv
import faulthandler
import gzip
import io
import json
import pickle
import random
import re
import resource
import sys
import tempfile
import traceback
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from freewidth.errors import InputError
from freewidth.geometry.metrics import METRICS
from freewidth.options import SCALES, ReadOptions
from freewidth.pool.dataset import read_dataset
from freewidth.pool.export import ROW_FORMATS, write_rows
from freewidth.read.delimited import ReadParameters

MEMORY_CAP = 4 * 2**30
SECONDS_A_CASE = 20
LABELS = ["a", "b", "New York", "São Paulo", "x,y", 'say "hi"', "l;r", "None", "average", "=1+1", "no", "#1"]
# fmt: off
CELLS = [
    "", " ", "n/a", "NaN", "inf", "1e999", "1e308", "-1e308", "1e-320", "0", "1", "007", "1,5", "1,234",
    "1.234", "5%", "$3", "(2)", "1_0", "²", "٣", "true", "0101", "Total", "#", '"', "'", ",", ";", "\t",
    "\n", "\r", "\0", "9" * 400, "9" * 5000, "[1, 2]", "{", "id", "g", "x0", "\ufeff", "é",
]
ODD_VALUES = [
    None, "", " ", ",", ":", "@", "@nothing", "g", "G", "g:each", "g:", "x0:0", "x0:1,0", "x0:nan",
    "x0:1e999", "x0", "x0,x1", "g,g", "id", "1", "2", "0", "-1", "²", "9" * 5000, 0, 1, 2, -1, 10**30, 1.5,
    True, b"g", "\0", [], [[]], [None], ["g", "x0:0"], ["g", 1], [1, 2], {}, {"g": 1}, {"h": []}, {"g"},
    object(), np.zeros((2, 2, 2)), np.array([]), np.int64(1), np.array(["x0"]), "utf-16", "hex", "tab",
    "comma", ";",
]
# fmt: on
OPTION_NAMES = [name for name in ReadOptions.__dataclass_fields__ if name != "needs_distance"]


def random_table(random_state: random.Random) -> pd.DataFrame:
    rows = random_state.choice([3, 5, 12, 40, 150])
    columns = {}
    for index in range(random_state.choice([1, 2, 3, 6])):
        size, decimals = random_state.choice([1, 10, 5000]), random_state.choice([0, 1, 3])
        values = [round(random_state.uniform(-size / 3, size), decimals) for _ in range(rows)]
        columns[f"x{index}"] = values if decimals else list(map(int, values))
    columns["g"] = random_state.choices(random_state.sample(LABELS, 3), k=rows)
    if random_state.random() < 0.4:
        columns["id"] = [f"{row:03}" for row in range(rows)]
    return pd.DataFrame({name: columns[name] for name in random_state.sample(list(columns), len(columns))})


def saved_as_text(table: pd.DataFrame, random_state: random.Random, header: bool) -> bytes:
    separator = random_state.choice(",,;\t| ")
    decimal = random_state.choice(".,") if separator in ";\t" else "."
    quoting = random_state.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    index = header and separator != " " and random_state.random() < 0.3
    lines = table.to_csv(
        sep=separator, decimal=decimal, quoting=quoting, index=index, header=header
    ).splitlines()
    if random_state.random() < 0.2:
        lines.insert(random_state.randrange(1, len(lines)), "")
    if random_state.random() < 0.3:
        lines[:0] = random_state.choice([["Survey"], ["Survey of sites", ""], ["# exported 2024-01-31"]])
    end = random_state.choice(["\n", "\r\n", "\r"])
    return (end.join(lines) + end * random_state.randrange(3)).encode(
        random_state.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    )


def saved_in_any_format(table: pd.DataFrame, random_state: random.Random) -> bytes:
    stream = io.BytesIO()
    match random_state.choice(["text", "text", "text", "xlsx", "parquet", "jsonl", "npy", "gzip"]):
        case "xlsx":
            table.to_excel(stream, index=False)
        case "parquet":
            table.to_parquet(stream)
        case "jsonl":
            table.to_json(stream, orient="records", lines=True)
        case "npy":
            np.save(stream, table.filter(like="x").to_numpy())
        case "gzip":
            return gzip.compress(saved_as_text(table, random_state, True), mtime=0)
        case _:
            return saved_as_text(table, random_state, random_state.random() < 0.8)
    return stream.getvalue()


def damaged(data: bytes, random_state: random.Random) -> bytes:
    if data.startswith(b"PK") and random_state.random() < 0.8:
        stream = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(stream, "w") as target:
            victim = random_state.choice(["xl/worksheets/sheet1.xml"] * 5 + source.namelist())
            for name in source.namelist():
                target.writestr(
                    name, damaged(source.read(name), random_state) if name == victim else source.read(name)
                )
        return stream.getvalue()
    for _ in range(random_state.choice([1, 1, 2, 6])):
        at = random_state.randrange(min(len(data), random_state.choice([60, 10**6])) + 1)
        insert = random_state.choice([random_state.choice(CELLS).encode(), random_state.randbytes(1), b""])
        data = data[:at] + insert + data[at + random_state.choice([0, 1, 1, 8, 10**6]) :]
    return data


def check_sound(
    data: object, options: ReadOptions, random_state: random.Random, parameters: ReadParameters
) -> None:
    dataset = pickle.loads(pickle.dumps(read_dataset(data, options, parameters)))
    pool = dataset.pool()
    assert np.isfinite(pool.features).all() and pool.features.flags.c_contiguous
    assert pool.features.dtype in (bool, float) and pool.size == len(pool.positions) > 0
    assert pool.scores is None or np.isfinite(pool.scores).all()
    for grouping in pool.groupings:
        assert len(set(grouping.labels)) == len(grouping.labels) and grouping.codes.dtype == np.int32
        assert np.array_equal(np.unique(grouping.codes), np.arange(len(grouping.labels)))
    assert len(pool.ids.of(np.arange(pool.size))) == pool.size
    json.dumps(pool.provenance, allow_nan=False)
    if random_state.random() < 0.3:
        write_rows(data, options, pool.positions[:3], "chosen" + random_state.choice(ROW_FORMATS), parameters)


def known_table(random_state: random.Random, parameters: ReadParameters) -> None:
    table, header = random_table(random_state), random_state.random() < 0.8
    if not header:
        table = table.drop(columns="id", errors="ignore")
    Path("table").write_bytes(saved_as_text(table, random_state, header))
    group = "g" if header and random_state.random() < 0.7 else None
    dataset = read_dataset("table", ReadOptions(group=group), parameters)
    assert np.array_equal(dataset.features, table.filter(like="x").to_numpy()), "misread numbers"
    for grouping in dataset.groupings:
        assert [grouping.labels[code] for code in grouping.codes] == list(table["g"]), "misread labels"


def damaged_file(random_state: random.Random, parameters: ReadParameters) -> None:
    table = random_table(random_state)
    if random_state.random() < 0.5:
        table = table.astype(str)
        for _ in range(random_state.choice([1, 3, 30])):
            table.iat[random_state.randrange(len(table)), random_state.randrange(table.shape[1])] = (
                random_state.choice(CELLS)
            )
        data = table.to_csv(index=False, escapechar="\\").encode()
    else:
        data = damaged(saved_in_any_format(table, random_state), random_state)
    Path("table").write_bytes(data)
    metric = random_state.choice(["euclidean"] * 8 + list(METRICS))
    options = ReadOptions(
        group=random_state.choice(["g", "1:each", "x0:0", None]),
        metric=metric,
        drop_missing=random_state.random() < 0.5,
    )
    check_sound("table", options, random_state, parameters)


def odd_options(random_state: random.Random, parameters: ReadParameters) -> None:
    table = random_table(random_state)
    Path("table").write_bytes(saved_in_any_format(table, random_state))
    numbers = table.filter(like="x").to_numpy()
    gaps = table.mask(np.arange(table.size).reshape(table.shape) % 7 == 3)
    tables = ["table", table, gaps, gaps.convert_dtypes(), pl.from_pandas(gaps), table.to_dict("records")]
    arrays = [numbers, numbers > 0, numbers[:, 0], table.to_numpy(), np.abs(numbers[:, :1] - numbers[:, 0])]
    data = random_state.choice([*tables, *arrays, random_state.choice(ODD_VALUES)])
    columns = [
        table["g"],
        list(table["g"]),
        gaps["g"],
        numbers[:, 0],
        numbers,
        table,
        "table",
        gaps["x0"].tolist(),
    ]
    given = {
        name: random_state.choice(ODD_VALUES + 3 * columns)
        for name in random_state.sample(OPTION_NAMES, random_state.choice([1, 1, 2]))
    }
    plain = {
        "metric": random_state.choice(["euclidean", *METRICS]),
        "drop_missing": random_state.random() < 0.5,
    }
    if plain["metric"] == "euclidean":
        plain["scale"] = random_state.choice(SCALES)
    check_sound(data, ReadOptions(**plain | given), random_state, parameters)


def run_case(seed: int) -> None:
    """Half the cases take the route that big files take."""
    random_state = random.Random(seed)
    parameters = ReadParameters(bulk_bytes=16) if random_state.random() < 0.5 else ReadParameters()
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        (known_table, damaged_file, odd_options)[seed % 3](random_state, parameters)


def run(cases: int = 6000, first_seed: int = 0) -> int:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    faults: dict[str, list[int]] = {}
    refusals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for seed in range(first_seed, first_seed + cases):
            faulthandler.dump_traceback_later(SECONDS_A_CASE, exit=True)
            try:
                run_case(seed)
            except InputError as error:
                if seed % 3 == 0:
                    refusals[re.sub(r"\d+|'.*'", "_", str(error))[:90]] += 1
            except (Exception, pl.exceptions.PanicException) as error:
                frame = [
                    f for f in traceback.extract_tb(error.__traceback__) if "site-packages" not in f.filename
                ][-1]
                kind = (
                    f"{Path(frame.filename).name}:{frame.lineno} {type(error).__name__} {str(error)[:50]!r}"
                )
                faults.setdefault(kind, []).append(seed)
    faulthandler.cancel_dump_traceback_later()
    print(f"{cases} cases, {sum(map(len, faults.values()))} faults, {refusals.total()} known tables refused")
    for message, count in refusals.most_common():
        print(f"  refused {count}: {message}")
    for kind, seeds in faults.items():
        print(f"  FAULT {len(seeds)}: {kind}, seeds {seeds[:5]}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(run(*map(int, sys.argv[1:])))
