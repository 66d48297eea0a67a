import math

import pytest

from freewidth.phrases import listed, number_ranges
from freewidth.report.words import bound_text, label_text, number, percent, percent_range, printable


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (87280, "87280"),
        (8.0401234, "8.04"),
        (9999.6, "10000"),
        (0.00012345678, "0.0001235"),
        (1.23456e300, "1.235e+300"),
        (12345678.9, "12345679"),
        (-0.0, "0"),
        (2e-9, "2e-09"),
        (None, "-"),
    ],
)
def test_numbers(value, text):
    assert number(value) == text


def test_a_small_cost_is_never_shown_as_none():
    assert [percent(share) for share in (0, 1e-7, 0.00624, 0.171)] == ["0%", "<0.01%", "0.62%", "17.1%"]


def test_bounds_are_rounded_outward():
    assert percent_range((0.01299, 0.02401)) == "1.2% to 2.5%"
    assert percent(1e-7, math.ceil) == "0.01%"
    assert percent(0.07, math.ceil) == "7%"
    assert [bound_text(2.22181, is_upper=side) for side in (False, True)] == ["2.221", "2.222"]
    assert [bound_text(-12345.2, is_upper=side) for side in (False, True)] == ["-12346", "-12345"]
    assert bound_text(0.07, is_upper=True) == "0.07"


def test_names_that_differ_only_where_they_are_cut_stay_apart():
    one, other = (label_text("x" * 100 + middle + "x" * 100) for middle in "ab")
    assert one != other and len(one) < 64


def test_lists():
    assert [listed(list(letters), 3) for letters in ("a", "ab", "abcd", "abcde")] == [
        "a",
        "a and b",
        "a, b, c and d",
        "a, b, c and 2 more",
    ]
    assert number_ranges([12, 3, 7, 8, 9]) == "3, 7 to 9 and 12"


def test_only_control_codes_are_spelled_out():
    assert printable("\x1b[2J\r\u202e\x9b\udc80") == r"\x1b[2J\r\u202e\x9b\udc80"
    assert printable("Zoë 北京 می\u200cخواهم") == "Zoë 北京 می\u200cخواهم"
