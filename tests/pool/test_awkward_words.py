"""A clean table of awkward words is read whole or refused, and never changed."""

import csv
import io
import json
import random

import openpyxl
import pytest

from freewidth.errors import InputError
from freewidth.options import ReadOptions
from freewidth.read.sources import open_source

# fmt: off
WORDS = [
    "Total", "Total knee", "Total Recall", "Grand Total", "Subtotal", "Mean", "average", "All", "Sum", "NA",
    "None", "#1", "# 2", "12 Oak", '"', '"Hello he said', 'a disk of 5"', "kg", "cm", "(none)", "Note: late",
    "<0.5", "1.2 million", "007", "a, b", "a; b", "O'Neil", "*", "name", "x", "São Paulo", "Source:", "//",
]
# fmt: on


def saved(rows, form):
    if form == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(stream := io.BytesIO())
        return stream.getvalue()
    if form == "jsonl":
        return "\n".join(json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:])
    if form == "unquoted":
        return "".join("\t".join(map(str, row)) + "\n" for row in rows)
    csv.writer(text := io.StringIO(), delimiter=form).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("form", [",", ";", "\t", "unquoted", "xlsx", "jsonl"])
@pytest.mark.usefixtures("read_text")  # for both routes through the reader
def test_a_clean_table_is_read_whole_or_refused(save, form):
    cases, refused = 25 if form == "xlsx" else 150, 0
    for seed in range(cases):
        random_state = random.Random(seed)
        names = ["name", "label", "text"][: random_state.randint(1, 3)] + ["x", "y"][
            : random_state.randint(1, 2)
        ]
        random_state.shuffle(names)
        rows = [
            [random_state.randint(0, 9) if name in "xy" else random_state.choice(WORDS) for name in names]
            for _ in range(random_state.choice([3, 5, 12]))
        ]
        options = ReadOptions(id=random_state.choice(["name", None]))
        try:
            table = open_source(save(saved([names, *rows], form)), options).content
        except InputError:
            refused += 1
            continue
        cells = [[column.text(row) for column in table.columns] for row in range(table.size)]
        assert (table.header, cells) == (tuple(names), [list(map(str, row)) for row in rows]), seed
    assert refused < cases / 3
