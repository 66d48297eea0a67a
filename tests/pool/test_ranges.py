"""Quota sheets that name ranges of a number."""

import polars as pl
import pytest

import freewidth as fw

AGES = [17, 18, 29, 30, 44, 59, 60, 85]


def sheet(*labels):
    return pl.DataFrame({"column": "Age", "label": labels, "min": 1})


def draw(ages, *labels):
    return fw.select(pl.DataFrame({"age": ages}), len(labels), objective="lottery", quota=sheet(*labels))


@pytest.mark.parametrize(
    "sizes",
    [
        {"18-29": 2, "30 - 59": 3, "60+": 2, "other": 1},
        {"Under 30": 3, "30 to under 60": 3, "60 and over": 2},
        {"29 or younger": 3, "30\u201360": 4, "over 60": 1},
        {"60+": 2, "other": 6},
    ],
)
def test_a_sheet_cuts_numbers_into_its_ranges(sizes):
    chosen = draw(AGES, *(label for label in sizes if label != "other"))
    assert chosen.groups == {"age": sizes}


def test_cells_that_name_the_ranges_stay_labels():
    assert draw(["18-29", "60+", "60+", "30-59"], "18-29", "60+").groups == {
        "age": {"18-29": 1, "30-59": 1, "60+": 2}
    }


@pytest.mark.parametrize(
    ("ages", "labels", "cause"),
    [
        (AGES, ("18-30", "30-60"), "30, which is in both"),
        ([20.0, 29.5, 40.0], ("18-29", "30+"), "29.5, which is between"),
    ],
)
def test_a_number_that_two_ranges_could_claim_is_refused(ages, labels, cause):
    with pytest.raises(fw.InputError, match=cause):
        draw(ages, *labels)


def test_a_draw_by_ranges_verifies():
    quota = sheet("18-29", "60+")
    assert not fw.verify(draw(AGES, "18-29", "60+"), pl.DataFrame({"age": AGES}), quota=quota).failed
